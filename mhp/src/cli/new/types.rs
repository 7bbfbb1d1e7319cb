//! Writes the Rust type of a shape, and the structs that it needs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::source::{Scope, attributes, doc};
use crate::shape::{Field, Kind, Shape};

/// The prelude's names, and every name that the generated code imports.
const TAKEN: &str = "Action Box Builder Clone Control Copy Default Deserialize Device Drop Err \
    ExitCode Fault Fn From Into Iterator Job Json Line None Ok Option Reader Result Schema Scpi \
    Self Send Serialize Setting Signal Simulator Sized Some Stopper String Sync Vec";

/// Only an input has limits: a reading outside its documented range is still a reading.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Input,
    Output,
}

pub(super) struct Types {
    pub names: Scope,
    pub structs: Vec<String>,
    /// What the code uses from mhp's root.
    pub imports: BTreeSet<&'static str>,
}

impl Default for Types {
    fn default() -> Self {
        Self {
            names: Scope::without(TAKEN),
            structs: Vec::new(),
            imports: BTreeSet::new(),
        }
    }
}

impl Types {
    pub fn import(&mut self, name: &'static str) -> &'static str {
        self.imports.insert(name);
        name
    }

    /// A struct that it needs is named after `hint`.
    pub fn of(&mut self, shape: &Shape, hint: &str, flow: Flow) -> String {
        let name = match &shape.kind {
            Kind::Null => "()".into(),
            Kind::Boolean => "bool".into(),
            Kind::Integer { .. } => "i64".into(),
            Kind::Number { .. } => "f64".into(),
            Kind::String { .. } => "String".into(),
            Kind::Array { items, .. } => format!("Vec<{}>", self.of(items, hint, flow)),
            Kind::Object(fields) => self.declare(fields, hint, flow),
            Kind::Union(_) | Kind::Json { .. } => self.import("Json").into(),
        };
        match shape.nullable {
            true => format!("Option<{name}>"),
            false => name,
        }
    }

    fn declare(&mut self, fields: &[Field], hint: &str, flow: Flow) -> String {
        self.import("Schema");
        let name = self.names.camel(hint, "Value");
        let (place, mut body) = (self.structs.len(), String::new());
        for (field, ident) in fields.iter().zip(field_names(fields)) {
            let mut shape = field.shape.clone();
            let mut keys = keys(&shape, flow);
            match literal_default(&shape).filter(|_| flow == Flow::Input) {
                Some(default) => keys.push(format!("default = {default}")),
                None => shape.nullable |= !field.required || shape.default.is_some(),
            }
            body += &doc(shape.notes.as_ref());
            if ident != field.name {
                body += &format!("#[serde(rename = {:?})]\n", field.name);
            }
            body += &attributes("schema", &keys);
            body += &format!("{ident}: {},\n", self.of(&shape, &field.name, flow));
        }
        let derive = "#[derive(Schema, Serialize, Deserialize)]";
        (self.structs).insert(place, format!("{derive}\nstruct {name} {{\n{body}}}\n"));
        name
    }
}

pub(super) fn field_names(fields: &[Field]) -> Vec<String> {
    let mut scope = Scope::default();
    fields
        .iter()
        .map(|field| scope.snake(&field.name, "value"))
        .collect()
}

/// The keys of `#[schema(..)]`, except `default`.
pub(super) fn keys(shape: &Shape, flow: Flow) -> Vec<String> {
    let (shape, mut keys) = (shape.element(), Vec::new());
    let limits = &shape.limits;
    let is_number = matches!(shape.kind, Kind::Integer { .. } | Kind::Number { .. });
    keys.extend((shape.unit.as_ref().filter(|_| is_number)).map(|unit| format!("unit = {unit:?}")));
    if flow == Flow::Output || !(is_number || matches!(shape.kind, Kind::String { .. })) {
        return keys;
    }
    keys.extend(limits.min.as_ref().map(|min| format!("min = {min}")));
    keys.extend(limits.max.as_ref().map(|max| format!("max = {max}")));
    if let Some(allowed) = &limits.allowed {
        let allowed: Vec<_> = allowed.iter().filter_map(literal).collect();
        keys.push(format!("one_of({})", allowed.join(", ")));
    }
    keys.extend(shape.resolution.map(|step| format!("resolution = {step}")));
    keys.extend((limits.source.as_ref()).map(|source| format!("source = {source:?}")));
    keys.extend(limits.operator_required.then(|| "operator_required".into()));
    keys
}

/// Any other default stays with the package, which fills it in.
pub(super) fn literal_default(shape: &Shape) -> Option<String> {
    let is_declared = !matches!(shape.kind, Kind::Json { .. });
    literal(shape.default.as_ref().filter(|_| is_declared)?)
}

fn literal(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(format!("{text:?}")),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
