//! `mhp jobs`.

use serde_json::{Value, json};

use super::Task;
use super::outline::outline;
use super::report::Report;
use super::target::Target;
use super::text::table;
use crate::record::JobRecord;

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
        let Some(id) = self.id else {
            let jobs = device.jobs()?;
            let text = if jobs.is_empty() {
                "no jobs"
            } else {
                &render(&jobs)
            };
            return Ok(Report::done(json!({"jobs": jobs}), text));
        };
        if self.pause {
            device.query("jobs/pause", json!({"id": id}))?;
        } else if self.resume {
            crate::cli::owed::clear(&device, &target.target, |_| false)?;
            device.shared.resume_job(&id)?;
        } else if self.cancel {
            device.query("jobs/cancel", json!({"id": id}))?;
        }
        let job = device.job(&id)?;
        let mut text = render(std::slice::from_ref(&job));
        if self.cancel && !job.state.is_final() {
            text += "\nIt was asked to cancel, and has not ended yet.";
        }
        if self.pause
            && job.paused
            && let Some(lease) = device.status().ok().and_then(|status| status.lease)
        {
            text +=
                &format!("\nWhile session {lease} holds the lease, only it can resume the job.");
        }
        text += &format!("\n{}", outline(&job.result, &Value::Null));
        Ok(Report::done(json!({"job": job}), text))
    }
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
