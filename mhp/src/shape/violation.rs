//! Why a value was refused, in words and as data.

use std::fmt::Display;

use serde_json::{Number, Value};

use super::number::compare;
use super::{Field, Kind, Layer, Shape, variant};
use crate::codec::did_you_mean;
use crate::codec::json::excerpt;

/// Where and how a value departs from its [`Shape`].
///
/// It converts to an [`Error`](crate::Error): `LimitViolation` for a broken limit, and otherwise `InvalidValue`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{}{}", .0.path, if .0.path.is_empty() { "" } else { ": " }, .0.message)]
pub struct Violation(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    breach: Breach,
    path: String,
    message: String,
    data: Vec<(&'static str, Value)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Breach {
    Form,
    Limit,
}

impl Violation {
    pub(crate) fn breaks_limit(&self) -> bool {
        self.0.breach == Breach::Limit
    }

    pub(crate) fn into_data(self) -> Vec<(&'static str, Value)> {
        self.0.data
    }

    /// The offending place, such as `run.steps[2].temp`.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// Whether any value would have been refused, for want of an overlay.
    pub(crate) fn awaits_operator(&self) -> bool {
        self.0
            .data
            .iter()
            .any(|(key, _)| *key == "operator_required")
    }

    pub(super) fn at(self, index: usize) -> Self {
        self.prefixed(format_args!("[{index}]"))
    }

    pub(super) fn in_field(self, name: &str) -> Self {
        self.prefixed(format_args!(".{name}"))
    }

    pub(super) fn within(mut self, name: &str) -> Self {
        if name.is_empty() && self.0.path.starts_with('.') {
            self.0.path.remove(0);
        }
        self.prefixed(name)
    }

    #[cold]
    pub(super) fn wrong_type(shape: &Shape, value: &Value) -> Self {
        let expected = match shape.kind {
            Kind::Null => "no value",
            Kind::Boolean => "true or false",
            Kind::Integer { .. } => "an integer",
            Kind::Number { .. } => "a number",
            Kind::String { .. } => "a string",
            Kind::Array { .. } => "an array",
            Kind::Object(_) | Kind::Union(_) => "an object",
            Kind::Json { .. } => "a value",
        };
        let message = format!("expected {expected}, got {}", describe(value));
        Self::invalid(shape.type_name(), message)
    }

    #[cold]
    pub(super) fn no_variant(shape: &Shape, variants: &[Shape], value: &Value) -> Self {
        let outlines: Vec<String> = variants.iter().map(variant::outline).collect();
        let (expected, given) = (outlines.join(", "), describe(value));
        let message = format!("expected one of {expected}; got {given}");
        Self::invalid(shape.type_name(), message)
    }

    #[cold]
    pub(super) fn control_character(shape: &Shape) -> Self {
        let message = "text may not hold a control character, such as a newline; remove it";
        Self::invalid(shape.type_name(), message.to_owned())
    }

    #[cold]
    pub(super) fn wrong_length(shape: &Shape, len: usize, min_len: usize, max_len: usize) -> Self {
        let expected = if min_len == max_len {
            format!("exactly {min_len}")
        } else if len < min_len {
            format!("at least {min_len}")
        } else {
            format!("at most {max_len}")
        };
        let message = format!("expected a length of {expected}, got {len}");
        Self::invalid(shape.type_name(), message)
            .with("min_len", min_len)
            .with("max_len", max_len)
    }

    #[cold]
    pub(super) fn too_large(bytes: usize, max_bytes: usize) -> Self {
        let message = format!("expected at most {max_bytes} bytes of JSON, got {bytes}");
        Self::invalid("object", message).with("max_bytes", max_bytes)
    }

    #[cold]
    pub(super) fn unknown_field(key: &str, fields: &[Field]) -> Self {
        let hint = did_you_mean(key, fields.iter().map(|field| field.name.as_str()));
        Self::invalid("object", format!("unknown field; {hint}")).in_field(&excerpt(key))
    }

    #[cold]
    pub(super) fn missing_field(field: &Field) -> Self {
        let type_name = field.shape.type_name();
        let message = format!("this required {type_name} is missing");
        Self::invalid(type_name, message).in_field(&field.name)
    }

    #[cold]
    pub(super) fn operator_required(shape: &Shape) -> Self {
        let message = "no safe limit is known, so the operator's overlay must set one first";
        Self::limit(shape, message.to_owned())
            .with("min", shape.limits.min.clone())
            .with("max", shape.limits.max.clone())
            .with("operator_required", true)
    }

    #[cold]
    pub(super) fn not_allowed(shape: &Shape, value: &Value, allowed: &[Value]) -> Self {
        let (given, choices) = (describe(value), variant::list(allowed));
        Self::limit(shape, format!("{given} is not one of {choices}")).with("enum", allowed)
    }

    #[cold]
    pub(super) fn out_of_range(shape: &Shape, number: &Number) -> Self {
        let (min, max) = shape.range();
        let breach = match (&min, &max) {
            (Some(min), _) if compare(number, min).is_lt() => format!("below min {min}"),
            (_, Some(max)) => format!("above max {max}"),
            _ => "out of range".to_owned(),
        };
        let unit = shape.unit.as_deref().unwrap_or_default();
        let message = format!("{number} is {breach} {unit}").trim_end().to_owned();
        // Like Python, give null for an end that nobody declared, unless that is the broken one.
        let shown = |end: Option<Number>, declared: &Option<Number>, side| {
            end.filter(|end| declared.is_some() || compare(number, end) == side)
        };
        Self::limit(shape, message)
            .with(
                "min",
                shown(min, &shape.limits.min, std::cmp::Ordering::Less),
            )
            .with(
                "max",
                shown(max, &shape.limits.max, std::cmp::Ordering::Greater),
            )
    }

    fn invalid(type_name: &str, message: String) -> Self {
        Self::new(Breach::Form, message).with("type", type_name)
    }

    fn limit(shape: &Shape, mut message: String) -> Self {
        if shape.limits.set_by == Layer::Overlay {
            message.push_str(", as set by the operator's overlay");
        }
        if let Some(source) = &shape.limits.source {
            message.push_str(&format!(" (source: {source})"));
        }
        Self::new(Breach::Limit, message)
    }

    fn new(breach: Breach, message: String) -> Self {
        Self(Box::new(Details {
            breach,
            path: String::new(),
            message,
            data: Vec::new(),
        }))
    }

    fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.0.data.push((key, value.into()));
        self
    }

    fn prefixed(mut self, prefix: impl Display) -> Self {
        self.0.path = format!("{prefix}{}", self.0.path);
        self
    }
}

fn describe(value: &Value) -> String {
    excerpt(&value.to_string())
}
