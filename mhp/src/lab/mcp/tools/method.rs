//! `mhp_method`: the methods live on their device, and this only routes.

use serde_json::{Map, Value, json};

use super::{Reply, Use};
use crate::client::{Device, Untyped};
use crate::lab::mcp::arguments::pass_on;
use crate::lab::mcp::station::Effect;
use crate::methods::MethodRef;
use crate::record::Operation;

impl Use<'_> {
    pub(super) fn method(mut self) -> Reply {
        let (op, (id, device)) = (self.text("op")?, self.device()?);
        let given = &mut self.arguments;
        let (method, params) = match op.as_str() {
            "find" => ("find", pass_on(given, &["compound", "project", "action"])),
            "get" => ("get", pass_on(given, &["name", "project", "version"])),
            "retire" => ("delete", pass_on(given, &["name", "project"])),
            "diff" => {
                let mut params = pass_on(given, &["a", "b", "project"]);
                params["aVersion"] = json!(given.optional::<u64>("a_version")?);
                params["bVersion"] = json!(given.optional::<u64>("b_version")?);
                ("diff", params)
            }
            "save" => {
                let mut method: Map<String, Value> = given.required("method")?;
                if let Some(project) = given.optional("project")? {
                    method.entry("project").or_insert(project);
                }
                let mut params = pass_on(given, &["note"]);
                params["method"] = method.into();
                ("save", params)
            }
            "run" => return self.run_method(&id, &device),
            _ => {
                let filters = ["compound", "project", "action", "query", "retired"];
                ("list", pass_on(given, &filters))
            }
        };
        self.reply(&device.query(&format!("methods/{method}"), params)?)
    }

    fn run_method(mut self, id: &str, device: &Device<Untyped>) -> Reply {
        let which = pass_on(&mut self.arguments, &["name", "project", "version"]);
        let record = device.query("methods/get", which)?;
        // The version that was looked up, so that its action and its parameters belong together.
        let pinned = json!({
            "name": record["name"],
            "project": record["project"],
            "version": record["version"],
            "overrides": self.arguments.optional::<Map<_, _>>("overrides")?,
        });
        let action = record["action"].as_str().unwrap_or_default();
        let effect = Effect {
            method: Some(MethodRef::try_from(pinned)?),
            project: self.arguments.optional("run_project")?,
            compound: self.arguments.optional("compound")?,
            ..Effect::new(Operation::Invoke, action, json!({}))
        };
        let wait = self.arguments.optional("wait")?.unwrap_or(true);
        let job = self.start_job(id, effect)?.job(self.caller, wait)?;
        self.reply_from(device, &json!({"job": job}))
    }
}
