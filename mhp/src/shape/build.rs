//! Chainable builders. None fails: [`Shape::problems`] reports what one could not do.

use std::cmp::Ordering;

use serde::Serialize;
use serde_json::{Number, Value};

use super::number::{compare, is_among};
use super::{Kind, Shape};
use crate::codec::json;

/// An integer, a float or a [`Number`]: what a limit may be.
#[diagnostic::on_unimplemented(message = "a limit is a number, and `{Self}` is not one")]
pub trait Numeric: Serialize {}

macro_rules! numeric {
    ($($type:ty)*) => {$(impl Numeric for $type {})*};
}

numeric!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64 Number);

/// Units and limits on an array apply to its elements. Once set, `min`, `max` and `one_of` only
/// tighten.
impl Shape {
    /// Names the unit of a number.
    #[must_use]
    pub fn unit(mut self, unit: impl Into<String>) -> Self {
        self.element_mut().unit = Some(unit.into());
        self
    }

    /// Refuses numbers below `min`.
    #[must_use]
    pub fn min(self, min: impl Numeric) -> Self {
        self.limit("min", &min, Ordering::Less)
    }

    /// Refuses numbers above `max`.
    #[must_use]
    pub fn max(self, max: impl Numeric) -> Self {
        self.limit("max", &max, Ordering::Greater)
    }

    /// Refuses every value but these.
    #[must_use]
    pub fn one_of(mut self, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        let values: Vec<Value> = values.into_iter().map(Into::into).collect();
        let allowed = &mut self.element_mut().limits.allowed;
        if let Some(before) = allowed
            && let Some(extra) = values.iter().find(|value| !is_among(value, before))
        {
            let misuse = format!("`one_of` adds {extra}, which its type refuses; remove it");
            return self.misused(misuse);
        }
        *allowed = Some(values);
        self
    }

    /// Rounds inputs to the nearest multiple of `step`, halves away from zero.
    #[must_use]
    pub fn resolution(mut self, step: impl Numeric) -> Self {
        let Some(step) = json::to_value(&step).ok().and_then(|step| step.as_f64()) else {
            return self.misused("`resolution` must be a finite number");
        };
        self.element_mut().resolution = Some(step);
        self
    }

    /// Sets the fewest characters of a string, or elements of an array.
    #[must_use]
    pub fn min_len(self, len: usize) -> Self {
        self.length("min_len", |(_, max)| (len, max))
    }

    /// Sets the most characters of a string, or elements of an array.
    #[must_use]
    pub fn max_len(self, len: usize) -> Self {
        self.length("max_len", |(min, _)| (min, len))
    }

    /// Sets the most bytes of a [`Json`](crate::Json).
    #[must_use]
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        let Kind::Json { max_bytes } = &mut self.element_mut().kind else {
            return self.misused("`max_bytes` needs `mhp::Json`; use `max_len`, or remove it");
        };
        *max_bytes = bytes;
        self
    }

    /// Says where the limits come from, such as a manual's page. Refusals repeat it.
    #[must_use]
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.element_mut().limits.source = Some(source.into());
        self
    }

    /// Refuses every input until the operator's overlay sets limits.
    #[must_use]
    pub fn operator_required(mut self) -> Self {
        self.element_mut().limits.operator_required = true;
        self
    }

    /// Sets the value of a field that is left out.
    #[must_use]
    pub fn default_value(mut self, value: impl Serialize) -> Self {
        match json::to_value(&value) {
            Ok(value) => self.default = Some(value),
            Err(error) => return self.misused(format!("the default cannot be used: {error}")),
        }
        self
    }

    /// Sets the prose for whoever supplies or reads the value.
    #[must_use]
    pub fn notes(mut self, notes: impl Into<String>) -> Self {
        self.notes = Some(notes.into());
        self
    }

    pub(super) fn misused(mut self, misuse: impl Into<String>) -> Self {
        self.misuses.push(misuse.into());
        self
    }

    /// Sets the limit that refuses numbers on its `outside`.
    fn limit(mut self, key: &str, limit: &impl Numeric, outside: Ordering) -> Self {
        let Ok(Value::Number(limit)) = json::to_value(limit) else {
            return self.misused(format!("`{key}` must be a finite number"));
        };
        let limits = &mut self.element_mut().limits;
        let slot = match outside {
            Ordering::Less => &mut limits.min,
            _ => &mut limits.max,
        };
        if let Some(before) = slot
            && compare(&limit, before) == outside
        {
            let misuse = format!("`{key}` {limit} is looser than its type's {before}; tighten it");
            return self.misused(misuse);
        }
        *slot = Some(limit);
        self
    }

    fn length(mut self, key: &str, change: impl Fn((usize, usize)) -> (usize, usize)) -> Self {
        let is_array = matches!(self.kind, Kind::Array { .. });
        let (Kind::String { min_len, max_len }
        | Kind::Array {
            min_len, max_len, ..
        }) = &mut self.kind
        else {
            return self.misused(format!("`{key}` needs a string or an array; remove it"));
        };
        let before = (*min_len, *max_len);
        if is_array && min_len == max_len && change(before) != before {
            return self.misused(format!("`{key}` cannot change a fixed length; use a `Vec`"));
        }
        (*min_len, *max_len) = change(before);
        self
    }
}
