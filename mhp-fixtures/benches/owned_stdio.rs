//! What the owned transport adds to a bare pipe, and how large frames and waveforms scale.

use std::hint::black_box;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget, enter_child};
use mhp::controlled::{Lane, Method, Peer, Request};
use mhp_fixtures::rigol::waveform::{Mode, Waveform};
use tempfile::TempDir;

const ROUNDS: usize = 15;
const CALLS: u32 = 2000;

/// In the child's directory: the length of the echo's frames. Without it, the child is the scope.
const ECHO_FILE: &str = "echo";

fn main() -> io::Result<()> {
    enter_child(|| {
        fs::read_to_string(ECHO_FILE).map_or_else(|_| mhp_fixtures::rigol::serve(), echo)
    });
    if env::args().any(|argument| argument == "bare") {
        return echo("0".into());
    }
    // Before the other runs raise the peak.
    let before = peak_mib()?;
    time_calls(Some(16 << 20), 1)?;
    println!(
        "16 MiB frame, peak memory  +{:.1} MiB",
        peak_mib()? - before
    );

    let mut rounds = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        rounds[0].push(time_bare_echo()?);
        rounds[1].push(time_calls(Some(0), CALLS)?);
        rounds[2].push(time_calls(None, CALLS)?);
    }
    let [bare, echoed, scope] = rounds.map(median);
    println!("bare echo                  {bare:.1?}");
    for (name, time) in [("the same child", echoed), ("the fake scope", scope)] {
        let ratio = time.div_duration_f64(bare);
        println!("call to {name}     {time:.1?}, {ratio:.2}x");
    }
    for mib in [1, 4, 16] {
        let times = (0..5).map(|_| time_calls(Some(mib << 20), 2));
        let time = median(times.collect::<io::Result<_>>()?);
        println!(
            "{mib:>2} MiB frame               {time:.1?}, {:.1?} a MiB",
            time / mib
        );
    }
    println!("waveform of 1M points      {:.1?}", time_waveform()?);
    Ok(())
}

/// Answers each line under its id, without parsing it.
fn echo(frame_bytes: String) -> io::Result<()> {
    let head = r#"{"jsonrpc":"2.0","id":""#;
    let id = head.len()..head.len() + 32;
    let mut reply = format!(r#"{head}{:32}","result":{{"text":""#, "").into_bytes();
    let length: usize = frame_bytes.parse().map_err(io::Error::other)?;
    reply.resize(length.saturating_sub(3).max(reply.len()), b'x');
    reply.extend(b"\"}}\n");
    let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
    let mut line = String::new();
    while stdin.read_line(&mut line)? > 0 {
        if line.contains("tools/call") {
            reply[id.clone()].copy_from_slice(line[id.clone()].as_bytes());
            stdout.write_all(&reply)?;
        } else if let Some(id) = line.parse::<serde_json::Value>()?.get("id") {
            let result = r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}"#;
            writeln!(stdout, r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)?;
        }
        line.clear();
    }
    Ok(())
}

fn request() -> Request {
    let (name, arguments) = ("identify".into(), serde_json::Map::new());
    let method = Method::CallTool { name, arguments };
    Request::new(method, Lane::Ordinary, Duration::from_secs(10))
}

/// One blocking write and one blocking read of the same bytes that a call moves.
fn time_bare_echo() -> io::Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("bare").stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("it is piped");
    let mut stdout = BufReader::new(child.stdout.take().expect("it is piped"));
    let (line, mut reply) = (serde_json::to_string(&request())? + "\n", Vec::new());
    let time = mean(CALLS, || {
        reply.clear();
        stdin.write_all(line.as_bytes())?;
        stdout.read_until(b'\n', &mut reply).map(drop)
    });
    drop(stdin);
    child.wait()?;
    time
}

fn time_calls(echo_bytes: Option<u32>, calls: u32) -> io::Result<Duration> {
    let directory = TempDir::new()?;
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o700))?;
    if let Some(bytes) = echo_bytes {
        fs::write(directory.path().join(ECHO_FILE), bytes.to_string())?;
    }
    let transport = OwnedStdioTransport::new(&directory, StdioBudget::default());
    let transport = transport.map_err(io::Error::other)?;
    let time = mean(calls, || {
        let response = transport.exchange(&request());
        response.map(drop).map_err(io::Error::other)
    });
    transport.close();
    while !transport.is_released() {
        thread::sleep(Duration::from_millis(1));
    }
    time
}

fn time_waveform() -> io::Result<Duration> {
    let preamble = "0,2,1000000,1,8E-10,-4E-04,0,4E-03,0,128".parse();
    let preamble = preamble.map_err(io::Error::other)?;
    let samples: Vec<u8> = (0..=255).cycle().step_by(37).take(1_000_000).collect();
    mean(100, || {
        let waveform = Waveform::new(
            1,
            Mode::Memory,
            &preamble,
            black_box(&samples),
            Some(10_000),
        );
        black_box(waveform).map(drop).map_err(io::Error::other)
    })
}

/// After one run that is not timed.
fn mean(runs: u32, mut run: impl FnMut() -> io::Result<()>) -> io::Result<Duration> {
    run()?;
    let start = Instant::now();
    (0..runs).try_for_each(|_| run())?;
    Ok(start.elapsed() / runs)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn peak_mib() -> io::Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = peak.and_then(|peak| peak.trim_end_matches("kB").trim().parse::<f64>().ok());
    Ok(kib.ok_or(io::ErrorKind::InvalidData)? / 1024.0)
}
