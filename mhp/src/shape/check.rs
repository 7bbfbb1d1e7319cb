//! Compares a value with its shape, changing neither.

use serde_json::{Map, Number, Value};

use super::number::{compare, float, is_among};
use super::{Field, Kind, Shape, Violation, variant};
use crate::codec::json;

/// Which rules one walk over a value applies.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    input: bool,
    limits: bool,
}

impl Pass {
    pub(super) const INPUT: Self = Self {
        input: true,
        limits: true,
    };
    const OUTPUT: Self = Self {
        input: false,
        limits: true,
    };
}

impl Shape {
    /// Gates an output by its types and limits. Nothing is filled in or rounded, and text may hold
    /// newlines and other control characters. `name` starts the path of a [`Violation`].
    pub fn check(&self, name: &str, value: &Value) -> Result<(), Violation> {
        self.judge(name, value, Pass::OUTPUT)
    }

    #[inline]
    pub(super) fn judge(&self, name: &str, value: &Value, pass: Pass) -> Result<(), Violation> {
        self.walk(value, pass).map_err(|first| {
            // Types come before limits. Only a refused value pays for the second walk.
            let limits = false;
            let wrong_type = self.walk(value, Pass { limits, ..pass }).err();
            wrong_type.unwrap_or(first).within(name)
        })
    }

    fn walk(&self, value: &Value, pass: Pass) -> Result<(), Violation> {
        match (&self.kind, value) {
            (Kind::Null, Value::Null) => return Ok(()),
            (_, Value::Null) if self.nullable => return Ok(()),
            (Kind::Union(variants), _) => variant::select(variants, value)
                .ok_or_else(|| Violation::no_variant(self, variants, value))?
                .walk(value, pass)?,
            _ if !self.kind.has_type_of(value) => return Err(Violation::wrong_type(self, value)),
            (Kind::String { min_len, max_len }, Value::String(text)) => {
                self.check_length(text.chars().count(), *min_len, *max_len)?;
                if pass.input && has_control(text) {
                    return Err(Violation::control_character(self));
                }
            }
            (
                Kind::Array {
                    items,
                    min_len,
                    max_len,
                },
                Value::Array(given),
            ) => {
                self.check_length(given.len(), *min_len, *max_len)?;
                for (index, item) in given.iter().enumerate() {
                    items.walk(item, pass).map_err(|inner| inner.at(index))?;
                }
            }
            (Kind::Object(fields), Value::Object(members)) => walk_members(fields, members, pass)?,
            (Kind::Json { max_bytes }, _) => {
                let bytes = json::size(value);
                if bytes > *max_bytes {
                    return Err(Violation::too_large(bytes, *max_bytes));
                }
                if pass.input && holds_control(value) {
                    return Err(Violation::control_character(self));
                }
            }
            _ => {}
        }
        if pass.limits {
            self.check_limits(value, pass)?;
        }
        Ok(())
    }

    fn check_length(&self, len: usize, min_len: usize, max_len: usize) -> Result<(), Violation> {
        if len < min_len || len > max_len {
            return Err(Violation::wrong_length(self, len, min_len, max_len));
        }
        Ok(())
    }

    #[inline]
    fn check_limits(&self, value: &Value, pass: Pass) -> Result<(), Violation> {
        if pass.input && self.limits.operator_required {
            return Err(Violation::operator_required(self));
        }
        if let Some(allowed) = &self.limits.allowed
            && !is_among(value, allowed)
        {
            return Err(Violation::not_allowed(self, value, allowed));
        }
        match value {
            Value::Number(number) if !self.is_in_range(number) => {
                Err(Violation::out_of_range(self, number))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn is_in_range(&self, number: &Number) -> bool {
        let fits_type = match self.kind {
            Kind::Integer { least, most } => number
                .as_i128()
                .is_some_and(|whole| (least.into()..=most.into()).contains(&whole)),
            Kind::Number { largest } => float(number).abs() <= largest,
            _ => true,
        };
        let (min, max) = (self.limits.min.as_ref(), self.limits.max.as_ref());
        fits_type
            && min.is_none_or(|min| compare(number, min).is_ge())
            && max.is_none_or(|max| compare(number, max).is_le())
    }
}

impl Kind {
    /// Whether `value` has this JSON type, whatever it holds.
    #[inline]
    pub(super) fn has_type_of(&self, value: &Value) -> bool {
        match self {
            Self::Null => value.is_null(),
            Self::Boolean => value.is_boolean(),
            Self::Integer { .. } => value.is_i64() || value.is_u64(),
            Self::Number { .. } => value.is_number(),
            Self::String { .. } => value.is_string(),
            Self::Array { .. } => value.is_array(),
            Self::Object(_) => value.is_object(),
            Self::Union(variants) => variant::select(variants, value).is_some(),
            Self::Json { .. } => !value.is_null(),
        }
    }
}

fn walk_members(
    fields: &[Field],
    members: &Map<String, Value>,
    pass: Pass,
) -> Result<(), Violation> {
    for (key, member) in members {
        let Some(field) = fields.iter().find(|field| field.name == *key) else {
            return Err(Violation::unknown_field(key, fields));
        };
        let checked = field.shape.walk(member, pass);
        checked.map_err(|inner| inner.in_field(key))?;
    }
    if members.len() == fields.len() {
        return Ok(());
    }
    fields
        .iter()
        .find(|field| field.required && !members.contains_key(&field.name))
        .map_or(Ok(()), |field| Err(Violation::missing_field(field)))
}

/// A control character could end one instrument command and start another.
fn has_control(text: &str) -> bool {
    text.contains(char::is_control)
}

fn holds_control(value: &Value) -> bool {
    match value {
        Value::String(text) => has_control(text),
        Value::Array(items) => items.iter().any(holds_control),
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| has_control(key) || holds_control(member)),
        _ => false,
    }
}
