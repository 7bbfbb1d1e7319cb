//! What a model passed to a tool.

use rmcp::model::{JsonObject, Tool};
use serde_json::Value;

use crate::codec::{did_you_mean, json};
use crate::record::{Error, ErrorKind};
use crate::runtime::Params;

/// Refuses any argument that the tool does not declare, so none is believed to have had an effect.
pub(super) fn check(tool: &Tool, arguments: JsonObject) -> Result<Params, Error> {
    let declared = tool
        .input_schema
        .get("properties")
        .and_then(Value::as_object);
    let names = || {
        declared
            .into_iter()
            .flatten()
            .map(|(name, _)| name.as_str())
    };
    for (name, value) in &arguments {
        let Some(schema) = declared.and_then(|declared| declared.get(name)) else {
            let hint = match name.as_str() {
                "approved" | "confirm" | "force" => {
                    "only a person can approve, and they are asked when that is needed".to_owned()
                }
                _ => did_you_mean(name, names()),
            };
            let name = json::excerpt(name);
            return Err(invalid(format!("{} has no `{name}`; {hint}", tool.name)));
        };
        if let Some(choices) = schema["enum"].as_array()
            && !value.is_null()
            && !choices.contains(value)
        {
            return Err(invalid(format!("`{name}` is one of {}", schema["enum"])));
        }
    }
    Ok(Params(arguments))
}

/// Those of `names` that were given, as the parameters of a call to a device.
pub(super) fn pass_on(arguments: &mut Params, names: &[&str]) -> Value {
    let given = names.iter().filter_map(|it| arguments.0.remove_entry(*it));
    given.filter(|(_, value)| !value.is_null()).collect()
}

/// The object with this name, without the copy that serde would make. It is empty if not given.
pub(super) fn take_object(arguments: &mut Params, name: &str) -> Result<JsonObject, Error> {
    match arguments.0.get_mut(name) {
        Some(Value::Object(members)) => Ok(std::mem::take(members)),
        _ => arguments.optional(name).map(Option::unwrap_or_default),
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidParams, message)
}
