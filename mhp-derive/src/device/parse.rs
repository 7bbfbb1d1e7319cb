//! Reads the struct and its attributes.

use syn::{Attribute, Data, DeriveInput, Field, Ident, Meta, Result, parse_quote};

use super::model::{Capability, Device, Keys, Kind};
use super::{field_type, values};
use crate::errors::Errors;
use crate::shape_keys::ShapeKeys;
use crate::{attrs, docs};

const DEVICE_KEYS: &str = "class id make model link sync sync_reply link_config estop stopped \
    stopped_within_s watchdog_s watchdog_action risk";
const SIGNAL_KEYS: &str = "name query reply timeout_s read cell initial poll_s max_age_s consumes";
const SETTING_KEYS: &str = "name command write cell query reply timeout_s initial validate \
    approval risk interlocks during_job";
const ACTION_KEYS: &str = "name command reply timeout_s run validate approval risk interlocks \
    long pausable cancellable concurrent methods";
const FLAGS: &str = "cell consumes during_job long pausable cancellable concurrent methods";
const RISKS: &[&str] = &["R0", "R1", "R2", "R3"];

pub(super) fn device<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Device<'a> {
    let known: Vec<_> = DEVICE_KEYS.split(' ').collect();
    let mut keys = Reading::start(&input.attrs, "device", &known, errors);
    let mut link_config = (keys.read("link_config", values::link_config)).unwrap_or_default();
    for name in ["sync", "sync_reply"] {
        link_config.extend(keys.read(name, |key| {
            let text = attrs::text(key)?;
            Ok((key.path().require_ident()?.clone(), parse_quote!(#text)))
        }));
    }
    let mut device = Device {
        input,
        notes: docs::notes(&input.attrs),
        class: keys.read("class", attrs::text),
        id: keys.read("id", attrs::text),
        make: keys.read("make", attrs::text),
        model: keys.read("model", attrs::text),
        link: keys.read("link", values::link),
        link_config,
        estop: keys.read("estop", values::estop),
        stopped: keys.read("stopped", values::stopped),
        stopped_within_s: keys.read("stopped_within_s", values::seconds),
        watchdog_s: keys.read("watchdog_s", values::seconds),
        watchdog_action: keys.choice("watchdog_action", &["estop", "release"]),
        risk: keys.choice("risk", RISKS),
        keys: keys.finish(),
        capabilities: Vec::new(),
        unreadable: Vec::new(),
    };
    for (_, misplaced) in kinds(&input.attrs) {
        errors.at(misplaced, "this declares a capability; move it to a field");
    }
    match &input.data {
        Data::Struct(data) => (data.fields.iter()).for_each(|it| field(it, &mut device, errors)),
        _ => errors.at(
            &input.ident,
            "a driver is a struct; declare it with `struct`",
        ),
    }
    device
}

fn field<'a>(field: &'a Field, device: &mut Device<'a>, errors: &mut Errors) {
    for misplaced in (field.attrs.iter()).filter(|it| it.path().is_ident("device")) {
        errors.at(
            misplaced,
            "this describes the device; move it to the struct",
        );
    }
    let mut kinds = kinds(&field.attrs);
    let misspelt = || {
        let kind = typed_as(field)?;
        Some((kind, attrs::meant_as(&field.attrs, kind.attribute())?))
    };
    let Some((kind, attribute)) = kinds.next().or_else(misspelt) else {
        return undeclared(field, device, errors);
    };
    for misplaced in (field.attrs.iter()).filter(|it| it.path().is_ident("schema")) {
        let fix = match kind {
            Kind::Action => "put it on a field of the parameters".to_owned(),
            _ => format!("move its keys into `#[{}(..)]`", kind.attribute()),
        };
        errors.at(
            misplaced,
            format!("a capability takes no `#[schema]`; {fix}"),
        );
    }
    let Some(ident) = &field.ident else {
        return errors.at(attribute, "a capability needs a name; use named fields");
    };
    if let Some((_, second)) = kinds.find(|(other, _)| *other != kind) {
        let message = "a field is one capability; add another field, and give both the same `name`";
        errors.at(second, message);
        return device.unreadable.push(ident);
    }
    match capability(field, ident, kind, errors) {
        Some(capability) => device.capabilities.push(capability),
        None => device.unreadable.push(ident),
    }
}

/// A field that is typed as a capability, and has no attribute, would silently be missing.
fn undeclared<'a>(field: &'a Field, device: &mut Device<'a>, errors: &mut Errors) {
    if let (Some(ident), Some(kind)) = (&field.ident, typed_as(field)) {
        let message = format!(
            "this {0} is not declared; add `#[{0}(..)]`, or give its type an alias if it is the \
            driver's own state",
            kind.attribute()
        );
        errors.at(ident, message);
        device.unreadable.push(ident);
    }
}

