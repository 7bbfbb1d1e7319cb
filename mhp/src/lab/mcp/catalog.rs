//! What a model is told of the tools. Their arguments are checked against the same text.

use std::sync::LazyLock;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::codec::{did_you_mean, json};
use crate::record::{Error, ErrorKind};

pub(super) const ESTOP: &str = "mhp_estop";

pub(super) const INSTRUCTIONS: &str = "\
These tools drive physical instruments. Learn a device in three levels: mhp_find gives its card, \
mhp_describe its instructions, and mhp_describe with `select` or `resource` one detail. Read the \
instructions before you act. Never repeat a request whose outcome is unknown. If anything looks \
unsafe, call mhp_estop.";

pub(super) static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let [text, flag, count, object] =
        ["string", "boolean", "integer", "object"].map(|name| json!({"type": name}));
    let texts = json!({"type": "array", "items": text});
    let one_of = |choices: &[&str]| json!({"type": "string", "enum": choices});
    let looks = |tool: Tool| tool.annotate(ToolAnnotations::new().read_only(true));
    vec![
        looks(tool(
            "mhp_find",
            "Level 1: search the lab's devices by what they do. Gives short cards, best first.",
            &[],
            json!({"query": text, "class": text, "tags": texts, "location": text, "limit": count,
                   "state": one_of(&["idle", "busy", "fault", "estop", "unreachable"])}),
        )),
        looks(tool(
            "mhp_describe",
            "Level 2: a device's instructions, capabilities and limits. Read them before acting. \
             Level 3, only as needed: `select` for whole entries, as in {\"actions\": [\"spin\"]}, \
             or `resource` for a file of its package or the URI of an artifact.",
            &["device"],
            json!({"device": text, "detail": one_of(&["card", "summary", "full"]),
                   "select": object, "resource": text}),
        )),
        looks(tool(
            "mhp_read",
            "Read a device's signals: those in `names`, or all.",
            &["device"],
            json!({"device": text, "names": texts}),
        )),
        tool(
            "mhp_write",
            "Change a setting. `dryRun` checks it and changes nothing.",
            &["device", "name", "value"],
            json!({"device": text, "name": text, "value": {}, "dryRun": flag}),
        ),
        tool(
            "mhp_invoke",
            "Start an action, with `params` or a saved `method`, and get its job. `wait` waits up \
             to 50 s for the end; after that use mhp_job. `dryRun` checks it and runs nothing. A \
             person is asked if the device needs that.",
            &["device", "name"],
            json!({"device": text, "name": text, "params": object, "dryRun": flag, "wait": flag,
                   "method": {"anyOf": [text, object]}, "project": text, "compound": text}),
        ),
        tool(
            "mhp_job",
            "See how a job stands, with its result once it is done, or pause, resume or cancel it.",
            &["device", "id"],
            json!({"device": text, "id": text, "cancel": flag,
                   "op": one_of(&["status", "pause", "resume", "cancel"])}),
        ),
        tool(
            ESTOP,
            "Emergency stop for one device, or `*` for all. It works at any time, and ends scripts. \
             Only `stopped: true` means that it was seen to stop. A person must confirm the reset.",
            &["device"],
            json!({"device": text, "reason": text}),
        ),
        tool(
            "mhp_run",
            super::tools::SCRIPT_PRIMER,
            &[],
            json!({"script": text, "recipe": text, "params": object, "name": text, "plan": flag,
                   "background": flag, "timeout_s": {"type": "number"}}),
        ),
        tool(
            "mhp_lab",
            "The lab itself: `status`, `list`, `recipes` (a device's scripts), and `location` to \
             record where device `id` stands. A person confirms the rest: `add` a `target` (with \
             `sim`, a simulator's name), `remove`, `reload` a changed package, `release` a device, \
             and `reset` one after a stop, a fault or an unknown outcome.",
            &["op"],
            json!({"id": text, "target": text, "sim": flag, "location": text,
                   "op": one_of(&["status", "list", "recipes", "location", "add", "remove",
                                  "reload", "release", "reset"])}),
        ),
        looks(tool(
            "mhp_data",
            "What has happened. `runs` lists runs. `log` gives a `run`'s requests, with their \
             parameters, methods and outcomes; by default this session's. `list` and `read` give a \
             run's files. `updates` gives what a `device` has announced. Pass `next` back as `since`.",
            &["op"],
            json!({"op": one_of(&["runs", "log", "list", "read", "updates"]), "run": text,
                   "device": text, "signal": text, "path": text, "since": count, "limit": count}),
        )),
        tool(
            "mhp_method",
            "A device's saved methods. `find` one for a `compound` before choosing parameters \
             yourself. `run` one by `name`, perhaps with `overrides`. `save` takes `method`: \
             {name, project?, action, params, compounds}. `diff` compares `a` with `b`.",
            &["op", "device"],
            json!({"op": one_of(&["find", "list", "get", "save", "run", "diff", "retire"]),
                   "device": text, "compound": text, "project": text, "action": text, "name": text,
                   "method": object, "version": count, "overrides": object, "run_project": text,
                   "wait": flag, "retired": flag, "a": text, "b": text, "a_version": count,
                   "b_version": count, "query": text, "note": text}),
        ),
    ]
});

fn tool(name: &'static str, about: &'static str, required: &[&str], arguments: Value) -> Tool {
    let schema = [
        ("type", "object".into()),
        ("properties", arguments),
        ("required", required.into()),
        ("additionalProperties", false.into()),
    ];
    let schema = schema.map(|(key, value)| (key.to_owned(), value));
    Tool::new(name, about, serde_json::Map::from_iter(schema))
}

pub(super) fn find(name: &str) -> Result<&'static Tool, Error> {
    TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let hint = did_you_mean(name, TOOLS.iter().map(|tool| &*tool.name));
        let message = format!("no tool `{}`; {hint}", json::excerpt(name));
        Error::new(ErrorKind::UnknownMethod, message)
    })
}
