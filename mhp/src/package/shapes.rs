//! Lays a descriptor's `type`, `unit`, `properties` and the like over a shape.

use serde_json::Value;

use super::keys::{self, Keys};
use super::reader::Reader;
use crate::codec::did_you_mean;
use crate::codec::yaml::{Data, Node};
use crate::shape::{Field, Json, Kind, Layer, Schema, Shape};

type NewShape = fn() -> Shape;

const TYPES: [(&str, NewShape); 6] = [
    ("number", f64::shape),
    ("integer", i64::shape),
    ("boolean", bool::shape),
    ("string", String::shape),
    ("object", Json::shape),
    ("array", Vec::<Option<Json>>::shape),
];

/// Spellings of one unit: UCUM's first.
const SAME_UNITS: [&[&str]; 5] = [
    &["Cel", "degC", "°C"],
    &["%", "percent"],
    &["{rev}/min", "rpm"],
    &["uL", "µL", "μL"],
    &["deg", "°"],
];

/// Which way a value travels. A package tightens what a driver takes, and only describes what it
/// gives: a reading outside its documented range is still a reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Input,
    Output,
}

impl Reader<'_> {
    /// Applies a map that holds a shape's keys, and perhaps the `more` of its owner.
    pub fn shape(&mut self, map: &Node, shape: &mut Shape, flow: Flow, more: &[Keys]) {
        self.open_keys(map, &[&[keys::SHAPE], more].concat());
        let tightens = flow == Flow::Input || self.declares();
        shape.notes = self.text_at(map, "notes").or(shape.notes.take());
        if !self.has_type(map, shape, tightens) {
            return;
        }
        self.members(map, shape, flow, tightens);
        if let Some(unit) = map.get("unit") {
            self.unit(unit, shape.element_mut());
        }
        if !tightens {
            return;
        }
        match self.flag(map, "nullable") {
            Some((node, true)) if !shape.nullable && !self.declares() => {
                self.error(
                    node,
                    "the driver does not take null here",
                    "remove `nullable`",
                );
            }
            Some((_, nullable)) => shape.nullable = nullable,
            None => {}
        }
        if let Some(limits) = map.get("limits") {
            self.limits(limits, shape);
        }
        self.bare_enum(map, shape);
        if let Some(resolution) = map.get("resolution") {
            self.resolution(resolution, shape.element_mut());
        }
        if let Some(default) = map.get("default") {
            self.default(default, shape);
        }
    }

    /// Applies a shape that may be prose instead, which is only a note.
    pub fn shape_or_prose(&mut self, node: &Node, shape: &mut Shape, flow: Flow) {
        match node.data {
            Data::Map(_) => self.shape(node, shape, flow, &[]),
            Data::List(_) => {
                self.expected::<()>(
                    node,
                    "a shape or prose",
                    "write {type: ...}, or quote the text",
                );
            }
            _ => {
                shape.notes = node.text().or(shape.notes.take());
                shape.nullable |= self.declares();
            }
        }
    }

    /// Applies a map from field names to shapes.
    pub fn fields(&mut self, map: &Node, shape: &mut Shape, flow: Flow) {
        if matches!(shape.kind, Kind::Json { .. }) && !map.entries().is_empty() {
            declare_fields(shape, map.entries().iter().map(|(name, _)| name.clone()));
        }
        for (name, node) in map.entries() {
            let Some(field) = self.field(node, name, shape) else {
                continue;
            };
            self.shape_or_prose(node, &mut field.shape, flow);
            if flow == Flow::Input
                && node
                    .get("required")
                    .is_some_and(|it| matches!(it.data, Data::Bool(true)))
            {
                require(field, Some(node));
                continue;
            }
            if let Some(default) = node
                .get("default")
                .filter(|_| field.required && flow == Flow::Input)
            {
                self.error(
                    default,
                    "the driver requires this parameter",
                    "remove `default`",
                );
            }
        }
    }

    /// Applies the `required` list of `map`.
    pub fn required(&mut self, map: &Node, shape: &mut Shape, flow: Flow) {
        // The fields of a bare `type: object` are the driver's to declare.
        let is_bare = self.declares() && matches!(shape.kind, Kind::Json { .. });
        for (node, name) in self.names(map, "required") {
            // A result is only described, and perhaps only in part.
            if is_bare || (flow == Flow::Output && field_names(shape).all(|known| known != name)) {
                self.warn(node, "no `properties` declare this field", "declare them");
            } else if let Some(field) = self.field(node, &name, shape) {
                let written = map.get("params").or(map.get("properties"));
                require(field, written.and_then(|fields| fields.get(&name)));
            }
        }
    }

    pub fn unit(&mut self, node: &Node, shape: &mut Shape) {
        let Some(unit) = self.text(node) else { return };
        match &shape.unit {
            Some(known) if ucum(known) != ucum(&unit) => {
                let cause = format!("the unit is `{known}`, not `{unit}`");
                self.error(
                    node,
                    cause,
                    format!("write `{known}`, and convert any limits to it"),
                );
            }
            None if self.layer == Layer::Overlay && !self.declares() => {
                self.error(node, "this value has no unit", "remove `unit`");
            }
            _ => shape.unit = Some(unit),
        }
    }

    /// Whether the type agrees with the shape. Undeclared content takes the type.
    fn has_type(&mut self, map: &Node, shape: &mut Shape, tightens: bool) -> bool {
        if map.entry("type").is_none() {
            if tightens && map.get("items").is_some() && matches!(shape.kind, Kind::Json { .. }) {
                shape.kind = Vec::<Option<Json>>::shape().kind;
            }
            return true;
        }
        let Some((node, new)) = self.choice(map, "type", &TYPES) else {
            return false;
        };
        let new = new();
        let (given, known) = (new.type_name(), shape.type_name());
        match shape.kind {
            Kind::Json { .. } if tightens && given != known => shape.kind = new.kind,
            Kind::Json { .. } => {}
            _ if given == known => {}
            _ => {
                let cause = format!("the driver's type is {known}, not {given}");
                self.error(node, cause, format!("write `type: {known}`"));
                return false;
            }
        }
        true
    }

    fn members(&mut self, map: &Node, shape: &mut Shape, flow: Flow, tightens: bool) {
        if !tightens && matches!(shape.kind, Kind::Json { .. }) {
            return;
        }
        match (map.get("items"), &mut shape.kind) {
            (Some(node), Kind::Array { items, .. }) => {
                if matches!(items.kind, Kind::Json { .. }) && node.get("type").is_some() {
                    items.nullable &= !self.declares();
                }
                self.shape_or_prose(node, items, flow);
            }
            (Some(node), _) => self.error(node, "only an array has `items`", "remove it"),
            (None, _) => {}
        }
        if let Some(properties) = self.map_at(map, "properties") {
            self.fields(properties, shape, flow);
        }
        // `required: true` is about this field itself, so its owner reads it.
        if tightens
            && !map
                .get("required")
                .is_some_and(|it| matches!(it.data, Data::Bool(_)))
        {
            self.required(map, shape, flow);
        }
    }

    fn field<'s>(
        &mut self,
        node: &Node,
        name: &str,
        shape: &'s mut Shape,
    ) -> Option<&'s mut Field> {
        let index = field_names(shape).position(|known| known == name);
        if index.is_none() {
            let owner = if self.declares() {
                "the descriptor"
            } else {
                "the driver"
            };
            let fix = did_you_mean(name, field_names(shape));
            self.error(
                node,
                format!("{owner} declares no field `{name}` here"),
                fix,
            );
        }
        let Kind::Object(fields) = &mut shape.kind else {
            return None;
        };
        fields.get_mut(index?)
    }

    fn resolution(&mut self, node: &Node, shape: &mut Shape) {
        let Some(step) = self.number(node).and_then(|step| step.as_f64()) else {
            return;
        };
        if self.declares() && matches!(shape.kind, Kind::Json { .. } | Kind::Union(_)) {
            return;
        }
        let before = shape.resolution.replace(step);
        let is_multiple = |finest: f64| {
            let steps = step / finest;
            steps.round() >= 1.0 && (steps - steps.round()).abs() < 1e-9 * steps
        };
        if let Some(finest) = before.filter(|finest| !is_multiple(*finest)) {
            let cause = format!("the driver's resolution is {finest}");
            self.error(node, cause, "use that, or a whole multiple of it");
            shape.resolution = before;
        } else if !self.is_sound(node, shape) {
            shape.resolution = before;
        }
    }

    fn default(&mut self, node: &Node, shape: &mut Shape) {
        let before = shape.default.replace(value_for(node, shape));
        if let Some(problem) = shape.problems().pop() {
            self.error(
                node,
                problem,
                "give a default that its type and limits allow",
            );
            shape.default = before;
        }
    }
}

/// The driver's default would fill a required field in, so it goes unless the package repeats it.
fn require(field: &mut Field, written: Option<&Node>) {
    field.required = true;
    if written.is_none_or(|shape| shape.get("default").is_none()) {
        field.shape.default = None;
    }
}

/// Makes `shape` an object of these optional fields, each of undeclared content.
pub(super) fn declare_fields(shape: &mut Shape, names: impl Iterator<Item = String>) {
    let optional = |name| Field {
        name,
        shape: Json::shape(),
        required: false,
    };
    shape.kind = Kind::Object(names.map(optional).collect());
}

pub(super) fn field_names(shape: &Shape) -> impl Iterator<Item = &str> {
    shape.fields().iter().map(|field| field.name.as_str())
}

/// `node` as a value of `shape`. Among strings, a bare `off` or `1` is the word.
pub(super) fn value_for(node: &Node, shape: &Shape) -> Value {
    match (&shape.kind, node.text()) {
        (Kind::String { .. }, Some(word)) => word.into(),
        _ => node.to_json(),
    }
}

fn ucum(unit: &str) -> &str {
    let same = SAME_UNITS
        .iter()
        .find(|spellings| spellings.contains(&unit));
    same.map_or(unit, |spellings| spellings[0])
}
