//! Dotted paths into values and shapes.

use serde_json::Value;

use crate::shape::{Kind, Shape};

pub(super) fn value_at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, key| value.get(key))
}

/// In a union, the first variant that has the path gives its shape.
pub(super) fn shape_at<'a>(shape: &'a Shape, path: &str) -> Option<&'a Shape> {
    if let Kind::Union(variants) = &shape.kind {
        return variants.iter().find_map(|variant| shape_at(variant, path));
    }
    match path.split_once('.') {
        Some((name, rest)) => shape_at(&shape.field(name)?.shape, rest),
        None => Some(&shape.field(path)?.shape),
    }
}
