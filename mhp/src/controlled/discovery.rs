//! Holds the peer's list of tools to the declared one. Nothing in it can add authority.

use serde_json::{Map, Value};

use super::Contract;
use crate::codec::json::excerpt;

pub(super) fn check(contract: &Contract, result: &Map<String, Value>) -> Result<(), String> {
    if result.get("nextCursor").is_some_and(|it| !it.is_null()) {
        return Err("the list has more pages; it must be complete".into());
    }
    let listed = result.get("tools").and_then(Value::as_array);
    let listed = listed.ok_or("it holds no list of `tools`")?;
    for tool in listed {
        let name = tool["name"].as_str().ok_or("a tool has no name")?;
        if contract.tool_named(name).is_none() {
            return Err(format!(
                "it lists `{}`, which is not declared",
                excerpt(name)
            ));
        }
    }
    for tool in &contract.tools {
        let name = &tool.name;
        let mut matches = listed.iter().filter(|it| it["name"] == *name);
        let found = match (matches.next(), matches.next()) {
            (Some(found), None) => found,
            (None, _) => return Err(format!("it lacks the declared tool `{name}`")),
            (Some(_), Some(_)) => return Err(format!("it lists `{name}` twice")),
        };
        let declared = tool.input.json_schema();
        if let Some(how) = difference("inputSchema", Some(&declared), found.get("inputSchema")) {
            return Err(format!("`{name}` differs from its declaration: {how}"));
        }
    }
    Ok(())
}

/// The first place at which two values differ.
fn difference(path: &str, ours: Option<&Value>, theirs: Option<&Value>) -> Option<String> {
    if let (Some(Value::Object(ours)), Some(Value::Object(theirs))) = (ours, theirs) {
        return ours.keys().chain(theirs.keys()).find_map(|key| {
            let path = format!("{path}.{}", excerpt(key));
            difference(&path, ours.get(key), theirs.get(key))
        });
    }
    let shown = |it: Option<&Value>| it.map_or("absent".into(), |it| excerpt(&it.to_string()));
    (ours != theirs).then(|| format!("`{path}` is {}, and must be {}", shown(theirs), shown(ours)))
}
