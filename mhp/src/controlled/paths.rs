//! Dotted paths into values and shapes.

use serde_json::Value;

use crate::shape::{Field, Kind, Shape};

pub(super) fn value_at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

/// In a union, the first variant that has the path gives its shape.
pub(super) fn shape_at<'a>(shape: &'a Shape, path: &str) -> Option<&'a Shape> {
    if let Kind::Union(variants) = &shape.kind {
        return variants.iter().find_map(|variant| shape_at(variant, path));
    }
    match path.split_once('.') {
        Some((name, rest)) => shape_at(&field(shape, name)?.shape, rest),
        None => Some(&field(shape, path)?.shape),
    }
}

pub(super) fn fields(shape: &Shape) -> &[Field] {
    match &shape.kind {
        Kind::Object(fields) => fields,
        _ => &[],
    }
}

pub(super) fn field<'a>(shape: &'a Shape, name: &str) -> Option<&'a Field> {
    fields(shape).iter().find(|field| field.name == name)
}

pub(super) fn field_mut<'a>(shape: &'a mut Shape, name: &str) -> Option<&'a mut Field> {
    match &mut shape.kind {
        Kind::Object(fields) => fields.iter_mut().find(|field| field.name == name),
        _ => None,
    }
}
