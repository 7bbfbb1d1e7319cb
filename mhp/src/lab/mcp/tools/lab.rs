//! `mhp_lab`. Whatever starts a program, changes the rules or lifts a latch takes a person.

use serde_json::{Value, json};

use super::{Reply, Use};
use crate::lab::fleet::Candidate;
use crate::lab::mcp::arguments::invalid;
use crate::lab::mcp::station::Effect;
use crate::record::{DeviceState, Error, Operation};

impl Use<'_> {
    pub(super) fn lab(mut self) -> Reply {
        let result = match self.text("op")?.as_str() {
            "list" => return self.reply(&self.list()?),
            "recipes" => return self.recipes(),
            "location" => self.locate()?,
            "add" => self.add()?,
            "remove" => self.remove()?,
            "reload" => self.reload()?,
            "release" => self.release()?,
            "reset" => self.reset()?,
            _ => return self.reply(&self.status()?),
        };
        self.bench.finder.expire();
        self.reply(&result)
    }

    fn status(&self) -> Result<Value, Error> {
        let lab = &self.bench.lab;
        let ids = lab.ids()?;
        let mut status = json!({
            "devices": ids.len(),
            "open": ids.iter().filter(|id| lab.is_open(id)).collect::<Vec<_>>(),
            "run": lab.run_id(),
            "elicitation": self.caller.can_ask(),
        });
        if ids.is_empty() {
            status["next"] = "ask the user for a device to add, or add a simulator: target \
                              thermocycler, pump, gc or rigol, with sim true"
                .into();
        }
        Ok(status)
    }

    /// Reaches no device.
    fn list(&self) -> Result<Value, Error> {
        let lab = &self.bench.lab;
        let row = |id: String| match lab.fleet().get(&id).map(|entry| entry.card()) {
            Ok(card) => json!({"id": id, "class": card["class"], "location": card["location"]}),
            Err(_) => json!({"id": id}),
        };
        Ok(json!({"devices": lab.ids()?.into_iter().map(row).collect::<Value>()}))
    }

    fn locate(&mut self) -> Result<Value, Error> {
        let (id, location) = (self.text("id")?, self.text("location")?);
        let entry = self.bench.lab.fleet().set_location(&id, Some(&location))?;
        Ok(entry.card())
    }

    fn add(&mut self) -> Result<Value, Error> {
        let target = self.text("target")?;
        let (mut candidate, deed) = match target.split_once(':') {
            _ if self.flag("sim")? => {
                let deed = format!("start the simulator `{target}`, and add it to the lab.");
                (Candidate::simulated(&target), deed)
            }
            Some(("stdio", command)) => {
                let deed =
                    format!("RUN A PROGRAM on this computer, as a device of the lab: {command}");
                (Candidate::new(&target), deed)
            }
            // Reaching it would present the lab's token.
            Some(("http" | "https", _)) => {
                let deed = format!("connect, with the lab's token, to a new device at {target}");
                (Candidate::new(&target), deed)
            }
            _ => {
                return Err(invalid(
                    "`target` is a URL or `stdio:<command>`, unless `sim` is true",
                ));
            }
        };
        if let Some(id) = self.arguments.optional::<String>("id")? {
            candidate = candidate.id(id);
        }
        if let Some(location) = self.arguments.optional::<String>("location")? {
            candidate = candidate.location(location);
        }
        self.allow(&deed)?;
        Ok(json!({"added": self.bench.lab.fleet().add(candidate)?.card()}))
    }

    fn remove(&mut self) -> Result<Value, Error> {
        let (id, fleet) = (self.text("id")?, self.bench.lab.fleet());
        fleet.get(&id)?;
        self.allow(&format!(
            "remove {id} from the lab, so that no lab-wide stop reaches it."
        ))?;
        self.let_go(&id);
        fleet.remove(&id).map(|()| json!({"removed": id}))
    }

    fn reload(&mut self) -> Result<Value, Error> {
        let id = self.text("id")?;
        let reload = self.bench.lab.fleet().reload(&id)?;
        let changes = json!(reload.changes());
        if !reload.changes().is_empty() {
            let deed = format!("accept these changes to the package of {id}, limits and all:");
            self.allow_lines(&deed, &reload.to_string())?;
            reload.accept()?;
            self.bench.updates.forget(&id);
        }
        Ok(json!({"id": id, "changes": changes}))
    }

    /// A program that is started again may have forgotten its latch, or read another package.
    fn release(&mut self) -> Result<Value, Error> {
        let id = self.text("id")?;
        self.bench.lab.target(&id)?;
        if self.bench.lab.is_open(&id) {
            self.allow(&format!(
                "let go of {id}, which ends its program and any job it runs."
            ))?;
            self.let_go(&id);
        }
        Ok(json!({"released": id}))
    }

    fn reset(&mut self) -> Result<Value, Error> {
        let (id, lab) = (self.text("id")?, &self.bench.lab);
        let cleared = self
            .bench
            .station(&id)?
            .clear_fence(self.bench, self.caller)?;
        let device = lab.device(&id)?;
        let is_latched = |state| matches!(state, DeviceState::Fault | DeviceState::Estop);
        let mut verified = Value::Null;
        if is_latched(device.status()?.state) {
            verified = self.perform(&id, Effect::new(Operation::Reset, "", Value::Null))?;
        }
        let state = device.status().map(|status| status.state).ok();
        Ok(json!({"id": id, "state": state, "cleared": cleared, "verified": verified}))
    }

    fn allow(&self, deed: &str) -> Result<(), Error> {
        self.allow_lines(deed, "")
    }

    /// Asks a person, and logs what they allowed.
    fn allow_lines(&self, deed: &str, lines: &str) -> Result<(), Error> {
        self.bench.confirm(self.caller, deed, lines)?;
        self.bench
            .lab
            .note(format!("a person allowed the agent to {deed}\n{lines}").trim_end());
        Ok(())
    }

    fn let_go(&self, id: &str) {
        self.bench.lab.release(id);
        self.bench.updates.forget(id);
    }
}
