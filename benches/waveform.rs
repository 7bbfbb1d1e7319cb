//! A waveform from a scope on loopback to its statistics: the time of a million points beside a
//! bare socket, and the memory of 50 million.

#[path = "../examples/rigol_dho/driver/mod.rs"]
mod driver;
#[path = "../examples/rigol_dho/tests/loopback.rs"]
mod loopback;

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use driver::Scope;
use mhp::Device;
use mhp_fixtures::rigol::tools::GetWaveform;
use mhp_fixtures::rigol::waveform::Mode;

const ROUNDS: usize = 201;
const CHUNK: usize = 250_000;
const MILLION: usize = 1_000_000;

/// A stopped scope that holds `points` of a slow sine, in whole chunks.
fn serve(points: usize) -> Result<String> {
    let chunk: Vec<u8> = (0..CHUNK)
        .map(|i| (128.0 + 100.0 * (i as f64 / 4000.0).sin()) as u8)
        .collect();
    Ok(loopback::serve(move |line, reply| match line {
        ":TRIGger:STATus?" => reply.extend(b"STOP"),
        ":WAVeform:PREamble?" => {
            reply.extend(format!("0,2,{points},1,8E-10,0,0,4E-03,0,128").bytes())
        }
        ":WAVeform:DATA?" => loopback::write_block(reply, &chunk),
        _ => {}
    })?)
}

fn capture(scope: &Device<Scope>, points: usize) -> Result<()> {
    let request = GetWaveform {
        mode: Mode::Memory,
        include_data: false,
        ..GetWaveform::default()
    };
    let (_, stored) = scope
        .control()?
        .invoke(Scope::GET_WAVEFORM, request)
        .run()?;
    ensure!(scope.fetch(&stored)?.points_captured == points);
    Ok(())
}

/// Asks for the blocks and nothing else, and makes one pass for the extremes and the sums.
fn bare(mut socket: &TcpStream) -> Result<()> {
    let mut samples = vec![0; MILLION];
    for chunk in samples.chunks_mut(CHUNK) {
        socket.write_all(b":WAVeform:DATA?\n")?;
        socket.read_exact(&mut [0; 11])?;
        socket.read_exact(chunk)?;
        socket.read_exact(&mut [0])?;
    }
    black_box(
        samples
            .iter()
            .fold((u8::MAX, 0, 0, 0), |(min, max, sum, squares), &code| {
                let wide = u64::from(code);
                (
                    code.min(min),
                    code.max(max),
                    sum + wide,
                    squares + wide * wide,
                )
            }),
    );
    Ok(())
}

/// The most memory that this process has held, in bytes.
fn peak_memory() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

fn main() -> Result<()> {
    let state = tempfile::tempdir()?;
    let start = |points: usize| {
        let scope = driver::device()
            .address(serve(points)?)
            .state(state.path().join(points.to_string()));
        let artifacts = mhp::client::ArtifactLimits {
            grants: 2 * ROUNDS,
            ..Default::default()
        };
        anyhow::Ok(scope.artifacts(artifacts).start()?)
    };

    let scope = start(MILLION)?;
    let socket = TcpStream::connect(serve(MILLION)?.trim_start_matches("tcp://"))?;
    socket.set_nodelay(true)?;
    let contenders: [&dyn Fn() -> Result<()>; 2] =
        [&|| bare(&socket), &|| capture(&scope, MILLION)];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (run, times) in contenders.iter().zip(&mut times) {
            let began = Instant::now();
            run()?;
            times.push(began.elapsed().as_secs_f64() * 1e3);
        }
    }
    let first = times[1][0];
    let [bare, driver] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("1M points, bare socket and one pass {bare:>7.2} ms");
    println!(
        "1M points, rigol_dho                {driver:>7.2} ms {:.2}x",
        driver / bare
    );
    println!("1M points, with opening the link    {first:>7.2} ms");

    let (scope, points) = (start(50 * MILLION)?, 50 * MILLION);
    let (before, began) = (peak_memory()?, Instant::now());
    capture(&scope, points)?;
    let (time, peak) = (began.elapsed(), peak_memory()?);
    println!(
        "50M points: {time:.0?}, and peak memory rose from {:.1} to {:.1} MB",
        before / 1e6,
        peak / 1e6
    );
    Ok(())
}
