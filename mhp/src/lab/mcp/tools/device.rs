//! Finding, learning, driving and stopping a device.

use rmcp::model::CallToolResult;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Reply, Use};
use crate::lab::directory::{Hit, Search};
use crate::lab::mcp::arguments::{invalid, pass_on, take_object};
use crate::lab::mcp::station::{Effect, Followed};
use crate::record::{Error, ErrorKind, Operation, Preview};

impl Use<'_> {
    pub(super) fn find(mut self) -> Reply {
        let search = Search::parse(std::mem::take(&mut self.arguments))?;
        let card = |hit: Hit| {
            let mut card = json!(hit);
            card.as_object_mut().map(|card| card.remove("target"));
            card
        };
        let hits = self.bench.finder.search(&search)?;
        self.reply(&hits.into_iter().map(card).collect::<Vec<_>>())
    }

    pub(super) fn describe(mut self) -> Reply {
        let (_, device) = self.device()?;
        if let Some(path) = self.arguments.optional::<String>("resource")? {
            return match self.bench.shelf.show(&path) {
                Some(shown) => shown.map(CallToolResult::success),
                None => self.reply(&device.query("resources/read", json!({"path": path}))?),
            };
        }
        let mut params = pass_on(&mut self.arguments, &["detail", "select"]);
        if params["detail"].is_null() {
            params["detail"] = "summary".into();
        }
        self.reply(&device.query("device/describe", params)?)
    }

    pub(super) fn read(mut self) -> Reply {
        let (_, device) = self.device()?;
        let params = pass_on(&mut self.arguments, &["names"]);
        self.reply(&device.query("signals/read", params)?)
    }

    pub(super) fn write(mut self) -> Reply {
        let (id, name) = (self.text("device")?, self.text("name")?);
        let value = self.arguments.0.remove("value");
        let value = value.ok_or_else(|| invalid("the parameter `value` is missing"))?;
        let effect = Effect::new(Operation::Write, &name, value);
        if self.flag("dryRun")? {
            return self.dry_run(&id, effect);
        }
        let value = self.perform(&id, effect)?;
        self.reply(&json!({"ok": true, "name": name, "value": value}))
    }

    pub(super) fn invoke(mut self) -> Reply {
        let (id, name) = (self.text("device")?, self.text("name")?);
        let params = take_object(&mut self.arguments, "params")?;
        let effect = Effect {
            method: self.arguments.optional("method")?,
            project: self.arguments.optional("project")?,
            compound: self.arguments.optional("compound")?,
            ..Effect::new(Operation::Invoke, name, params.into())
        };
        let (is_dry, wait) = (self.flag("dryRun")?, self.flag("wait")?);
        if is_dry {
            return self.dry_run(&id, effect);
        }
        let followed = self.start_job(&id, effect)?;
        self.reply_from(&followed.device, &followed.job(self.caller, wait)?)
    }

    pub(super) fn job(mut self) -> Reply {
        let ((id, device), job) = (self.device()?, self.text("id")?);
        let op: Option<String> = self.arguments.optional("op")?;
        let method = match (op.as_deref(), self.flag("cancel")?) {
            (Some("cancel"), _) | (None, true) => "jobs/cancel",
            (Some(op), true) => return Err(invalid(format!("give `cancel` or op `{op}`"))),
            (Some("pause"), _) => "jobs/pause",
            (Some("resume"), _) => {
                self.perform(&id, Effect::new(Operation::Resume, &job, Value::Null))?;
                "jobs/status"
            }
            _ => "jobs/status",
        };
        let snapshot = device.query(method, json!({"id": job}))?["job"].clone();
        if !snapshot["finished"].is_null() {
            self.bench.station(&id)?.await_landing(&job);
        }
        self.reply_from(&device, &snapshot)
    }

    pub(super) fn estop(mut self) -> Reply {
        self.bench.withdraw_questions();
        let lab = &self.bench.lab;
        let mut text = |name| self.arguments.optional::<String>(name).ok().flatten();
        let reason = text("reason").unwrap_or_else(|| "the agent gave no reason".into());
        let stops = match text("device").filter(|id| id != "*") {
            None => lab.estop_all(&reason),
            Some(id) => vec![lab.estop(&id, &reason).map_err(|why| {
                let message = format!("NOTHING WAS STOPPED (device `*` stops them all): {why}");
                Error::new(why.kind(), message)
            })?],
        };
        if stops.is_empty() {
            let message = "NOTHING WAS STOPPED: the lab has no device; tell a person now";
            return Err(Error::new(ErrorKind::UnknownName, message));
        }
        let devices = stops.iter().map(|it| (it.device.clone(), json!(it.report)));
        let is_observed = stops.iter().all(|it| it.report.stopped);
        let mut result = json!({"stopped": is_observed, "devices": Map::from_iter(devices)});
        if !is_observed {
            result["warning"] = "not all were seen to stop; tell a person now to check them".into();
        }
        let mut reply = self.reply(&result)?;
        reply.is_error = Some(stops.iter().any(|it| !it.report.acknowledged));
        Ok(reply)
    }

    fn dry_run(&self, id: &str, effect: Effect) -> Reply {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Passed {
            ok: bool,
            dry_run: bool,
            #[serde(flatten)]
            preview: Preview,
        }
        self.reply(&Passed {
            ok: true,
            dry_run: true,
            preview: effect.dry_run(self.bench, id)?,
        })
    }

    pub(super) fn start_job(&self, id: &str, effect: Effect) -> Result<Followed, Error> {
        // The job matters more than news of it.
        _ = self.bench.updates.listen(id, &self.bench.lab.device(id)?);
        self.bench
            .station(id)?
            .issue(self.bench, self.caller, effect)
    }

    /// Sends an effect that is no job, and waits for it.
    pub(super) fn perform(&self, id: &str, effect: Effect) -> Result<Value, Error> {
        let deed = effect.to_string();
        let followed = self
            .bench
            .station(id)?
            .issue(self.bench, self.caller, effect)?;
        followed.result(self.caller).unwrap_or_else(|| {
            let message = format!("{deed} was sent and has not ended; do not repeat it");
            Err(Error::new(ErrorKind::DeviceBusy, message).with("outcome", "unknown"))
        })
    }
}
