//! Tells the variants of a union apart.

use serde_json::Value;

use super::{Kind, Shape};

/// The variant that `value` claims to be. Its contents are not yet checked.
pub(super) fn select<'a>(variants: &'a [Shape], value: &Value) -> Option<&'a Shape> {
    variants.iter().find(|variant| {
        variant.kind.has_type_of(value)
            && tag(variant).is_none_or(|(key, only)| {
                let given = value.get(key);
                given.is_some() && (only.is_none() || given == only)
            })
    })
}

/// How a variant looks, as far as [`select`] reads it.
pub(super) fn outline(variant: &Shape) -> String {
    match (tag(variant), &variant.limits.allowed) {
        (Some((key, Some(only))), _) => format!("{{{key:?}: {only}, ...}}"),
        (Some((key, None)), _) => format!("{{{key:?}: ...}}"),
        (None, Some(allowed)) => list(allowed),
        (None, None) => variant.type_name().to_owned(),
    }
}

/// Whether [`select`] would take the values of `later` for `earlier`.
pub(super) fn hides(earlier: &Shape, later: &Shape) -> bool {
    match (&earlier.kind, &later.kind, tag(earlier), tag(later)) {
        (Kind::Json { .. }, ..) | (Kind::Number { .. }, Kind::Integer { .. }, ..) => true,
        (.., Some((key, only)), Some((later_key, later_only))) => {
            key == later_key && (only.is_none() || only == later_only)
        }
        (.., Some(_), None) => false,
        (earlier, later, None, _) => {
            std::mem::discriminant(earlier) == std::mem::discriminant(later)
        }
    }
}

pub(super) fn list(values: &[Value]) -> String {
    let values: Vec<String> = values.iter().map(Value::to_string).collect();
    values.join(", ")
}

/// An object's first field, and its value if it allows only one.
fn tag(variant: &Shape) -> Option<(&str, Option<&Value>)> {
    let Kind::Object(fields) = &variant.kind else {
        return None;
    };
    let Shape {
        kind,
        limits,
        nullable,
        ..
    } = &fields.first()?.shape;
    let only = match (kind, limits.allowed.as_deref(), nullable) {
        (Kind::String { .. }, Some([only]), false) => Some(only),
        _ => None,
    };
    Some((&fields[0].name, only))
}
