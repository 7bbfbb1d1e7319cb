//! The subcommands that talk to devices.

mod describe;
mod effect;
mod interrupt;
mod jobs;
mod methods;
mod outline;
mod read;
mod report;
mod requests;
mod script;
mod stop;
mod target;
pub(super) mod text;
mod values;
mod watch;

use std::process::ExitCode;

use report::Report;
use target::Target;

#[derive(clap::Subcommand)]
pub(super) enum DeviceCommand {
    /// Show a device's signals, settings and actions
    Describe(On<describe::Describe>),
    /// Read signals
    Read(On<read::Read>),
    /// Write a setting
    Write(On<requests::Write>),
    /// Run an action, and wait for its end
    Invoke(On<requests::Invoke>),
    /// List a device's jobs, or show, pause, resume or cancel one
    Jobs(On<jobs::Jobs>),
    /// List, show, save, retire or compare a device's saved methods
    Methods(On<methods::Methods>),
    /// Follow a device's signals and events, until Ctrl-C
    Watch(On<watch::Watch>),
    /// Stop a device at once, and say whether the stop was observed
    Estop(On<stop::Estop>),
    /// Lift a fault or a stop
    Reset(On<requests::Reset>),
    /// Run a script on the lab's devices, or plan it
    Run(script::Run),
}

#[derive(clap::Args)]
pub(super) struct On<T: clap::Args> {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    task: T,
}

trait Task: clap::Args {
    /// Whether its JSON names an outcome even when nothing was sent.
    const IS_EFFECT: bool = false;

    /// An error is a report too, of a command that ended early.
    fn run(self, target: &Target) -> Result<Report, Report>;
}

impl DeviceCommand {
    pub(super) fn run(self) -> ExitCode {
        match self {
            Self::Describe(command) => run(command),
            Self::Read(command) => run(command),
            Self::Write(command) => run(command),
            Self::Invoke(command) => run(command),
            Self::Jobs(command) => run(command),
            Self::Methods(command) => run(command),
            Self::Watch(command) => run(command),
            Self::Estop(command) => {
                let On { target, task } = &command;
                super::lab::estop_target(&target.target, &task.reason, target.json)
                    .unwrap_or_else(|| run(command))
            }
            Self::Reset(command) => run(command),
            Self::Run(script) => (script.run().unwrap_or_else(|early| early)).print(script.json),
        }
    }
}

fn run<T: Task>(On { target, task }: On<T>) -> ExitCode {
    let report = task
        .run(&target)
        .unwrap_or_else(|early| match T::IS_EFFECT {
            true => early.with("outcome", crate::record::Outcome::Refused),
            false => early,
        });
    report.print(target.json)
}
