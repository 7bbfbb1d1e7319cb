//! Turns an input into the value that a driver receives.

use serde_json::Value;

use super::check::Pass;
use super::{Kind, Shape, Violation, number, variant};

impl Shape {
    /// Gates an input: fills in defaults, rounds to each resolution, then checks types and limits.
    ///
    /// Nothing is clamped. A wrong type anywhere is reported ahead of a broken limit. The shape of
    /// `()` also takes `{}`, and resolves it to null. `name` starts the path of a [`Violation`].
    ///
    /// Only filling in a default allocates. After a refusal, `value` may be partly resolved.
    pub fn resolve(&self, name: &str, value: &mut Value) -> Result<(), Violation> {
        if matches!(self.kind, Kind::Null) && value.as_object().is_some_and(|map| map.is_empty()) {
            *value = Value::Null;
        }
        self.complete(value);
        self.judge(name, value, Pass::INPUT)
    }

    /// Fills and rounds whatever has the right type, and leaves the rest to be refused.
    fn complete(&self, value: &mut Value) {
        match (&self.kind, value) {
            (Kind::Integer { .. }, Value::Number(given)) if given.is_f64() => {}
            (Kind::Integer { .. } | Kind::Number { .. }, Value::Number(given)) => {
                if let Some(rounded) = self.resolution.and_then(|step| number::round(given, step)) {
                    *given = rounded;
                }
            }
            (Kind::Array { items, max_len, .. }, Value::Array(given)) => {
                for item in given.iter_mut().take(*max_len) {
                    items.complete(item);
                }
            }
            (Kind::Object(fields), Value::Object(members)) => {
                for field in fields.iter().filter(|field| field.shape.may_complete()) {
                    if let Some(member) = members.get_mut(&field.name) {
                        field.shape.complete(member);
                    } else if let Some(mut default) = field.shape.default.clone()
                        && !field.shape.default_is_implied
                    {
                        field.shape.complete(&mut default);
                        members.insert(field.name.clone(), default);
                    }
                }
            }
            (Kind::Union(variants), value) => {
                if let Some(variant) = variant::select(variants, value) {
                    variant.complete(value);
                }
            }
            _ => {}
        }
    }

    /// False for most fields, which saves looking them up.
    fn may_complete(&self) -> bool {
        self.default.is_some()
            || self.resolution.is_some()
            || matches!(
                self.kind,
                Kind::Array { .. } | Kind::Object(_) | Kind::Union(_)
            )
    }
}
