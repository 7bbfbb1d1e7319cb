//! Whether a remote device is the one that a driver's keys describe.

use std::cmp::Ordering;

use serde_json::Value;

use crate::codec::did_you_mean;
use crate::driver::{Descriptor, Guard};
use crate::package::read_descriptor;
use crate::record::{Error, ErrorKind};
use crate::shape::{Field, Kind, Shape, compare, is_among};

/// Checks the device's full description. It may be tighter than the bindings, and have more.
pub(super) fn check(ours: &Descriptor, description: &Value) -> Result<(), Error> {
    let theirs = read_descriptor(description).map_err(|findings| {
        let message = format!("the device's description cannot be read:\n{findings}");
        Error::new(ErrorKind::InvalidValue, message)
    })?;
    let mut found = Mismatches::default();
    found.device(ours, &theirs);
    if found.0.is_empty() {
        return Ok(());
    }
    let message = format!(
        "`{}` is not the {} that this program was built for; check the target, or use the \
         driver's matching version:\n  {}",
        theirs.id,
        ours.class,
        found.0.join("\n  ")
    );
    Err(Error::new(ErrorKind::InvalidValue, message).with("mismatches", found.0))
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Sent,
    Received,
}

#[derive(Default)]
struct Mismatches(Vec<String>);

impl Mismatches {
    fn note(&mut self, place: &str, what: impl std::fmt::Display) {
        self.0.push(format!("{place}: {what}"));
    }

    fn device(&mut self, ours: &Descriptor, theirs: &Descriptor) {
        let (a, b) = (&ours.signals, &theirs.signals);
        for (place, ours, theirs) in self.pairs("signal", a, b, |it| &it.name) {
            self.shape(&place, &ours.shape, &theirs.shape, Flow::Received);
        }
        let (a, b) = (&ours.settings, &theirs.settings);
        for (place, ours, theirs) in self.pairs("setting", a, b, |it| &it.name) {
            self.shape(&place, &ours.shape, &theirs.shape, Flow::Sent);
            self.guard(&place, &ours.guard, &theirs.guard);
        }
        let (a, b) = (&ours.actions, &theirs.actions);
        for (place, ours, theirs) in self.pairs("action", a, b, |it| &it.name) {
            self.shape(&place, &ours.params, &theirs.params, Flow::Sent);
            // Most packages declare no result, and one that is not wanted cannot be misread.
            if ours.returns.kind != Kind::Null && theirs.returns.kind != Kind::Null {
                let place = format!("{place}, its result");
                self.shape(&place, &ours.returns, &theirs.returns, Flow::Received);
            }
            self.guard(&place, &ours.guard, &theirs.guard);
        }
    }

    /// Each of ours with its namesake, noting those that have none.
    fn pairs<'a, T>(
        &mut self,
        what: &str,
        ours: &'a [T],
        theirs: &'a [T],
        name: fn(&T) -> &String,
    ) -> Vec<(String, &'a T, &'a T)> {
        let pair = |our| {
            let place = format!("{what} `{}`", name(our));
            let namesake = theirs.iter().find(|their| name(their) == name(our));
            if namesake.is_none() {
                let hint = did_you_mean(name(our), theirs.iter().map(|it| name(it).as_str()));
                self.note(&place, format_args!("the device has none; {hint}"));
            }
            Some((place, our, namesake?))
        };
        ours.iter().filter_map(pair).collect()
    }

    /// The device's gate is the only one, so a rule that it lacks would not be kept.
    fn guard(&mut self, place: &str, ours: &Guard, theirs: &Guard) {
        if theirs.approval < ours.approval {
            self.note(place, "the device asks for less approval than the driver");
        }
        for interlock in ours.interlocks.iter() {
            if !theirs.interlocks.contains(interlock) {
                self.note(
                    place,
                    format_args!("the device lacks the interlock `{interlock}`"),
                );
            }
        }
    }

    fn shape(&mut self, place: &str, ours: &Shape, theirs: &Shape, flow: Flow) {
        use Kind::{Array, Integer, Json, Null, Number, Object, Union};
        match (&ours.kind, &theirs.kind, flow) {
            // One side declares nothing to compare.
            (Json { .. } | Union(_), ..) | (_, Json { .. } | Union(_), _) => return,
            (Array { items: ours, .. }, Array { items: theirs, .. }, _) => {
                self.shape(&format!("{place}, each item"), ours, theirs, flow);
            }
            (Object(_) | Null, Object(_) | Null, _) => {
                self.fields(place, ours.fields(), theirs.fields(), flow);
            }
            (Number { .. }, Integer { .. }, _) | (Integer { .. }, Number { .. }, Flow::Sent) => {}
            _ if ours.type_name() == theirs.type_name() => {}
            _ => {
                let (ours, theirs) = (ours.type_name(), theirs.type_name());
                return self.note(place, format_args!("its type is {theirs}, not {ours}"));
            }
        }
        match (&ours.unit, &theirs.unit) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                self.note(place, format_args!("its unit is {theirs}, not {ours}"));
            }
            (Some(ours), None) => self.note(place, format_args!("it has no unit, not {ours}")),
            _ => {}
        }
        match flow {
            Flow::Sent => self.limits(place, ours, theirs),
            Flow::Received if theirs.nullable && !ours.nullable => {
                self.note(place, "it may be null, so it needs an `Option`");
            }
            Flow::Received => {}
        }
    }

    fn fields(&mut self, place: &str, ours: &[Field], theirs: &[Field], flow: Flow) {
        let what = format!("{place}, field");
        for (place, ours, theirs) in self.pairs(&what, ours, theirs, |it| &it.name) {
            self.shape(&place, &ours.shape, &theirs.shape, flow);
        }
        for Field { name, .. } in theirs.iter().filter(|it| it.required && flow == Flow::Sent) {
            if ours.iter().all(|our| our.name != *name) {
                self.note(place, format_args!("the device also requires `{name}`"));
            }
        }
    }

    fn limits(&mut self, place: &str, ours: &Shape, theirs: &Shape) {
        let (ours, theirs) = (&ours.limits, &theirs.limits);
        let bounds = [
            ("below", &ours.min, &theirs.min, Ordering::Less),
            ("above", &ours.max, &theirs.max, Ordering::Greater),
        ];
        for (side, our, their, beyond) in bounds {
            let Some(our) = our else { continue };
            let is_beyond = |number| compare(number, our) == beyond;
            let has_one_beyond = |allowed: &Vec<Value>| {
                allowed
                    .iter()
                    .filter_map(Value::as_number)
                    .any(|it| compare(it, our) == beyond)
            };
            if their.as_ref().is_none_or(is_beyond)
                && theirs.allowed.as_ref().is_none_or(has_one_beyond)
            {
                self.note(place, format_args!("the device takes values {side} {our}"));
            }
        }
        if let Some(ours) = &ours.allowed
            && (theirs.allowed.as_ref()).is_none_or(|all| all.iter().any(|it| !is_among(it, ours)))
        {
            self.note(
                place,
                "the device takes values that the driver does not list",
            );
        }
    }
}
