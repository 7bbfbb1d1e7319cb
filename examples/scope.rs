//! Configures the fake oscilloscope, saves a waveform and a screenshot, and stops it with proof.
//!
//! `cargo run --example scope [FOLDER]` saves into FOLDER, or else into a new temporary one.

use std::path::PathBuf;
use std::{env, fs};

use mhp_fixtures::rigol::tools::{ConfigureTimebase, GetWaveform, RunAction, RunControl};
use mhp_fixtures::rigol::{self, Rigol};

fn main() -> anyhow::Result<()> {
    // The scope's MCP server is this program, started again as an owned child.
    rigol::enter_child();
    let folder = match env::args_os().nth(1) {
        Some(folder) => PathBuf::from(folder),
        None => tempfile::tempdir()?.keep(),
    };
    fs::create_dir_all(&folder)?;
    let (builder, _private_directory) = Rigol::owned()?;
    let device = builder.start()?;

    let timebase = ConfigureTimebase {
        scale: Some(2e-6),
        offset: None,
    };
    let scope = device.control()?;
    let (scope, timebase) = scope.invoke(Rigol::CONFIGURE_TIMEBASE, timebase).run()?;
    println!("timebase: {} s per division", timebase.scale_s_per_div.0);
    let action = RunAction::Run;
    let (scope, _) = scope
        .invoke(Rigol::RUN_CONTROL, RunControl { action })
        .run()?;
    println!("trigger status: {}", scope.read(Rigol::TRIGGER_STATUS)?);

    let (scope, stored) = scope
        .invoke(Rigol::GET_WAVEFORM, GetWaveform::default())
        .run()?;
    let waveform = device.fetch(&stored)?;
    fs::write(folder.join("waveform.json"), serde_json::to_vec(&waveform)?)?;
    let (points, vpp) = (waveform.points_captured, waveform.stats.vpp);
    println!("waveform.json: {points} points, {vpp} V peak to peak");

    let (_, image) = scope.invoke(Rigol::GET_SCREENSHOT, ()).run()?;
    fs::write(folder.join("screenshot.png"), device.fetch_image(&image)?)?;
    println!("screenshot.png: {}x{} pixels", image.width, image.height);

    let proof = device.estop("the capture is done")?.observe()?;
    println!("stopped: {proof:?}\nsaved in {}", folder.display());
    Ok(())
}
