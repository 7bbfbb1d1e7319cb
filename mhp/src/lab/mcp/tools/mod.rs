//! The eleven tools.

mod data;
mod device;
mod lab;
mod method;
mod run;

use std::sync::Arc;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::Serialize;
use serde_json::{Value, json};

use super::bench::Bench;
use super::call::Caller;
use super::{arguments, catalog};
use crate::client::{Device, Untyped};
use crate::record::Error;
use crate::runtime::Params;
pub(super) use run::SCRIPT_PRIMER;

/// One call of a tool.
struct Use<'a> {
    bench: &'a Arc<Bench>,
    caller: &'a Caller,
    arguments: Params,
}

type Reply = Result<CallToolResult, Error>;

pub(super) fn call(
    bench: &Arc<Bench>,
    caller: &Caller,
    tool: &str,
    arguments: JsonObject,
) -> CallToolResult {
    let arguments = match tool {
        // Nothing that is wrong with its arguments may keep a stop from being made.
        catalog::ESTOP => Ok(Params(arguments)),
        _ => catalog::find(tool).and_then(|tool| arguments::check(tool, arguments)),
    };
    let reply = arguments.and_then(|arguments| {
        let call = Use {
            bench,
            caller,
            arguments,
        };
        match tool {
            "mhp_find" => call.find(),
            "mhp_describe" => call.describe(),
            "mhp_read" => call.read(),
            "mhp_write" => call.write(),
            "mhp_invoke" => call.invoke(),
            "mhp_job" => call.job(),
            "mhp_run" => call.run(),
            "mhp_lab" => call.lab(),
            "mhp_data" => call.data(),
            "mhp_method" => call.method(),
            _ => call.estop(),
        }
    });
    reply.unwrap_or_else(|error| CallToolResult::error(bench.shelf.present(&told(&error))))
}

pub(super) fn refusal(error: &Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(told(error).to_string())])
}

fn told(error: &Error) -> Value {
    json!({"mhpError": error})
}

impl Use<'_> {
    fn text(&mut self, name: &str) -> Result<String, Error> {
        self.arguments.required(name)
    }

    fn flag(&mut self, name: &str) -> Result<bool, Error> {
        Ok(self.arguments.optional(name)? == Some(true))
    }

    /// The one that the argument `device` names, with that id. Effects go through its station.
    fn device(&mut self) -> Result<(String, Device<Untyped>), Error> {
        let id = self.text("device")?;
        self.bench
            .lab
            .device_to_query(&id)
            .map(|device| (id, device))
    }

    fn reply(&self, result: &impl Serialize) -> Reply {
        Ok(CallToolResult::success(self.bench.shelf.present(result)))
    }

    /// With the artifacts of `device` that the result refers to.
    fn reply_from(&self, device: &Device<Untyped>, result: &Value) -> Reply {
        let mut reply = self.reply(result)?;
        (reply.content).extend(self.bench.shelf.attachments(device, result));
        Ok(reply)
    }
}
