//! The fake Rigol server and the waveform arithmetic.

mod server;
mod waveform;

use serde_json::Value;

/// The recordings of the real server that call one of `tools`.
fn recorded_cases(tools: &[&str]) -> Vec<Value> {
    let shared = std::env::var("MHP_SHARED").expect("set MHP_SHARED");
    let text = std::fs::read_to_string(format!("{shared}/rigol/cases.json")).unwrap();
    let mut cases: Vec<Value> = serde_json::from_str(&text).unwrap();
    cases.retain(|case| tools.iter().any(|tool| case["tool"] == *tool));
    cases
}