fn typed_as(field: &Field) -> Option<Kind> {
    (Kind::ALL.into_iter()).find(|kind| field_type::read(&field.ty, *kind).is_ok())
}

fn kinds(attributes: &[Attribute]) -> impl Iterator<Item = (Kind, &Attribute)> {
    attributes.iter().filter_map(|attribute| {
        let is_named = |kind: &Kind| attribute.path().is_ident(kind.attribute());
        Some((Kind::ALL.into_iter().find(is_named)?, attribute))
    })
}

fn capability<'a>(
    field: &'a Field,
    ident: &'a Ident,
    kind: Kind,
    errors: &mut Errors,
) -> Option<Capability<'a>> {
    let ty = errors.keep(field_type::read(&field.ty, kind))?;
    let (own_keys, shape_keys) = match kind {
        Kind::Signal => (SIGNAL_KEYS, ShapeKeys::NAMES),
        Kind::Setting => (SETTING_KEYS, ShapeKeys::NAMES),
        Kind::Action => (ACTION_KEYS, &[][..]),
    };
    let known: Vec<_> = (own_keys.split(' ').chain(shape_keys.iter().copied())).collect();
    let mut keys = Reading::start(&field.attrs, kind.attribute(), &known, errors);
    for flag in FLAGS.split(' ') {
        keys.read(flag, attrs::flag);
    }
    Some(Capability {
        kind,
        field: ident,
        ty,
        notes: docs::notes(&field.attrs),
        shape: ShapeKeys::read(&keys.given, keys.errors),
        name: keys.read("name", attrs::text),
        query: keys.read("query", attrs::text),
        commands: keys.read("command", values::templates),
        reply: keys.read("reply", attrs::text),
        timeout_s: keys.read("timeout_s", values::seconds),
        handler: keys.read(kind.handler_key(), values::handler),
        validate: keys.read("validate", values::handler),
        poll_s: keys.read("poll_s", values::seconds),
        max_age_s: keys.read("max_age_s", values::age).flatten(),
        approval: keys.choice("approval", &["auto", "confirm", "forbid"]),
        risk: keys.choice("risk", RISKS),
        interlocks: (keys.read("interlocks", values::interlocks)).unwrap_or_default(),
        keys: keys.finish(),
    })
}

/// One attribute, while its keys are being read.
struct Reading<'e> {
    given: Vec<Meta>,
    errors: &'e mut Errors,
    errors_before: usize,
}

impl<'e> Reading<'e> {
    fn start(attributes: &[Attribute], name: &str, known: &[&str], errors: &'e mut Errors) -> Self {
        let typed = attrs::meant_as(attributes, name).and_then(|it| it.path().get_ident());
        let name = typed.map_or_else(|| name.to_owned(), Ident::to_string);
        Self {
            errors_before: errors.count(),
            given: attrs::keys(attributes, &name, known, errors),
            errors,
        }
    }

    fn read<T>(&mut self, name: &str, value: impl FnOnce(&Meta) -> Result<T>) -> Option<T> {
        let key = self.given.iter().find(|key| key.path().is_ident(name))?;
        self.errors.keep(value(key))
    }

    fn choice(&mut self, name: &str, choices: &[&str]) -> Option<Ident> {
        self.read(name, |key| values::choice(key, choices))
    }

    fn finish(self) -> Keys {
        Keys {
            given: self.given,
            are_sound: self.errors.count() == self.errors_before,
        }
    }
}
