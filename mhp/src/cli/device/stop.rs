//! `mhp estop`.

use super::Task;
use super::report::{Exit, Report};
use super::target::Target;
use crate::rpc::Remote;

const GO_AND_LOOK: &str = "The instrument may still be running. Check it yourself.";

#[derive(clap::Args)]
pub(in crate::cli) struct Estop {
    /// Why, for the device's subscribers
    #[arg(long, default_value = "stopped from the command line")]
    pub(super) reason: String,
}

impl Task for Estop {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let unstopped = |report: Report| report.with("stopped", false).advising(GO_AND_LOOK);
        let device = target.connect().map_err(|report| {
            let is_url = |remote: &Remote| remote.target().starts_with("http");
            let remote = target.remote().ok().filter(is_url);
            unstopped(match remote.is_some_and(|it| it.leave_stop(&self.reason)) {
                true => report
                    .advising("A stop was sent all the same.")
                    .ending(Exit::Unknown),
                false => report,
            })
        })?;
        let stop = device.estop(&self.reason);
        let stop = stop.map_err(|error| unstopped(Report::error(Exit::Unknown, &error)))?;
        let report = stop.report();
        if report.stopped {
            let text = "stopped, and observed to be; `mhp reset` lifts the stop";
            return Ok(Report::done(report, text));
        }
        let why = report
            .stop_error
            .as_deref()
            .unwrap_or("it does not say why");
        let complaint = format!("the stop was taken, but not observed: {why}");
        Ok(unstopped(
            Report::done(report, "").falling_short(Exit::Unknown, complaint),
        ))
    }
}
