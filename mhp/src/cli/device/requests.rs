//! `mhp write`, `mhp invoke` and `mhp reset`: what each asks, and how its result reads.

use serde_json::Value;

use super::effect::Effect;
use super::outline::outline;
use super::report::Report;
use super::target::Target;
use super::text::{plain, quantity};
use super::{Task, values};
use crate::methods::MethodRef;
use crate::package::Section;

#[derive(clap::Args)]
pub(in crate::cli) struct Write {
    /// The setting's name
    setting: String,
    /// Its new value: a number, true, false, text or JSON
    #[arg(allow_negative_numbers = true)]
    value: String,
    #[command(flatten)]
    effect: Effect,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Invoke {
    /// The action's name
    action: String,
    /// Its parameters, each a number, true, false, text or JSON
    #[arg(value_name = "NAME=VALUE")]
    pairs: Vec<String>,
    /// Its parameters as one object, which NAME=VALUE overrides
    #[arg(long, value_name = "JSON|@FILE")]
    params: Option<String>,
    /// Take its parameters from a saved method, which both of those override
    #[arg(long, value_name = "[PROJECT/]NAME")]
    method: Option<String>,
    /// Record the run under this project
    #[arg(long)]
    project: Option<String>,
    /// Say what the run is for, so that the device can suggest a method
    #[arg(long)]
    compound: Option<String>,
    #[command(flatten)]
    effect: Effect,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Reset {
    #[command(flatten)]
    effect: Effect,
}

impl Task for Write {
    const IS_EFFECT: bool = true;

    fn run(self, target: &Target) -> Result<Report, Report> {
        let (device, description) = target.connect_and_describe()?;
        let (name, effect) = (&self.setting, &self.effect);
        let shape = description.require(Section::Settings, name)?;
        let value = values::value(&self.value, shape);
        effect.run(
            &device,
            target,
            |control| control.write_named(name, value.clone()),
            |written| format!("{name} = {}", quantity(written, shape)),
        )
    }
}

impl Task for Invoke {
    const IS_EFFECT: bool = true;

    fn run(self, target: &Target) -> Result<Report, Report> {
        let params = self.params.as_deref().map(values::object).transpose()?;
        let (device, description) = target.connect_and_describe()?;
        let action = description.require(Section::Actions, &self.action)?;
        let mut params = params.unwrap_or_default();
        params.extend(values::pairs(&self.pairs, &action["params"])?);
        let params = match params.is_empty() {
            true => Value::Null,
            false => params.into(),
        };
        let prepare = |control: crate::request::Control<_>| {
            let mut request = control.invoke_named(&self.action, params.clone());
            if let Some(method) = &self.method {
                request = request.method(MethodRef::new(method));
            }
            if let Some(project) = &self.project {
                request = request.project(project);
            }
            if let Some(compound) = &self.compound {
                request = request.compound(compound);
            }
            request
        };
        self.effect.run(&device, target, prepare, |result| {
            let result = outline(result, &action["returns"]);
            format!("{}: done\n{result}", self.action)
        })
    }
}

impl Task for Reset {
    const IS_EFFECT: bool = true;

    fn run(self, target: &Target) -> Result<Report, Report> {
        let render = |verified: &Value| match verified {
            Value::Null => "reset".to_owned(),
            _ => format!("reset: {}", plain(verified)),
        };
        (self.effect).run(
            &target.connect()?,
            target,
            crate::request::Control::reset,
            render,
        )
    }
}
