#[path = "../../common/mod.rs"]
mod common;
mod loopback;
mod recorded;

use std::collections::HashMap;

use mhp::client::Builder;
use mhp::link::Simulator;
use mhp::testing::{Transcript, conformance};
use mhp::{DeviceState, RunError};
use mhp_fixtures::rigol::Rigol;
use mhp_fixtures::rigol::tools::GetWaveform;
use mhp_fixtures::rigol::waveform::Mode;
use serde_json::json;
use tempfile::TempDir;

use crate::driver::{Scope, device};
use loopback::IDENTITY;

const MEMORY: GetWaveform = GetWaveform {
    channel: 1,
    mode: Mode::Memory,
    max_points: 10,
    include_data: true,
};

/// The driver, under the fixture's test range for what an operator must limit.
fn with_overlay(folder: &TempDir) -> Builder<Scope> {
    let overlay = folder.path().join("overlay.yaml");
    std::fs::write(
        &overlay,
        Rigol::TEST_OVERLAY.replace("sim-rigol", "rigol-dho-01"),
    )
    .unwrap();
    device().overlay(overlay)
}

fn transcript() -> Transcript {
    Transcript::new()
        .whenever("*IDN?", IDENTITY)
        .whenever("SYST:ERR?", "0,\"No error\"")
}

/// Expects a memory read of four points, and answers it with `block`.
fn memory_read(block: &str) -> Transcript {
    let script = transcript().whenever(":TRIGger:STATus?", "STOP");
    for setting in ["SOURce CHANnel1", "MODE RAW", "FORMat BYTE"] {
        script.command(&format!(":WAVeform:{setting}"));
    }
    script.query(":WAVeform:PREamble?", "0,2,4,1,1E-03,0,0,0.5,0,97");
    script
        .command(":WAVeform:STARt 1")
        .command(":WAVeform:STOP 4")
        .query(":WAVeform:DATA?", block)
}

/// A stopped scope that gives each setting back as it was written.
fn simulator() -> Simulator {
    let mut png = Vec::new();
    let mut image = png::Encoder::new(&mut png, 1, 1).write_header().unwrap();
    image
        .write_image_data(&[0])
        .and_then(|()| image.finish())
        .unwrap();
    let screenshot = format!(
        "#3{:03}{}",
        png.len(),
        String::from_iter(png.into_iter().map(char::from))
    );
    let mut state = HashMap::from(
        [
            ("*IDN", IDENTITY),
            ("SYST:ERR", "0,\"No error\""),
            (":TRIGger:STATus", "STOP"),
            (":CURSor:MODE", "MAN"),
            (":CURSor:MANual:TYPE", "TIME"),
            (":WAVeform:PREamble", "0,0,4,1,1E-03,0,0,0.5,0,97"),
            (":WAVeform:DATA", "#14abcd"),
            (":DISPlay:DATA", &screenshot),
        ]
        .map(|(header, value)| (header.to_owned(), value.to_owned())),
    );
    Simulator::new(move |line| {
        let (header, value) = match line {
            ":RUN" | ":SINGle" | ":AUToset" => (":TRIGger:STATus", "RUN"),
            ":STOP" => (":TRIGger:STATus", "STOP"),
            _ => line.split_once(' ').unwrap_or((line, "")),
        };
        if let Some(header) = header.strip_suffix('?') {
            return Some(state.get(header).cloned().unwrap_or("1".into()));
        }
        state.insert(header.into(), value.into());
        None
    })
}

#[test]
fn the_memory_is_read_and_scaled() -> anyhow::Result<()> {
    let script = memory_read("#14abcd");
    let scope = device().link(script.clone()).start()?;
    let (_, stored) = scope.control()?.invoke(Scope::GET_WAVEFORM, MEMORY).run()?;
    assert_eq!(
        scope.fetch(&stored)?.voltage_v,
        Some(vec![0.0, 0.5, 1.0, 1.5])
    );
    script.finish();
    Ok(())
}

#[test]
fn a_short_block_is_no_waveform() -> anyhow::Result<()> {
    let scope = device().link(memory_read("#12ab").allow(":STOP")).start()?;
    let failure = scope
        .control()?
        .invoke(Scope::GET_WAVEFORM, MEMORY)
        .run()
        .unwrap_err();
    assert!(
        failure.to_string().contains("2 of its 4 points"),
        "{failure}"
    );
    Ok(())
}

