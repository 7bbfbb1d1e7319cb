//! Effective rules as the entries of a descriptor.
//!
//! Each starts as the package wrote it, so that unknown keys and prose are served unchanged.

use serde::Serialize;
use serde_json::{Map, Number, Value, json};

use super::reader::plain;
use crate::codec::json::object;
use crate::codec::yaml::{Data, Node};
use crate::driver::{
    ActionSpec, Guard, Risk, SafetySpec, SettingSpec, SignalSpec, Source, WatchdogAction,
};
use crate::shape::{Kind, Limits, Shape};

/// The keys that hold JSON Schema. They are served, but are no part of a descriptor file.
pub(super) const SCHEMA_KEYS: [&str; 3] = ["schema", "params_schema", "returns_schema"];

pub(super) struct Entry<'a> {
    keys: Map<String, Value>,
    written: Option<&'a Node>,
    has_driver: bool,
}

impl<'a> Entry<'a> {
    pub fn new(written: Option<&'a Node>, has_driver: bool) -> Self {
        let entries = written.map(Node::entries).unwrap_or_default().iter();
        Self {
            keys: object(entries.map(|(key, node)| (key, node.to_json()))),
            written,
            has_driver,
        }
    }

    pub fn signal(mut self, signal: &SignalSpec) -> Value {
        self.set("name", &signal.name);
        self.set_unless("source", signal.source, Source::Instrument);
        self.set_unless("consumes", signal.consumes, false);
        self.set_some(
            "max_age_s",
            signal.max_age.map(|age| number(age.as_secs_f64())),
        );
        self.value(&signal.shape)
    }

    pub fn setting(mut self, setting: &SettingSpec) -> Value {
        self.set("name", &setting.name);
        self.guard(&setting.guard, "during_job");
        self.value(&setting.shape)
    }

    pub fn action(mut self, action: &ActionSpec) -> Value {
        self.keys.extend(action.metadata.clone());
        self.set("name", &action.name);
        self.set_some("notes", action.notes.as_ref());
        self.set("duration", if action.long { "long" } else { "short" });
        self.guard(&action.guard, "concurrent");
        self.set_unless("pausable", action.pausable, false);
        self.set_unless("cancellable", action.cancellable, false);
        self.set_unless("methods", action.methods, false);
        self.fields("params", &action.params);
        let limits = self.param_limits(&action.params);
        self.set_unless("limits", limits, Map::new());
        if action.params.kind != Kind::Null {
            self.set("params_schema", action.params.json_schema());
        }
        let is_declared = self.has_driver || self.child("returns").is_some();
        if is_declared && action.returns.kind != Kind::Null {
            self.set(
                "returns",
                self.nested(self.child("returns"), &action.returns),
            );
            self.set("returns_schema", action.returns.json_schema());
        }
        self.keys.into()
    }

    pub fn safety(mut self, safety: &SafetySpec, interlocks: impl Serialize) -> Value {
        self.set("estop", safety.estop);
        self.set(
            "watchdog_s",
            safety
                .watchdog
                .map(|watchdog| number(watchdog.as_secs_f64())),
        );
        self.set_unless(
            "watchdog_action",
            safety.watchdog_action,
            WatchdogAction::Estop,
        );
        if self.child("interlocks").is_none() {
            self.set("interlocks", interlocks);
        }
        self.keys.into()
    }

