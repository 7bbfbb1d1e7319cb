//! `mhp watch`: a live table on a terminal, and else a line for each change.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::{Value, json};

use super::read::{Read, Readings};
use super::report::{Report, tell};
use super::target::{Description, Target};
use super::text::{printable, quantity};
use super::values::seconds;
use super::{Task, jobs};
use crate::package::Section;
use crate::record::{self, DeviceState, Event, JobRecord};

#[derive(clap::Args)]
pub(in crate::cli) struct Watch {
    #[command(flatten)]
    signals: Read,
    /// How often to read the signals. What the device announces is shown at once
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    every: Duration,
}

struct View {
    description: Description,
    as_json: bool,
    /// None unless a person is looking.
    live: Option<ProgressBar>,
    readings: Readings,
    state: Option<DeviceState>,
    /// The job that was last heard of, while it runs.
    job: Option<JobRecord>,
}

impl Task for Watch {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let (device, description) = target.connect_and_describe()?;
        let mut events = device.subscribe()?;
        let mut view = View::new(description, target.json);
        // A device that cannot be reached ends it, so that no stale value passes for a live one.
        let mut is_read = true;
        while is_read {
            let next = Instant::now() + self.every;
            let state = device.status()?.state;
            let readings = self.signals.take(&device, &view.description)?;
            is_read = view.refresh(state, readings).is_ok();
            while is_read && let Some(rest) = next.checked_duration_since(Instant::now()) {
                match events.next_within(rest) {
                    Some(Event::Signal { name, .. }) if !self.signals.covers(&name) => {}
                    Some(event) => is_read = view.hear(event).is_ok(),
                    None => break,
                }
            }
        }
        Ok(Report::done((), ""))
    }
}

impl View {
    fn new(description: Description, as_json: bool) -> Self {
        let live = ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout());
        let style = ProgressStyle::with_template("{msg}").ok();
        let style = style.filter(|_| !as_json && !live.is_hidden());
        Self {
            description,
            as_json,
            live: style.map(|style| live.with_style(style)),
            readings: Readings::default(),
            state: None,
            job: None,
        }
    }

    fn refresh(&mut self, state: DeviceState, readings: Readings) -> io::Result<()> {
        let is_news = self.state.replace(state) != Some(state);
        if is_news && !self.as_json && self.live.is_none() {
            self.print(&format!("the device is {}", state.as_str()))?;
        }
        for (name, why) in &readings.errors {
            self.readings.values.remove(name);
            if self.live.is_none() && !self.readings.errors.contains_key(name) {
                tell(&format!("warning: {why}"));
            }
        }
        self.readings.errors = readings.errors;
        for (name, value) in readings.values {
            let (name, ts) = (name.into(), record::now());
            self.note(Event::Signal { name, value, ts })?;
        }
        self.draw();
        Ok(())
    }

    fn hear(&mut self, event: Event) -> io::Result<()> {
        self.note(event)?;
        self.draw();
        Ok(())
    }

    fn note(&mut self, event: Event) -> io::Result<()> {
        match &event {
            Event::Signal { name, value, .. } => {
                let last = self.readings.values.insert(name.to_string(), value.clone());
                if last.as_ref() == Some(value) {
                    return Ok(());
                }
            }
            Event::JobStarted { job }
            | Event::JobProgress { job, .. }
            | Event::JobPaused { job, .. }
            | Event::JobResumed { job, .. } => self.job = Some(job.clone()),
            Event::JobFinished { .. } | Event::Gap { .. } => self.job = None,
            _ => {}
        }
        let is_drawn = matches!(event, Event::Signal { .. } | Event::JobProgress { .. });
        match &self.live {
            Some(_) if is_drawn => Ok(()),
            _ if self.as_json => writeln!(io::stdout(), "{}", json!(event)),
            _ => self.print(&self.line(&event)),
        }
    }

    fn print(&self, line: &str) -> io::Result<()> {
        let print = || writeln!(io::stdout(), "{}", printable(line));
        match &self.live {
            Some(live) => live.suspend(print),
            None => print(),
        }
    }

    fn draw(&self) {
        let Some(live) = &self.live else { return };
        let id = self.description.0["device"]["id"].as_str().unwrap_or("");
        let state = self.state.map_or("", DeviceState::as_str);
        let job = self.job.as_ref().map(job_line).unwrap_or_default();
        let table = self.readings.render(&self.description);
        live.set_message(printable(&format!("{id}: {state}  {job}\n{table}")));
    }

    fn line(&self, event: &Event) -> String {
        let equation = |section, name: &str, value| {
            let shape = self.description.entry(section, name);
            format!(
                "{name} = {}",
                quantity(value, shape.unwrap_or(&Value::Null))
            )
        };
        let method = |card: &Value| card["name"].as_str().unwrap_or("").to_owned();
        match event {
            Event::Signal { name, value, .. } => equation(Section::Signals, name, value),
            Event::SettingChanged { name, value, by } => {
                format!("{}, set by {by}", equation(Section::Settings, name, value))
            }
            Event::JobStarted { job }
            | Event::JobProgress { job, .. }
            | Event::JobPaused { job, .. }
            | Event::JobResumed { job, .. }
            | Event::JobFinished { job } => job_line(job),
            Event::JobCancelling { job, by } => format!("{by} asked {} to cancel", job.id),
            Event::Estop { by, reason, report } => {
                let observed = if report.stopped {
                    "observed"
                } else {
                    "NOT observed"
                };
                let reason = reason.as_deref().unwrap_or("no reason given");
                format!("stop by {by}, {observed}: {reason}")
            }
            Event::Fault { reason } => format!("fault: {reason}"),
            Event::Reset { by, verified } => format!("reset by {by}: {verified}"),
            Event::MethodSaved { method: card, by } => format!("{by} saved {}", method(card)),
            Event::MethodRetired { method: card, by } => format!("{by} retired {}", method(card)),
            Event::Instruction { text, .. } => format!("the operator is asked: {text}"),
            Event::Gap { .. } => "some events were missed here".to_owned(),
        }
    }
}

fn job_line(job: &JobRecord) -> String {
    let (state, percent) = (jobs::state(job), job.progress * 100.0);
    format!("{} {} {state}, {percent:.0}%", job.action, job.id)
}
