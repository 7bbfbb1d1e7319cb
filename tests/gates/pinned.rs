//! The Rigol declaration, against the facts that were read from the real server's source.

use mhp::controlled::gates::Claims;
use mhp_fixtures::rigol::Rigol;
use serde_json::Value;

use crate::source::sha256;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn parameter(argument: &Value) -> String {
    let name = argument["name"].as_str().unwrap();
    match &argument["default"] {
        _ if argument["required"] == true => name.into(),
        Value::Null => format!("{name}=None"),
        Value::Bool(true) => format!("{name}=True"),
        Value::Bool(false) => format!("{name}=False"),
        literal => format!("{name}={literal}"),
    }
}

/// Python in which each tool has its recorded lines and arguments, and an empty body.
fn outline(facts: &Value) -> String {
    let mut lines = Vec::new();
    for tool in items(&facts["tools"]).chain(items(&facts["opt_in_tools"])) {
        let index = |key| tool[key].as_u64().unwrap() as usize - 1;
        let name = tool["name"].as_str().unwrap();
        let parameters: Vec<_> = items(&tool["arguments"]).map(parameter).collect();
        lines.resize(index("last_line") + 1, String::new());
        lines[index("first_line")] = "@mcp.tool()".into();
        lines[index("def_line")] = format!("def {name}({}):", parameters.join(", "));
        lines[index("last_line")] = "    pass".into();
    }
    lines.join("\n")
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn the_rigol_declaration_agrees_with_the_recorded_source_facts() {
    let shared = std::env::var("MHP_SHARED").expect("set MHP_SHARED");
    let text = std::fs::read(format!("{shared}/rigol/source.json")).unwrap();
    let facts: Value = serde_json::from_slice(&text).unwrap();
    let mut scope = Rigol::declaration();
    assert_eq!(facts["path"], scope.source.path);
    assert_eq!(facts["sha256"], scope.source.sha256);

    let outline = outline(&facts);
    scope.source.sha256 = sha256(&outline);
    let claims = Claims::of(&scope.compile().unwrap());
    let unexposed = claims.check_source(facts["commit"].as_str().unwrap(), outline.as_bytes());
    assert_eq!(unexposed.unwrap(), ["scpi_command"]);
}
