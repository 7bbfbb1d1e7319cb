//! A waveform from a scope on loopback to its statistics: the time of a million points beside a
//! bare socket, and the memory of 50 million.

#[path = "../../examples/rigol_dho/driver/mod.rs"]
mod driver;
#[path = "../../examples/rigol_dho/tests/loopback.rs"]
mod loopback;

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Result, ensure};
use driver::Scope;
use mhp::Device;
use mhp_fixtures::rigol::tools::GetWaveform;
use mhp_fixtures::rigol::waveform::Mode;

use crate::python::Python;
use crate::race::{medians, peak_rise, print_cost, print_figure, time};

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

pub fn run(_: &Python) -> Result<()> {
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
    let [ours, least] = medians(
        ROUNDS,
        [&mut || time(1, |_| capture(&scope, MILLION)), &mut || {
            time(1, |_| bare(&socket))
        }],
    )?;
    let case = "A million points, from socket to statistics";
    print_cost(
        case,
        ours,
        ("bare socket and one pass", least),
        "2x as long",
    );

    let scope = start(50 * MILLION)?;
    let rise = peak_rise(|| capture(&scope, 50 * MILLION))?;
    print_figure("Peak memory for 50 million points", &rise, "its bytes");
    Ok(())
}
