//! What a planned action returns, so that a typed program can go on.

use serde_json::Value;

use crate::codec::json;
use crate::shape::{Kind, Shape};

/// The most elements or characters that a shape's least length is honoured for.
const LONGEST: usize = 64;
/// About the most bytes of a list, however deeply lists are nested.
const LARGEST: usize = 4096;

/// The plainest value of a shape: zero, false or empty, wherever the limits allow that.
pub(super) fn value(shape: &Shape) -> Value {
    let limits = &shape.limits;
    if let Some(first) = limits.allowed.iter().flatten().next() {
        return first.clone();
    }
    match &shape.kind {
        _ if shape.nullable => Value::Null,
        Kind::Null | Kind::Json { .. } => Value::Null,
        Kind::Boolean => false.into(),
        Kind::Integer { .. } | Kind::Number { .. } => {
            let least = limits.min.as_ref().filter(|min| min.as_f64() > Some(0.0));
            let most = limits.max.as_ref().filter(|max| max.as_f64() < Some(0.0));
            least.or(most).cloned().unwrap_or(0.into()).into()
        }
        Kind::String { min_len, .. } => "0".repeat(LONGEST.min(*min_len)).into(),
        Kind::Array { items, min_len, .. } => match min_len {
            0 => Value::Array(Vec::new()),
            _ => {
                let item = value(items);
                let count = LONGEST
                    .min(*min_len)
                    .min(1 + LARGEST / json::size(&item).max(1));
                vec![item; count].into()
            }
        },
        Kind::Object(fields) => (fields.iter().filter(|field| field.required))
            .map(|field| (field.name.clone(), value(&field.shape)))
            .collect(),
        Kind::Union(variants) => variants.first().map_or(Value::Null, value),
    }
}
