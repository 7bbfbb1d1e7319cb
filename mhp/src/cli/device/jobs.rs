//! `mhp jobs`.

use serde_json::{Value, json};

use super::Task;
use super::outline::outline;
use super::report::{Exit, Report};
use super::target::{Description, Target};
use super::text::table;
use crate::client::{Device, Untyped};
use crate::package::{Section, Tier};
use crate::record::{Error, ErrorKind, JobRecord};

#[derive(clap::Args)]
pub(in crate::cli) struct Jobs {
    /// One job's id
    id: Option<String>,
    /// Hold that job at its next checkpoint
    #[arg(long, requires = "id", group = "steer")]
    pause: bool,
    /// Let that paused job go on
    #[arg(long, requires = "id", group = "steer")]
    resume: bool,
    /// Ask that job to end at its next checkpoint
    #[arg(long, requires = "id", group = "steer")]
    cancel: bool,
}

impl Task for Jobs {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let device = target.connect()?;
        let Some(id) = &self.id else {
            let jobs = device.jobs()?;
            let text = if jobs.is_empty() {
                "no jobs"
            } else {
                &render(&jobs)
            };
            return Ok(Report::done(json!({"jobs": jobs}), text));
        };
        let mut job = device.job(id)?;
        if self.pause || self.resume || self.cancel {
            self.steer(&device, target, &job)?;
            job = device.job(id).map_err(|error| {
                Report::error(Exit::Unknown, &error).advising("The device had taken the request.")
            })?;
        }
        let lines = [
            render(std::slice::from_ref(&job)),
            self.caveats(&device, &job),
            result(&device, &job),
        ];
        let text = lines.into_iter().filter(|lines| !lines.is_empty());
        let text = text.collect::<Vec<_>>().join("\n");
        Ok(Report::done(json!({"job": job}), text))
    }
}

impl Jobs {
    fn steer(
        &self,
        device: &Device<Untyped>,
        target: &Target,
        job: &JobRecord,
    ) -> Result<(), Report> {
        // The device would answer as if it had been done.
        if job.state.is_final() && !self.cancel {
            let message = format!("{} has ended, so it cannot be paused or resumed", job.id);
            return Err(Error::new(ErrorKind::NotSupported, message).into());
        }
        let ask = |method| device.query(method, json!({"id": job.id})).map(drop);
        let steered = if self.pause {
            ask("jobs/pause")
        } else if self.resume {
            crate::cli::owed::clear(device, &target.target, |_| false)?;
            device.shared.resume_job(&job.id)
        } else {
            ask("jobs/cancel")
        };
        steered.map_err(|error| Report::of_change(error, "`mhp jobs`"))
    }

    /// What the job's row could be taken to promise, and does not.
    fn caveats(&self, device: &Device<Untyped>, job: &JobRecord) -> String {
        let mut text = String::new();
        if self.cancel && !job.state.is_final() {
            text += "It was asked to cancel, and has not ended yet.\n";
        }
        if self.pause && job.paused {
            text += "It holds at its next checkpoint. The instrument is not stopped.\n";
            if let Some(lease) = device.status().ok().and_then(|status| status.lease) {
                text += &format!("While session {lease} holds the lease, only it can resume.\n");
            }
        }
        text
    }
}

fn result(device: &Device<Untyped>, job: &JobRecord) -> String {
    if job.result.is_null() {
        return String::new();
    }
    // The result is worth showing even without its units.
    let description = Description(device.describe(Tier::Full).unwrap_or_default());
    let action = description.entry(Section::Actions, &job.action);
    outline(
        &job.result,
        action.map_or(&Value::Null, |it| &it["returns"]),
    )
}

fn render(jobs: &[JobRecord]) -> String {
    let row = |job: &JobRecord| {
        let seconds = job
            .finished
            .map(|end| format!("{:.1} s", end - job.started));
        let note = [&job.error, &job.waiting, &job.warning]
            .into_iter()
            .flatten();
        [
            job.id.to_string(),
            job.action.to_string(),
            state(job).to_owned(),
            format!("{:.0}%", job.progress * 100.0),
            seconds.unwrap_or_default(),
            job.method.iter().map(ToString::to_string).collect(),
            note.cloned().collect::<Vec<_>>().join("; "),
        ]
    };
    let heads = ["JOB", "ACTION", "STATE", "DONE", "TOOK", "METHOD", "NOTE"];
    table(heads, jobs.iter().map(row))
}

pub(super) fn state(job: &JobRecord) -> &'static str {
    match job.outcome {
        Some(crate::record::Outcome::Unknown) => "outcome unknown",
        _ if job.paused && !job.state.is_final() => "paused",
        _ => job.state.as_str(),
    }
}
