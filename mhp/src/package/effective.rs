//! The limits that hold, and which layer set each.

use serde_json::{Value, json};

use super::entries::{limit_keys, limits_of};
use super::{Bound, Section};
use crate::codec::json::object;
use crate::shape::{Kind, Layer, Shape};

impl Bound {
    /// The reply to `safety/limits`.
    pub fn limits(&self) -> Value {
        let device = &self.descriptor;
        let settings = device
            .settings
            .iter()
            .map(|it| (&it.name, limits_of(&it.shape).unwrap_or_default()));
        let actions = device.actions.iter().zip(self.entries(Section::Actions));
        let actions = actions
            .map(|(it, entry)| (&it.name, entry.get("limits").cloned().unwrap_or(json!({}))));
        let approval = device
            .effects()
            .map(|(_, name, _, guard)| (name, json!(guard.approval)));
        let mut effective = Vec::new();
        for (section, name, shape, _) in device.effects() {
            let place = json!({"section": section, "capability": name});
            list_limits(shape, "", &place, &mut effective);
        }
        let safety = self.safety();
        json!({
            "settings": object(settings),
            "actions": object(actions),
            "approval": object(approval),
            "interlocks": safety["interlocks"],
            "watchdog_s": safety["watchdog_s"],
            "effective": effective,
        })
    }
}

/// Adds a row for each limited value in `shape`, under the path that an overlay would use.
fn list_limits(shape: &Shape, path: &str, place: &Value, rows: &mut Vec<Value>) {
    let shape = shape.element();
    match &shape.kind {
        Kind::Object(fields) => {
            for field in fields {
                let dot = if path.is_empty() { "" } else { "." };
                list_limits(
                    &field.shape,
                    &format!("{path}{dot}{}", field.name),
                    place,
                    rows,
                );
            }
        }
        Kind::Union(variants) => variants
            .iter()
            .for_each(|variant| list_limits(variant, path, place, rows)),
        _ => {}
    }
    let limits = limit_keys(&shape.limits);
    if limits.is_empty() {
        return;
    }
    let mut row = place.clone();
    limits.into_iter().for_each(|(key, value)| row[key] = value);
    row["field"] = if path.is_empty() { "value" } else { path }.into();
    row["unit"] = json!(shape.unit);
    row["source"] = json!(shape.limits.source);
    row["layer"] = json!(match shape.limits.set_by {
        Layer::Driver => "driver",
        Layer::Package => "package",
        Layer::Overlay => "overlay",
    });
    if rows.last() != Some(&row) {
        rows.push(row);
    }
}