#[test]
fn a_million_points_take_fourteen_round_trips() -> anyhow::Result<()> {
    let script = transcript()
        .whenever(":TRIGger:STATus?", "STOP")
        .whenever(":WAVeform:PREamble?", "0,2,1000000,1,1E-03,0,0,0.5,0,97")
        .whenever(
            ":WAVeform:DATA?",
            &format!("#6250000{}", "b".repeat(250_000)),
        )
        .allow_any(":WAVeform:");
    let scope = device().link(script.clone()).start()?;
    let (_, stored) = scope.control()?.invoke(Scope::GET_WAVEFORM, MEMORY).run()?;
    assert_eq!(scope.fetch(&stored)?.points_captured, 1_000_000);
    let is_query = |line: &&String| line.ends_with('?') && *line != "*IDN?";
    assert_eq!(script.heard().iter().filter(is_query).count(), 14);
    Ok(())
}

#[test]
fn an_empty_waveform_says_why_the_scope_was_stopped() -> anyhow::Result<()> {
    let script = transcript()
        .whenever(":TRIGger:STATus?", "STOP")
        .whenever(":WAVeform:PREamble?", "0,2,0,1,1E-03,0,0,0.5,0,97")
        .allow_any(":WAVeform:")
        .allow(":STOP");
    let scope = device().link(script).start()?;
    let read = scope.control()?.invoke(Scope::GET_WAVEFORM, MEMORY).run();
    let message = read.unwrap_err().to_string();
    for words in ["no samples", "already been sent", "latches `fault`"] {
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(scope.status()?.state, DeviceState::Fault);
    Ok(())
}

#[test]
fn a_running_scope_gets_no_command_of_a_memory_read() -> anyhow::Result<()> {
    let script = transcript().query(":TRIGger:STATus?", "TD");
    let scope = device().link(script.clone()).start()?;
    let read = scope.control()?.invoke(Scope::GET_WAVEFORM, MEMORY).run();
    assert!(matches!(read, Err(RunError::Refused { .. })));
    assert_eq!(scope.status()?.state, DeviceState::Idle);
    script.finish();
    Ok(())
}

#[test]
fn what_cannot_be_measured_has_no_number() -> anyhow::Result<()> {
    for reply in ["9.9E+37", "-9.9E+37", "****", "NaN", "inf"] {
        let script = transcript()
            .command(":MEASure:ITEM VPP,CHANnel1")
            .query(":MEASure:ITEM? VPP,CHANnel1", reply);
        let control = device().link(script).start()?.untyped().control()?;
        let (_, measured) = control
            .invoke_named("get_measurement", json!({"item": "VPP"}))
            .run()?;
        assert_eq!(
            measured,
            json!({"item": "VPP", "channel": 1, "value": null, "invalid": true})
        );
    }
    Ok(())
}

#[test]
fn a_stop_is_proved_only_by_the_trigger_status() -> anyhow::Result<()> {
    for (status, is_stopped) in [("STOP", true), ("RUN", false)] {
        let script = transcript()
            .command(":STOP")
            .whenever(":TRIGger:STATus?", status);
        assert_eq!(
            device()
                .link(script)
                .start()?
                .estop("test")?
                .report()
                .stopped,
            is_stopped
        );
    }
    Ok(())
}

#[test]
fn it_has_the_fixtures_actions_and_parameters() -> anyhow::Result<()> {
    let fixture = Rigol::over(mhp_fixtures::rigol::FakeServer::new(Default::default()))
        .start()?
        .describe(mhp::package::Tier::Full)?;
    let ours = device()
        .link(transcript())
        .start()?
        .describe(mhp::package::Tier::Full)?;
    let [fixture, ours] = [fixture, ours].map(|described| {
        let actions = described["actions"].as_array().unwrap().iter();
        let params = |it: &serde_json::Value| {
            Vec::from_iter(
                it["params"]
                    .as_object()
                    .into_iter()
                    .flat_map(|it| it.keys().cloned()),
            )
        };
        actions
            .map(|it| (it["name"].to_string(), params(it)))
            .collect::<HashMap<_, _>>()
    });
    assert_eq!(ours, fixture);
    Ok(())
}

#[test]
fn it_conforms() {
    let folder = tempfile::tempdir().unwrap();
    conformance(|| with_overlay(&folder).link(simulator()));
}
