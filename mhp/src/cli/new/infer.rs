//! Chooses a type for what a descriptor declares only in prose, limits or examples.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::codec::yaml::Node;
use crate::shape::{Field, Json, Kind, Schema, Shape};

/// Makes an action's parameters concrete.
pub(super) fn params(shape: &mut Shape, entry: Option<&Node>) {
    let at = |key| entry.and_then(|entry| entry.get(key));
    let examples = at("examples").map(Node::to_json).unwrap_or_default();
    let examples: Vec<_> = examples.as_array().into_iter().flatten().collect();
    let limits = at("limits").map(Node::entries).unwrap_or_default();
    fields(shape, at("params"), &examples);
    for (path, limits) in limits {
        let path = path.replace("[]", "").replace("[*]", "");
        let steps: Vec<_> = path.split('.').collect();
        if steps.len() > 1 {
            declare_path(shape, &steps, limits, &examples);
        }
    }
}

/// Makes a shape concrete. `written` is its entry, and `examples` are values of it.
pub(super) fn value(shape: &mut Shape, written: Option<&Node>, examples: &[&Value]) {
    let prose = written
        .and_then(Node::text)
        .map(|prose| prose.to_lowercase());
    let first_word = prose
        .as_deref()
        .and_then(|prose| prose.split(|c: char| !c.is_alphabetic()).next());
    let sample = examples.iter().find(|example| !example.is_null());
    let is_list =
        matches!(first_word, Some("list" | "array")) || sample.is_some_and(|it| it.is_array());
    if prose.is_some() {
        shape.nullable = examples.iter().any(|example| example.is_null());
    }
    if let Kind::Union(forms) = &shape.kind {
        // Limits on prose allow one value, or a list of them.
        let form = forms[usize::from(is_list)].clone();
        (shape.kind, shape.limits) = (form.kind, form.limits);
    }
    let is_whole = |number: &serde_json::Number| !number.is_f64();
    let limits = &shape.limits;
    let has_whole_limits = limits.min.iter().chain(&limits.max).all(is_whole);
    let is_typed = written.is_some_and(|entry| entry.get("type").is_some());
    shape.kind = match (&shape.kind, first_word, sample) {
        (Kind::Json { .. } | Kind::Number { .. }, Some("integer" | "int"), _)
            if has_whole_limits =>
        {
            i64::shape().kind
        }
        (Kind::Json { .. }, ..) if is_list && !is_typed => Vec::<Json>::shape().kind,
        (Kind::Json { .. }, Some("number" | "float"), _)
        | (Kind::Json { .. }, _, Some(Value::Number(_))) => f64::shape().kind,
        (Kind::Json { .. }, Some("boolean" | "bool"), _)
        | (Kind::Json { .. }, _, Some(Value::Bool(_))) => bool::shape().kind,
        (Kind::Json { .. }, Some("string" | "text"), _)
        | (Kind::Json { .. }, _, Some(Value::String(_))) => String::shape().kind,
        (kind, ..) => kind.clone(),
    };
    let at = |key| written.and_then(|entry| entry.get(key));
    if let Kind::Array { items, .. } = &mut shape.kind {
        items.nullable &= at("items").is_some();
        value(items, at("items"), &elements(examples));
    }
    fields(shape, at("properties"), examples);
}

fn fields(shape: &mut Shape, written: Option<&Node>, examples: &[&Value]) {
    if let Kind::Object(fields) = &mut shape.kind {
        for Field { name, shape, .. } in fields {
            let written = written.and_then(|fields| fields.get(name));
            value(shape, written, &members(examples, name));
        }
    }
}

/// A limit on `steps.temp` binds only if the driver declares that field, so undeclared content on
/// its path becomes an object, with the fields that the examples show.
fn declare_path(shape: &mut Shape, steps: &[&str], limits: &Node, examples: &[&Value]) {
    let (shape, examples) = (shape.element_mut(), elements(examples));
    let Some((step, rest)) = steps.split_first() else {
        if matches!(shape.kind, Kind::Json { .. }) {
            let choices = limits.get("enum").map(Node::to_json).unwrap_or_default();
            *shape = if choices[0].is_string() {
                String::shape()
            } else {
                f64::shape()
            };
        }
        return;
    };
    let optional = |name: &str| Field {
        required: false,
        ..Field::new(name, Json::shape())
    };
    if matches!(shape.kind, Kind::Json { .. }) {
        let objects = examples.iter().filter_map(|example| example.as_object());
        let names: BTreeSet<_> = objects.flat_map(|object| object.keys()).collect();
        shape.kind = Kind::Object(names.into_iter().map(|name| optional(name)).collect());
        fields(shape, None, &examples);
    }
    if let Kind::Object(fields) = &mut shape.kind {
        let field = match fields.iter().position(|field| field.name == *step) {
            Some(at) => &mut fields[at],
            None => fields.push_mut(optional(step)),
        };
        declare_path(&mut field.shape, rest, limits, &members(&examples, step));
    }
}

fn members<'a>(examples: &[&'a Value], name: &str) -> Vec<&'a Value> {
    examples
        .iter()
        .filter_map(|example| example.get(name))
        .collect()
}

fn elements<'a>(examples: &[&'a Value]) -> Vec<&'a Value> {
    let each = |example: &&'a Value| match example {
        Value::Array(items) => items.as_slice(),
        single => std::slice::from_ref(*single),
    };
    examples.iter().flat_map(each).collect()
}
