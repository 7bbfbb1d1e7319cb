//! Exports a shape as JSON Schema.

use serde_json::{Value, json};

use super::{Kind, Shape};
use crate::codec::json::object;

impl Shape {
    /// This shape as JSON Schema 2020-12.
    ///
    /// What that has no keyword for goes under `x-unit`, `x-resolution`, `x-max-bytes`, `x-source`
    /// and `x-operator-required`. A resolution is not `multipleOf`, since it refuses nothing.
    pub fn json_schema(&self) -> Value {
        let mut schema = self.structure();
        let (min, max) = self.range();
        let allowed = self.limits.allowed.clone().map(|mut allowed| {
            allowed.extend(self.nullable.then_some(Value::Null));
            allowed
        });
        let operator_required = self.limits.operator_required.then_some(true);
        let keywords = [
            ("minimum", min.map(Value::from)),
            ("maximum", max.map(Value::from)),
            ("enum", allowed.map(Value::from)),
            ("default", self.default.clone()),
            ("description", self.notes.clone().map(Value::from)),
            ("x-unit", self.unit.clone().map(Value::from)),
            ("x-resolution", self.resolution.map(Value::from)),
            ("x-source", self.limits.source.clone().map(Value::from)),
            ("x-operator-required", operator_required.map(Value::from)),
        ];
        for (keyword, value) in keywords {
            if let Some(value) = value {
                schema[keyword] = value;
            }
        }
        schema
    }

    /// The keywords that come from the kind.
    fn structure(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Null => return json!({"type": "null"}),
            Kind::Json { max_bytes } if self.nullable => return json!({"x-max-bytes": max_bytes}),
            Kind::Json { max_bytes } => {
                return json!({"not": {"type": "null"}, "x-max-bytes": max_bytes});
            }
            Kind::Union(variants) => {
                let null = self.nullable.then(|| json!({"type": "null"}));
                let variants: Value = variants.iter().map(Self::json_schema).chain(null).collect();
                return json!({"anyOf": variants});
            }
            Kind::String { min_len, max_len } if self.limits.allowed.is_none() => {
                json!({"minLength": min_len, "maxLength": max_len})
            }
            Kind::Array {
                items,
                min_len,
                max_len,
            } => json!({"items": items.json_schema(), "minItems": min_len, "maxItems": max_len}),
            Kind::Object(fields) => {
                let properties = object(
                    fields
                        .iter()
                        .map(|field| (&field.name, field.shape.json_schema())),
                );
                let required = fields.iter().filter(|field| field.required);
                let required: Value = required.map(|field| field.name.as_str()).collect();
                json!({"properties": properties, "required": required, "additionalProperties": false})
            }
            _ => json!({}),
        };
        schema["type"] = if self.nullable {
            json!([self.type_name(), "null"])
        } else {
            self.type_name().into()
        };
        schema
    }
}
