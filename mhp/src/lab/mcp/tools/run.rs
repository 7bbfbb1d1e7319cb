//! `mhp_run`: a script, planned, run or left to run.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Reply, Use};
use crate::codec::json;
use crate::lab::mcp::arguments::invalid;
use crate::lab::mcp::bench::Bench;
use crate::lab::mcp::call::GLANCE;
use crate::lab::script::{Limits, Report, Running, Script};
use crate::record::{Error, ErrorKind};
use crate::sync;

pub(in crate::lab::mcp) const SCRIPT_PRIMER: &str = "\
Run several steps as one Rhai `script`, or a `recipe` from mhp_lab. Give `plan` first: it actuates \
nothing, and shows each step's verdict. Example: let d = lab[\"id\"]; d.write(\"rate\", 2.5); \
let r = d.invoke(\"dispense\", #{volume: lab.param(\"ml\")}); print(d.read(\"doses\")); r. Also: \
d.invoke(action, #{}, #{method: name}), d.wait_for(signal, value, seconds), sleep(seconds). In the \
`background` nobody can be asked to confirm; mhp_data `read` gives the report.";

const FOREGROUND_TIME: Duration = Duration::from_secs(600);

impl Use<'_> {
    pub(super) fn run(mut self) -> Reply {
        let (is_plan, is_background) = (self.flag("plan")?, self.flag("background")?);
        let script = self.script(is_plan || is_background)?;
        if is_plan {
            return self.report(&self.attend(script.start(&self.bench.lab.plan())));
        }
        self.bench.check_all_told()?;
        if is_background {
            return self.run_in_background(&script);
        }
        let (bench, caller) = (self.bench.clone(), self.caller.clone());
        let script = match self.caller.can_ask() {
            true => script.approver(move |shown| bench.confirm_request(&caller, shown).is_ok()),
            false => script,
        };
        let report = self.attend(self.start(&script));
        self.bench.reports.keep(&report);
        self.report(&report)
    }

    /// The scripts in a device's package.
    pub(super) fn recipes(mut self) -> Reply {
        let id = self.text("id")?;
        let listing = (self.bench.lab.device(&id)?).query("resources/list", json!({}))?;
        let paths = listing["resources"].as_array().into_iter().flatten();
        let scripts = paths
            .filter_map(Value::as_str)
            .filter(|it| it.ends_with(".rhai"));
        let recipes: Vec<_> = scripts.map(|path| format!("{id}/{path}")).collect();
        self.reply(&json!({"recipes": recipes}))
    }

    fn script(&mut self, may_take_hours: bool) -> Result<Script, Error> {
        let given = &mut self.arguments;
        let name: Option<String> = given.optional("name")?;
        let params: Map<_, _> = given.optional("params")?.unwrap_or_default();
        let mut limits = Limits::default();
        limits.time = match given.optional("timeout_s")? {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| invalid("`timeout_s` is a number of seconds, from 0"))?,
            None if may_take_hours => limits.time,
            None => FOREGROUND_TIME,
        };
        let (usual_name, source) = match (given.optional("script")?, given.optional("recipe")?) {
            (Some(source), None) => ("script".to_owned(), source),
            (None, Some::<String>(recipe)) => (recipe.clone(), self.recipe(&recipe)?),
            _ => return Err(invalid("give either `script` or `recipe`")),
        };
        let script = Script::new(name.unwrap_or(usual_name), source);
        Ok(script.params(params).limits(limits))
    }

    fn recipe(&self, recipe: &str) -> Result<String, Error> {
        let shown = json::excerpt(recipe);
        let (id, path) = recipe.split_once('/').ok_or_else(|| {
            invalid(format!(
                "`{shown}` is no recipe; mhp_lab with op \"recipes\" lists a device's"
            ))
        })?;
        let file = (self.bench.lab.device(id)?).query("resources/read", json!({"path": path}))?;
        // Half a procedure must not run.
        let text = file["text"].as_str().filter(|_| file["truncated"] != true);
        let text =
            text.ok_or_else(|| invalid(format!("{id} does not serve all of `{shown}` as text")));
        text.map(str::to_owned)
    }

    fn start(&self, script: &Script) -> Running {
        let running = self.bench.start(script);
        let run = running.run_id().unwrap_or_default();
        self.bench
            .owe_word(self.caller, format!("a script, as run {run}"));
        running
    }

    fn attend(&self, mut running: Running) -> Report {
        loop {
            if let Some(report) = running.poll(GLANCE) {
                return report;
            }
            if self.caller.delivery.is_lost() {
                running.end("its call was cancelled");
            }
        }
    }

    fn run_in_background(&self, script: &Script) -> Reply {
        let place = self.bench.reports.place()?;
        let (tell, told) = std::sync::mpsc::channel::<Running>();
        let bench: Arc<Bench> = self.bench.clone();
        // The thread comes first, so that no script runs without one to hear its end.
        let hear = move || {
            let _place = place;
            told.recv()
                .into_iter()
                .for_each(|it| bench.reports.keep(&it.wait()));
        };
        sync::spawn("mhp-background", hear)
            .map_err(|why| Error::new(ErrorKind::Failed, format!("cannot start it: {why}")))?;
        let running = self.start(script);
        let run = running.run_id().unwrap_or_default().to_owned();
        self.bench.reports.expect(&run);
        _ = tell.send(running);
        self.reply(&json!({"run": run, "state": "running"}))
    }

    fn report(&self, report: &Report) -> Reply {
        let mut reply = self.reply(&json!(report))?;
        reply.is_error = Some(!report.ok);
        Ok(reply)
    }
}