    fn child(&self, key: &str) -> Option<&'a Node> {
        self.written?.get(key)
    }

    fn set(&mut self, key: &str, value: impl Serialize) {
        self.keys.insert(key.to_owned(), json!(value));
    }

    fn set_some(&mut self, key: &str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    /// Leaves out the `usual` value, unless the package spelt it out.
    fn set_unless<T: Serialize + PartialEq>(&mut self, key: &str, value: T, usual: T) {
        if value != usual || self.keys.contains_key(key) {
            self.set(key, value);
        }
    }

    fn guard(&mut self, guard: &Guard, during_job: &str) {
        self.set("approval", guard.approval);
        self.set_unless("risk", guard.risk, Risk::R0);
        self.set_unless("interlocks", guard.interlocks.as_slice(), &[]);
        self.set_unless(during_job, guard.during_job, false);
    }

    fn value(mut self, shape: &Shape) -> Value {
        if matches!(
            shape.kind,
            Kind::Array { .. } | Kind::Object(_) | Kind::Union(_)
        ) {
            self.set("schema", shape.json_schema());
        }
        self.shape(shape)
    }

    fn shape(mut self, shape: &Shape) -> Value {
        let written_type = self.child("type").and_then(Node::text);
        let is_untyped =
            !self.has_driver && matches!(shape.kind, Kind::Json { .. } | Kind::Union(_));
        let known_type = (!is_untyped).then(|| shape.type_name().to_owned());
        self.set_some(
            "type",
            written_type
                .map(|name| name.trim().to_lowercase())
                .or(known_type),
        );
        self.set_some("notes", shape.notes.as_ref());
        self.set_some("default", shape.default.as_ref());
        if self.child("default").is_some() && shape.default.is_none() {
            self.keys.remove("default");
        }
        if shape.nullable && (self.has_driver || self.child("nullable").is_some()) {
            self.set("nullable", true);
        }
        // A list's unit and limits are its elements', and are served where the package put them.
        let element = shape.element();
        let is_own = |key| !matches!(shape.kind, Kind::Array { .. }) || self.child(key).is_some();
        let (unit, limits, resolution) = (is_own("unit"), is_own("limits"), is_own("resolution"));
        self.set_some("unit", element.unit.as_ref().filter(|_| unit));
        self.set_some("limits", limits_of(shape).filter(|_| limits));
        self.set_some(
            "resolution",
            element.resolution.filter(|_| resolution).map(number),
        );
        if let Kind::Array { items, .. } = &shape.kind
            && (self.child("items").is_some() || !matches!(items.kind, Kind::Json { .. }))
        {
            self.set("items", self.nested(self.child("items"), items));
        }
        self.fields("properties", shape);
        self.keys.into()
    }

    fn nested(&self, written: Option<&Node>, shape: &Shape) -> Value {
        match written {
            Some(prose) if !matches!(prose.data, Data::Map(_)) => prose.to_json(),
            _ => Entry::new(written, self.has_driver).shape(shape),
        }
    }

    fn fields(&mut self, key: &str, shape: &Shape) {
        let (fields, written) = (shape.fields(), self.child(key));
        if fields.is_empty() {
            return;
        }
        if self.has_driver || written.is_some() {
            let served = fields.iter().map(|field| {
                let written = written.and_then(|map| map.entry(&field.name));
                (field.name.clone(), self.nested(written, &field.shape))
            });
            self.set(key, object(served));
        }
        // The package's order first.
        let listed = self.child("required").map(Node::items).unwrap_or_default();
        let mut required: Vec<&String> = fields
            .iter()
            .filter(|it| it.required)
            .map(|it| &it.name)
            .collect();
        required.sort_by_cached_key(|name| {
            listed
                .iter()
                .position(|node| node.text().as_ref() == Some(name))
                .unwrap_or(usize::MAX)
        });
        self.set_unless("required", required, Vec::new());
    }

    /// Bounds on top-level parameters, which is all that some clients read.
    fn param_limits(&self, params: &Shape) -> Map<String, Value> {
        let served = params.fields().iter().filter_map(|field| {
            let limits = limits_of(&field.shape)?;
            let written = self
                .child("limits")
                .and_then(|limits| limits.get(&field.name));
            let as_map = written.is_some_and(|node| matches!(node.data, Data::Map(_)));
            let served = match (limits.get("min"), limits.get("max")) {
                (Some(min), Some(max)) if limits.len() == 2 && !as_map => json!([min, max]),
                (None, None) if !limits.contains_key("enum") => return None,
                _ => limits.into(),
            };
            Some((field.name.clone(), served))
        });
        object(served)
    }
}

/// The limits on a value or on its elements, if it has any.
pub(super) fn limits_of(shape: &Shape) -> Option<Map<String, Value>> {
    match &shape.element().kind {
        // A union has limits of its own only where each variant has the same.
        Kind::Union(variants) => {
            let first = limits_of(variants.first()?)?;
            variants
                .iter()
                .all(|other| limits_of(other).as_ref() == Some(&first))
                .then_some(first)
        }
        _ => Some(limit_keys(&shape.element().limits)).filter(|keys| !keys.is_empty()),
    }
}

pub(super) fn limit_keys(limits: &Limits) -> Map<String, Value> {
    let keys = [
        ("min", limits.min.as_ref().map(plain).map(Value::from)),
        ("max", limits.max.as_ref().map(plain).map(Value::from)),
        ("enum", limits.allowed.clone().map(Value::from)),
        ("source", limits.source.clone().map(Value::from)),
        (
            "operator_required",
            limits.operator_required.then_some(true.into()),
        ),
    ];
    object(
        keys.into_iter()
            .filter_map(|(key, value)| Some((key, value?))),
    )
}

fn number(value: f64) -> Option<Number> {
    Number::from_f64(value).as_ref().map(plain)
}
