//! The remote handle over stdio, beside a bare pipe echo and Python's client and server, and how
//! soon a wait returns after its job ends.
//!
//! `MHP_PYTHON` names a Python that has `openmhp`.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use mhp::client::Builder;
use mhp::link::NoLink;
use mhp::{Action, Control, Device, Fault, Job, Setting, Signal};

const ROUNDS: usize = 41;
const CALLS: usize = 500;
const JOBS: usize = 500;
const REQUEST: &str =
    r#"{"jsonrpc":"2.0","id":1,"method":"signals/read","params":{"names":["temperature"]}}"#;

#[derive(Device, Default)]
#[device(class = "heater")]
struct Heater {
    #[signal(unit = "degC", read = |_, _| Ok(21.5))]
    temperature: Signal<f64>,
    #[setting(cell, unit = "degC", min = 4, max = 105)]
    target: Setting<f64>,
    #[action(run = Self::soak, long)]
    soak: Action,
}

impl Heater {
    fn builder() -> Builder<Self> {
        Device::builder(Self::default()).simulated()
    }

    fn soak(&self, _: Control<NoLink>, job: &Job) -> Result<(), Fault> {
        job.sleep(Duration::from_millis(5))
    }
}

/// A child that answers each line with one.
struct Peer(Child, BufReader<ChildStdout>);

impl Peer {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = child.stdout.take().context("no output")?;
        Ok(Self(child, BufReader::new(output)))
    }

    fn ask(&mut self, line: &str) -> Result<String> {
        let input = self.0.stdin.as_mut().context("no input")?;
        input.write_all(format!("{line}\n").as_bytes())?;
        let mut answer = String::new();
        self.1.read_line(&mut answer)?;
        Ok(answer)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

/// Microseconds for each call.
fn time(mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / CALLS as f64)
}

fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

fn round_trips(device: &Device<Heater>) -> Result<()> {
    let python = std::env::var_os("MHP_PYTHON").context("set MHP_PYTHON")?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/remote_openmhp.py");
    let mut python = Peer::start(Command::new(python).arg(script))?;
    let mut echo = Peer::start(Command::new(std::env::current_exe()?).arg("echo"))?;
    let mut samples = [const { Vec::new() }; 5];
    for _ in 0..ROUNDS {
        let mut theirs = |call| anyhow::Ok(python.ask(&format!("{call} {CALLS}"))?.trim().parse()?);
        let round = [
            time(|| echo.ask(REQUEST).map(drop))?,
            time(|| Ok(device.read(Heater::TEMPERATURE).map(drop)?))?,
            theirs("read")?,
            time(|| {
                Ok(device
                    .control()?
                    .write(Heater::TARGET, 37.0)
                    .run()
                    .map(drop)?)
            })?,
            theirs("write")?,
        ];
        (samples.iter_mut().zip(round)).for_each(|(all, one)| all.push(one));
    }
    let [echo, read, their_read, write, their_write] =
        samples.map(|mut it| percentile(&mut it, 50));
    println!("bare pipe echo: {echo:.1} us");
    for (call, ours, theirs) in [("read", read, their_read), ("write", write, their_write)] {
        let (faster, over) = (theirs / ours, ours / echo);
        println!("{call}: {ours:.1} us, {over:.2}x the echo; openmhp {theirs:.1} us, {faster:.1}x");
    }
    Ok(())
}

fn wake_ups(transport: &str, device: &Device<Heater>) -> Result<()> {
    let mut lags = Vec::new();
    for _ in 0..JOBS {
        let retired = device
            .control()?
            .invoke(Heater::SOAK, ())
            .issue()?
            .settle()?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64();
        lags.push((now - retired.receipt().context("no receipt")?.finished) * 1e6);
    }
    let [median, p90, p99] = [50, 90, 99].map(|percent| percentile(&mut lags, percent));
    println!("job's end to wait, {transport}: median {median:.0} us, p90 {p90:.0}, p99 {p99:.0}");
    Ok(())
}

fn main() -> Result<ExitCode> {
    match std::env::args().nth(1).as_deref() {
        Some("serve") => return Ok(Heater::builder().main_with([])),
        Some("echo") => (io::stdin().lines())
            .try_for_each(|line| io::stdout().write_all(format!("{}\n", line?).as_bytes()))?,
        _ => {
            let program = std::env::current_exe()?;
            let device = Device::connect(format!("stdio:'{}' serve", program.display()))?;
            round_trips(&device)?;
            wake_ups("stdio", &device)?;
            #[cfg(feature = "http")]
            {
                let listener = mhp::http::Http::at(0).bind()?;
                let server = Heater::builder().start()?.serve_http(listener)?;
                wake_ups("HTTP", &Device::connect(server.url())?)?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
