//! Refuses a declaration that contradicts itself or leaves something unserved.
//!
//! No macro sees a shape, so templates are checked by [`holes`] and when the device starts.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::{Error, Ident, LitStr, Result, Type};

use super::field_type::is_boolean;
use super::holes;
use super::model::{CHANNEL, Capability, Device, Estop, Interlock, Keys, Kind, Stopped, says};
use crate::attrs::did_you_mean;
use crate::errors::Errors;
use crate::shape_keys::is_unnamed_value;

/// A key, the keys of which it needs one, and what to say when it has none.
type Need = (&'static str, &'static [&'static str], &'static str);

#[rustfmt::skip]
const DEVICE_NEEDS: &[Need] = &[
    ("estop", &["stopped"], "a stop counts only once it is observed; add `stopped = (query = \"...\")`, `stopped = Self::handler`, or `stopped = unobservable` if the instrument cannot tell"),
    ("stopped", &["estop"], "there is no stop to observe; add `estop = \"...\"`"),
    ("stopped_within_s", &["estop"], "there is no stop to wait for; add `estop` and `stopped`, or remove this"),
];

#[rustfmt::skip]
const CAPABILITY_NEEDS: &[Need] = &[
    ("reply", &["query", "command"], "`reply` matches the answer to a template, and there is none; remove it"),
    ("timeout_s", &["query", "command"], "`timeout_s` is the wait for a template, and there is none; remove it"),
    ("max_age_s", &["cell", "poll_s"], "this signal is read afresh each time, so it has no age; remove `max_age_s`, or add `poll_s`"),
    ("poll_s", &["max_age_s"], "a polled value goes stale; add `max_age_s`, the age past which it is unreadable"),
    ("pausable", &["run"], "only a handler has checkpoints to pause at; use `run = Self::handler`, or remove `pausable`"),
    ("cancellable", &["run"], "only a handler has checkpoints to cancel at; use `run = Self::handler`, or remove `cancellable`"),
];

#[rustfmt::skip]
const SIGNAL_NEEDS: &[Need] = &[
    ("cell", &["max_age_s"], "a cell's value goes stale; add `max_age_s = 5`, or `max_age_s = forever` if it cannot"),
    ("initial", &["cell"], "only a `cell` signal has an `initial` value, as any other is read from the instrument; remove it"),
    ("operator_required", &[], "`operator_required` holds back inputs, and a signal has none; remove it"),
];

/// A key, a key that rules it out, and what to say.
#[rustfmt::skip]
const CLASHES: &[(&str, &str, &str)] = &[
    ("poll_s", "cell", "a cell has nothing to poll; remove `poll_s`, and `set` the field"),
    ("consumes", "cell", "reading a cell clears nothing; remove `consumes`"),
    ("poll_s", "consumes", "polling would clear this signal before anyone saw it; remove `poll_s`"),
    ("query", "cell", "a `cell` setting sends nothing, so there is nothing to read back; remove `query`"),
];

pub(super) fn device(device: &Device, errors: &mut Errors) {
    if device.keys.are_sound {
        errors.keep(own_keys(device).and_then(|()| link_is_given(device)));
    }
    let by_field = device.capabilities.iter().map(|it| (it.field, it));
    let by_field: HashMap<_, _> = by_field.collect();
    let mut taken = HashSet::new();
    for capability in device.capabilities.iter().filter(|it| it.keys.are_sound) {
        errors.keep(served_once(capability).and_then(|()| keys_agree(capability, device)));
        errors.keep(naming(capability).and_then(|()| claim_names(capability, &mut taken)));
        capability.shape.check(&capability.ty.value, errors);
        for interlock in &capability.interlocks {
            if let Interlock::Field(field) = interlock
                && !device.unreadable.contains(&field)
            {
                errors.keep(interlock_is_boolean(field, by_field.get(field), device));
            }
        }
    }
}

fn refuse(tokens: impl ToTokens, message: impl std::fmt::Display) -> Result<()> {
    Err(Error::new_spanned(tokens, message))
}

fn needs_are_met(keys: &Keys, needs: &[Need]) -> Result<()> {
    for (name, any_of, message) in needs {
        if let Some(key) = keys.find(name)
            && !any_of.iter().any(|needed| keys.has(needed))
        {
            return refuse(key.path(), message);
        }
    }
    Ok(())
}

fn own_keys(device: &Device) -> Result<()> {
    let Some(class) = &device.class else {
        let message = "a device has a class; add one, as in `#[device(class = \"pump\")]`";
        return refuse(&device.input.ident, message);
    };
    for text in [Some(class), device.id.as_ref()].into_iter().flatten() {
        is_a_name(text, &text.value())?;
    }
    let mut seen = HashSet::new();
    if let Some((key, _)) = (device.link_config.iter()).find(|(key, _)| !seen.insert(key)) {
        return refuse(key, format!("`{key}` is given twice; remove one"));
    }
    if let (Some(Stopped::Unobservable), Some(key)) =
        (&device.stopped, device.keys.find("stopped_within_s"))
    {
        return refuse(key, "an unobservable stop is never waited for; remove this");
    }
    sync_reply_has_a_query(device)?;
    needs_are_met(&device.keys, DEVICE_NEEDS)
}

/// Any link but a plain `Line` may bring a `sync` of its own, as `Scpi` does. `start` checks those.
fn sync_reply_has_a_query(device: &Device) -> Result<()> {
    let is_plain_line = matches!(&device.link, Some(Type::Path(link))
        if link.path.segments.last().is_some_and(|it| it.ident == "Line" && it.arguments.is_empty()));
    let has_sync = device.link_config.iter().any(|(key, _)| key == "sync");
    match device.keys.find("sync_reply") {
        Some(key) if is_plain_line && !has_sync => refuse(
            key.path(),
            "`sync_reply` is the answer to `sync`; add `sync = \"...\"`",
        ),
        _ => Ok(()),
    }
}

/// Reports only the first key that needs the link, since one fix serves them all.
fn link_is_given(device: &Device) -> Result<()> {
    if device.link.is_some() {
        return Ok(());
    }
    let stop_is_text = matches!(device.estop, Some(Estop::Commands(_)));
    let own =
        (["sync", "sync_reply", "link_config"].into_iter()).chain(stop_is_text.then_some("estop"));
    let templates = (device.capabilities.iter())
        .filter_map(|it| it.keys.find("command").or(it.keys.find("query")));
    let mut users = own
        .filter_map(|name| device.keys.find(name))
        .chain(templates);
    match (users.next(), &device.stopped) {
        (Some(key), _) => refuse(
            key.path(),
            "this needs a link to the instrument; add `link = Line` to `#[device(..)]`",
        ),
        (None, Some(Stopped::Handler(_) | Stopped::Query(..))) => refuse(
            device.keys.find("stopped"),
            "a stop is observed through a link; add `link = ..`, or say `stopped = unobservable`",
        ),
        _ => Ok(()),
    }
}

fn served_once(capability: &Capability) -> Result<()> {
    let (servers, fix): (&[&str], _) = match capability.kind {
        Kind::Signal => (
            &["query", "read", "cell"],
            "`query = \"...\"`, `read = Self::handler` or `cell`",
        ),
        Kind::Setting => (
            &["command", "write", "cell"],
            "`command = \"... {}\"`, `write = Self::handler` or `cell`",
        ),
        Kind::Action => (
            &["command", "run"],
            "`command = \"...\"` or `run = Self::handler`",
        ),
    };
    let noun = capability.kind.attribute();
    let mut given = (capability.keys.given.iter())
        .filter_map(|key| key.path().get_ident())
        .filter(|key| servers.iter().any(|server| key == server));
    match (given.next(), given.next()) {
        (None, _) if !capability.is_forbidden() => refuse(
            capability.field,
            format!("nothing serves this {noun}; add {fix}"),
        ),
        (Some(first), Some(second)) => refuse(
            second,
            format!("`{first}` already serves this {noun}; remove `{first}` or `{second}`"),
        ),
        _ => Ok(()),
    }
}

fn keys_agree(capability: &Capability, device: &Device) -> Result<()> {
    let keys = &capability.keys;
    for (name, rival, message) in CLASHES {
        if let Some(key) = keys.find(name).filter(|_| keys.has(rival)) {
            return refuse(key.path(), message);
        }
    }
    if let Some(key) = keys.find("default") {
        let message = "only a parameter can be left out; for a starting value, write `initial`";
        return refuse(key.path(), message);
    }
    needs_are_met(keys, CAPABILITY_NEEDS)?;
    if says(&capability.approval, "auto") && capability.endangers(device) {
        let message = "risk R3 always takes a person's approval; write `approval = confirm`";
        return refuse(&capability.approval, message);
    }
    match (capability.kind, capability.poll_s, capability.max_age_s) {
        (_, Some(poll), Some(age)) if age <= poll => refuse(
            keys.find("max_age_s"),
            "the value would go stale between polls; make `max_age_s` longer than `poll_s`",
        ),
        (Kind::Signal, ..) => needs_are_met(keys, SIGNAL_NEEDS),
        (Kind::Action, ..) if is_unnamed_value(&capability.ty.value) => refuse(
            &capability.ty.value,
            "parameters need names; put the value in a struct with `#[derive(Schema)]`",
        ),
        (Kind::Action, ..) if keys.has("methods") && !capability.takes_input() => refuse(
            keys.find("methods"),
            "a method is a saved set of parameters; write `Action<Params>`, or remove `methods`",
        ),
        _ => holes_have_a_value(capability),
    }
}

fn holes_have_a_value(capability: &Capability) -> Result<()> {
    match holes::names(capability).first() {
        Some((command, name)) if !capability.takes_input() => refuse(
            command,
            format!(
                "nothing fills `{{{name}}}`; write `Action<Params>`, or double the braces to send them"
            ),
        ),
        _ => Ok(()),
    }
}

fn naming(capability: &Capability) -> Result<()> {
    let has_number = |text: &LitStr| text.value().contains(CHANNEL);
    let is_array = capability.ty.channels.is_some();
    match &capability.name {
        Some(name) if has_number(name) && !is_array => {
            let message = "`{n}` numbers channels; make the field an array, or remove `{n}`";
            return refuse(name, message);
        }
        Some(name) if has_number(name) == is_array => {
            is_a_name(name, &capability.wire_name(Some(1)))?;
        }
        Some(name) => return refuse(name, "each channel needs its own name; put `{n}` in it"),
        None if is_array => {
            let field = capability.wire_name(None);
            let message = format!("each channel needs a name; add `name = \"{field}_ch{{n}}\"`");
            return refuse(capability.field, message);
        }
        None => {}
    }
    let commands = capability.commands.as_deref().unwrap_or_default();
    for templates in [capability.query.as_slice(), commands] {
        if capability.ty.channels > Some(1)
            && let Some(first) = templates.first()
            && !templates.iter().any(has_number)
        {
            let message = "every channel would send this same text; put `{n}` in it";
            return refuse(first, message);
        }
    }
    Ok(())
}

fn is_a_name(written: &LitStr, name: &str) -> Result<()> {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-.".contains(character);
    if name.is_empty() || !name.chars().all(is_allowed) {
        let message = "this is no name; use one or more letters, digits, `_`, `-` or `.`";
        return refuse(written, message);
    }
    Ok(())
}

fn claim_names(capability: &Capability, taken: &mut HashSet<(Kind, String)>) -> Result<()> {
    let mut names = capability.wire_names();
    let Some(name) = names.find(|name| !taken.insert((capability.kind, name.clone()))) else {
        return Ok(());
    };
    let noun = capability.kind.attribute();
    let message = format!("another {noun} is already called `{name}`; rename one");
    match &capability.name {
        Some(written) => refuse(written, message),
        None => refuse(capability.field, message),
    }
}

fn interlock_is_boolean(field: &Ident, named: Option<&&Capability>, device: &Device) -> Result<()> {
    let is_fit = |it: &Capability| it.kind == Kind::Signal && is_boolean(&it.ty.value);
    let fault = match named {
        Some(signal) if is_fit(signal) && signal.keys.has("consumes") => {
            format!("checking `{field}` would clear it; name a signal without `consumes`")
        }
        Some(signal) if is_fit(signal) => return Ok(()),
        Some(_) => format!("`{field}` is no boolean signal; an interlock names a `Signal<bool>`"),
        None => {
            let fit = device.capabilities.iter().filter(|it| is_fit(it));
            let fit: Vec<String> = fit.map(|it| it.field.to_string()).collect();
            let fit: Vec<&str> = fit.iter().map(String::as_str).collect();
            let hint = match fit.is_empty() {
                true => "declare it as a `Signal<bool>`".to_owned(),
                false => did_you_mean(&field.to_string(), &fit),
            };
            format!("there is no signal `{field}`; {hint}")
        }
    };
    refuse(field, fault)
}
