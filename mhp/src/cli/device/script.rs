//! `mhp run`: a script, on the lab's devices.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use serde_json::Value;

use super::effect::confirm;
use super::report::{Exit, Report, tell};
use super::text::printable;
use super::values::pairs;
use crate::lab::Lab;
use crate::lab::script::{self, Cause, Limits, Running, Script};
use crate::os::process::on_each_termination;
use crate::record::{Error, ErrorKind};

const MOST_OUTPUT_BYTES: usize = 16 << 20;
const INTERRUPT_LATENCY: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub(in crate::cli) struct Run {
    /// The script, in Rhai
    file: PathBuf,
    /// Values for `lab.param(NAME)`. Each is JSON if it can be, and else text
    #[arg(value_name = "NAME=VALUE")]
    params: Vec<String>,
    /// Show what it would do, and actuate nothing
    #[arg(long)]
    plan: bool,
    /// A device to use beside the fleet; a target is a URL or 'stdio:COMMAND'
    #[arg(long = "device", value_name = "NAME=TARGET")]
    devices: Vec<String>,
    /// How long it may take, with every wait
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time.as_secs())]
    time_limit: u64,
    /// Print the report as one line of JSON, for a program
    #[arg(long)]
    pub(super) json: bool,
}

impl Run {
    pub(super) fn run(&self) -> Result<Report, Report> {
        let script = self.script()?;
        let mut lab = Lab::builder().name("mhp run");
        for device in &self.devices {
            let misspelt = || Report::usage(format!("give `{device}` as NAME=TARGET"));
            let (id, target) = device.split_once('=').ok_or_else(misspelt)?;
            lab = lab.target(id, target);
        }
        let lab = lab.open()?;
        let is_interrupted = Arc::new(AtomicBool::new(false));
        let flag = is_interrupted.clone();
        // Where signals cannot be caught, they end the process as ever.
        _ = on_each_termination(move || flag.store(true, SeqCst));
        let running = script.start(&if self.plan { lab.plan() } else { lab });
        let (report, has_stopped) = attend(running, &is_interrupted);
        Ok(conclude(&report, has_stopped))
    }

    fn script(&self) -> Result<Script, Report> {
        let limits = Limits {
            time: Duration::from_secs(self.time_limit),
            output_bytes: MOST_OUTPUT_BYTES,
            ..Limits::default()
        };
        let script = Script::open(&self.file).map_err(|why| Report::usage(why.to_string()))?;
        let mut script = (script.limits(limits)).params(pairs(&self.params, &Value::Null)?);
        if !self.json {
            script = script.on_print(|line| _ = writeln!(io::stdout(), "{}", printable(line)));
        }
        if io::stdin().is_terminal() {
            let why = Error::new(ErrorKind::ApprovalRequired, "");
            script = script.approver(move |request| confirm(&why, request));
        }
        Ok(script)
    }
}

/// Waits for the end. Ctrl-C stops the script's devices; false says that one was not seen to stop.
fn attend(mut running: Running, is_interrupted: &AtomicBool) -> (script::Report, bool) {
    while !is_interrupted.load(SeqCst) {
        if let Some(report) = running.poll(INTERRUPT_LATENCY) {
            return (report, true);
        }
    }
    let answers = running.estop("interrupted at the terminal");
    answers.iter().for_each(|it| tell(&it.to_string()));
    (running.wait(), answers.iter().all(|it| it.report.stopped))
}

fn conclude(report: &script::Report, has_stopped: bool) -> Report {
    let steps = report.steps.iter().zip(1..);
    let mut lines: Vec<_> = steps.map(|(step, at)| format!("{at}. {step}")).collect();
    // A plan's result is made of stand-ins.
    let has_result = lines.is_empty() && !report.result.is_null();
    lines.extend(has_result.then(|| report.result.to_string()));
    let done = Report::done(report, lines.join("\n"));
    let exit = match report.failure.as_ref().map(|it| it.cause) {
        _ if report.ok => return done,
        _ if !report.unsettled.is_empty() || !has_stopped => Exit::Unknown,
        _ if report.steps.iter().any(|it| it.refusal().is_some()) => Exit::Refused,
        Some(Cause::Invalid) => Exit::Usage,
        // Whatever ended it, its earlier effects have happened.
        _ => Exit::Cancelled,
    };
    let complaint = match &report.failure {
        Some(failure) => format!("error: {failure}"),
        None => "refused: a step of the plan would not pass".into(),
    };
    let left = report.unsettled.iter();
    left.fold(done.falling_short(exit, complaint), |it, left| {
        it.advising(&format!("unsettled on {left}"))
    })
}
