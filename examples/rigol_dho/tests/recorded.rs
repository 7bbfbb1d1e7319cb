//! The driver against what the `rigol-dho-mcp` server was recorded to do.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use mhp::{ArtifactRef, Json};
use serde_json::{Value, json};

use super::{common, loopback, with_overlay};

type Commands = Arc<Mutex<Vec<String>>>;

fn lines(case: &Value) -> impl Iterator<Item = &str> {
    case["scpi"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

/// The scope of one case, and the commands that it hears.
fn serve(case: &Value) -> Result<(String, Commands)> {
    let scope = case["scope"].clone();
    let queries = lines(case)
        .filter(|line| line.contains('?'))
        .map(String::from);
    let mut replies: HashMap<_, _> = queries
        .zip(scope["replies"].as_array().context("no replies")?.clone())
        .collect();
    replies
        .entry(":TRIGger:STATus?".into())
        .or_insert(scope["state"][":TRIGger:STATus"].clone());
    let [count, base, mul, add, modulus] = ["count", "base", "mul", "add", "mod"]
        .map(|key| scope["samples"][key].as_u64().unwrap_or(0));
    let samples: Vec<u8> = (0..count)
        .map(|i| (base + (i * mul + add) % modulus) as u8)
        .collect();
    let (commands, mut window) = (Commands::default(), 0..samples.len());
    let heard = commands.clone();
    let address = loopback::serve(move |line, reply| {
        match line.split_once(' ').unwrap_or((line, "")) {
            (":WAVeform:STARt", first) => window.start = first.parse::<usize>().unwrap() - 1,
            (":WAVeform:STOP", last) => window.end = last.parse().unwrap(),
            (":WAVeform:DATA?", _) => loopback::write_block(reply, &samples[window.clone()]),
            (":DISPlay:DATA?", _) => {
                let png = BASE64_STANDARD.decode(scope["screenshot_base64"].as_str().unwrap());
                loopback::write_block(reply, &png.unwrap());
            }
            _ => reply.extend(
                replies
                    .get(line)
                    .and_then(Value::as_str)
                    .unwrap_or("")
                    .bytes(),
            ),
        }
        if !line.contains('?') {
            heard.lock().unwrap().push(line.into());
        }
    })?;
    Ok((address, commands))
}

/// The tool's cursor positions have no unit, so each has an action that gives it one.
fn request(case: &Value) -> (&str, Value) {
    let (tool, given) = (case["tool"].as_str().unwrap(), case["arguments"].clone());
    let (source, a, b) = (&given["source"], &given["position_a"], &given["position_b"]);
    let placed = json!({"source": source, "position_a": a, "position_b": b});
    match given["cursor_type"].as_str() {
        _ if a.is_null() => (tool, given),
        _ if given["mode"] == "OFF" => (
            tool,
            json!({"mode": "OFF", "cursor_type": given["cursor_type"], "track_source_a": given["track_source_a"]}),
        ),
        Some("TIME") => ("configure_cursors_time", placed),
        Some(_) => ("configure_cursors_amplitude", placed),
        None => (
            "configure_cursors_current",
            json!({"source": source, "time_position_a": a, "time_position_b": b, "voltage_position_a": a, "voltage_position_b": b}),
        ),
    }
}

/// The result with its artifact fetched, or the error's text.
fn run(case: &Value, address: &str) -> Result<Result<Value, String>> {
    let folder = tempfile::tempdir()?;
    let scope = with_overlay(&folder).address(address).simulated().start()?;
    let (action, params) = request(case);
    let result = match scope
        .untyped()
        .control()?
        .invoke_named(action, params)
        .run()
    {
        Ok((_, result)) => result,
        Err(failure) => return Ok(Err(failure.to_string())),
    };
    Ok(Ok(if result.get("artifact_ref").is_some() {
        scope
            .fetch(&serde_json::from_value::<ArtifactRef<Json>>(result)?)?
            .0
    } else if result.get("image_ref").is_some() {
        let png = scope.fetch_image(&serde_json::from_value(result.clone())?)?;
        json!({"mimeType": result["media_type"], "data": BASE64_STANDARD.encode(png)})
    } else {
        result
    }))
}

/// A command with its number, if it has one, in one spelling.
fn spelled_alike(line: &str) -> String {
    let parts = line
        .split_once(' ')
        .and_then(|(header, value)| Some((header, value.parse::<f64>().ok()?)));
    parts.map_or(line.into(), |(header, value)| format!("{header} {value}"))
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn every_case_gives_the_recorded_result_unless_that_is_unsafe() -> Result<()> {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(common::shared("rigol/cases.json"))?)?;
    assert_eq!(cases.len(), 47);
    for case in &cases {
        let (name, mut expected) = (case["name"].as_str().unwrap(), case["result"].clone());
        let (address, commands) = serve(case)?;
        let outcome = run(case, &address)?;
        let refusal = match name {
            "waveform_screen_empty" => Some("no samples"),
            "waveform_memory_while_running_is_not_checked" => Some("stopped scope"),
            "refused_channel_out_of_range" => Some("above max 4"),
            _ => None,
        };
        if let Some(refusal) = refusal {
            assert!(
                outcome.as_ref().is_err_and(|why| why.contains(refusal)),
                "{name}: {outcome:?}"
            );
            continue;
        }
        if expected["invalid"] == true || expected["value"].is_string() {
            (expected["value"], expected["invalid"]) = (Value::Null, true.into());
        }
        // As text, since `==` takes -0.0 for 0.0.
        assert_eq!(
            outcome.map(|it| it.to_string()),
            Ok(expected.to_string()),
            "{name}"
        );
        let recorded: Vec<_> = lines(case)
            .filter(|line| !line.contains('?'))
            .map(spelled_alike)
            .collect();
        assert_eq!(*commands.lock().unwrap(), recorded, "{name}");
    }
    Ok(())
}
