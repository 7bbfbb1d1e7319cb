//! Inputs that a shape should take, and inputs that it should refuse.

use serde_json::{Number, Value, json};

use crate::record::ErrorKind;
use crate::shape::{DEFAULT_MAX_LEN, Kind, Shape, is_among};

/// The most of a value's choices that are tried.
const MOST_CHOICES: usize = 64;

/// An example with one thing changed.
pub(super) struct Variation {
    /// The field that was changed, as `.program.step`. Empty for the whole value.
    path: String,
    change: String,
    pub input: Value,
    pub expected: Expected,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expected {
    Taken,
    Refused(ErrorKind),
    /// There is nothing to try, and `change` says why.
    Untried,
}

const PAST: Expected = Expected::Refused(ErrorKind::LimitViolation);
const MALFORMED: Expected = Expected::Refused(ErrorKind::InvalidValue);

impl Variation {
    pub fn label(&self, capability: &str) -> String {
        format!("{capability}{} {}", self.path, self.change)
    }
}

/// An unremarkable value: the default, the first choice, or the middle of the range.
pub(crate) fn typical(shape: &Shape) -> Value {
    let choices = shape.limits.allowed.iter().flatten();
    let fits = |value: &&Value| shape.check("", value).is_ok();
    if let Some(value) = shape.default.iter().chain(choices).find(fits) {
        return value.clone();
    }
    let [min, max] = [&shape.limits.min, &shape.limits.max].map(|it| it.as_ref()?.as_f64());
    let middle = match (min, max) {
        (Some(min), Some(max)) => min.midpoint(max),
        _ => 1f64.max(min.unwrap_or(1.0)).min(max.unwrap_or(f64::MAX)),
    };
    match &shape.kind {
        Kind::Null => Value::Null,
        Kind::Boolean => true.into(),
        Kind::Integer { .. } => (middle as i64).into(),
        Kind::Number { .. } => middle.into(),
        Kind::String { min_len, max_len } => "a".repeat(*min_len.max(&1).min(max_len)).into(),
        Kind::Array {
            items,
            min_len,
            max_len,
        } => vec![typical(items); *min_len.max(&1).min(max_len)].into(),
        Kind::Object(fields) => (fields.iter())
            .filter(|field| field.required)
            .map(|field| (field.name.clone(), typical(&field.shape)))
            .collect(),
        Kind::Union(variants) => variants.first().map_or(Value::Null, typical),
        Kind::Json { .. } => json!({}),
    }
}

/// `example` with each of its parts in turn at a bound, past it, or malformed.
pub(super) fn variations(shape: &Shape, example: &Value) -> Vec<Variation> {
    let mut all = Variations(Vec::new());
    if shape.limits.operator_required {
        all.add(
            "waits for an overlay's limits",
            Value::Null,
            Expected::Untried,
        );
        return all.0;
    }
    match &shape.kind {
        Kind::Null => all.add("with a parameter", json!({"surplus": 1}), MALFORMED),
        Kind::Boolean => [false, true]
            .into_iter()
            .for_each(|on| all.taken(on.into())),
        Kind::Integer { .. } | Kind::Number { .. } => all.of_number(shape),
        Kind::String { min_len, max_len } => {
            all.add("with a line break", "a\nb".into(), MALFORMED);
            if shape.limits.allowed.is_none() {
                all.of_length(*min_len, *max_len, |len| "a".repeat(len).into());
            }
        }
        Kind::Array {
            items,
            min_len,
            max_len,
        } => {
            let first = example.get(0).cloned().unwrap_or_else(|| typical(items));
            all.of_length(*min_len, *max_len, |len| vec![first.clone(); len].into());
            all.nest("[0]", variations(items, &first), |item| {
                let rest = example.as_array().into_iter().flatten().skip(1).cloned();
                std::iter::once(item).chain(rest).collect()
            });
        }
        Kind::Object(_) => all.of_object(shape, example),
        Kind::Union(variants) => {
            for variant in variants {
                let inner = variations(variant, &typical(variant));
                all.0.extend(
                    inner
                        .into_iter()
                        .filter(|it| it.expected == Expected::Taken),
                );
            }
        }
        Kind::Json { .. } => all.add("has no declared shape", Value::Null, Expected::Untried),
    }
    all.of_choices(shape);
    all.of_type(shape);
    all.0
}

struct Variations(Vec<Variation>);

impl Variations {
    fn add(&mut self, change: impl Into<String>, input: Value, expected: Expected) {
        self.0.push(Variation {
            path: String::new(),
            change: change.into(),
            input,
            expected,
        });
    }

    fn taken(&mut self, input: Value) {
        self.add(format!("= {input}"), input, Expected::Taken);
    }

    fn nest(&mut self, step: &str, inner: Vec<Variation>, embed: impl Fn(Value) -> Value) {
        self.0.extend(inner.into_iter().map(|variation| Variation {
            path: format!("{step}{}", variation.path),
            input: embed(variation.input),
            ..variation
        }));
    }

    fn of_number(&mut self, shape: &Shape) {
        let limits = &shape.limits;
        if (&limits.min, &limits.max, &limits.allowed) == (&None, &None, &None) {
            self.add("has no limits", Value::Null, Expected::Untried);
        }
        let is_unsigned = matches!(shape.kind, Kind::Integer { least: 0, .. });
        let min = limits.min.clone().or(is_unsigned.then(|| 0.into()));
        for (name, bound, outward) in [("min", &min, -1), ("max", &limits.max, 1)] {
            let Some(bound) = bound else { continue };
            // A bound that is no multiple of the resolution may round to the far side of itself.
            let candidates = [step(shape, bound, 0), step(shape, bound, -outward)];
            let passes = |value: &Value| shape.resolve("", &mut value.clone()).is_ok();
            if let Some(at) = candidates.into_iter().flatten().find(passes) {
                self.add(format!("at its {name} of {at}"), at, Expected::Taken);
            }
            if let Some(past) = step(shape, bound, outward) {
                self.add(format!("past its {name}, at {past}"), past, PAST);
            }
        }
    }

    fn of_length(&mut self, min_len: usize, max_len: usize, of: impl Fn(usize) -> Value) {
        let mut add = |len, expected| self.add(format!("of length {len}"), of(len), expected);
        add(min_len, Expected::Taken);
        if min_len > 0 {
            add(min_len - 1, MALFORMED);
        }
        // The default bound is ours, and promises nothing about the instrument.
        if min_len < max_len && max_len < DEFAULT_MAX_LEN {
            add(max_len, Expected::Taken);
        }
        if max_len <= DEFAULT_MAX_LEN {
            add(max_len + 1, MALFORMED);
        }
    }

    fn of_object(&mut self, shape: &Shape, example: &Value) {
        let Kind::Object(fields) = &shape.kind else {
            return;
        };
        let members = example.as_object().cloned().unwrap_or_default();
        let with = |name: &str, value: Option<Value>| {
            let mut members = members.clone();
            members.remove(name);
            members.extend(value.map(|value| (name.to_owned(), value)));
            Value::Object(members)
        };
        self.add(
            "with an unknown field",
            with("no such field", Some(1.into())),
            MALFORMED,
        );
        for field in fields {
            let name = &field.name;
            if field.required && field.shape.default.is_none() {
                self.add(format!("without `{name}`"), with(name, None), MALFORMED);
            }
            let given = members.get(name).filter(|given| !given.is_null());
            let given = given.cloned().unwrap_or_else(|| typical(&field.shape));
            let inner = variations(&field.shape, &given);
            self.nest(&format!(".{name}"), inner, |value| with(name, Some(value)));
        }
    }

    fn of_choices(&mut self, shape: &Shape) {
        let Some(allowed) = &shape.limits.allowed else {
            return;
        };
        let fitting = allowed.iter().filter(|it| shape.check("", it).is_ok());
        fitting
            .take(MOST_CHOICES)
            .for_each(|choice| self.taken(choice.clone()));
        let neighbours = allowed.iter().filter_map(|choice| match choice {
            Value::Number(number) => step(shape, number, 1),
            Value::String(text) if !text.is_empty() => {
                Some("?".repeat(text.chars().count()).into())
            }
            _ => None,
        });
        if let Some(other) = neighbours.into_iter().find(|it| !is_among(it, allowed)) {
            self.add(format!("= {other}, which is no choice"), other, PAST);
        }
    }

    fn of_type(&mut self, shape: &Shape) {
        let wrong = match shape.kind {
            Kind::Null | Kind::Json { .. } | Kind::Union(_) => return,
            Kind::String { .. } => json!(1),
            Kind::Integer { .. } => json!(1.5),
            _ => json!("1"),
        };
        self.add(format!("= {wrong}, of the wrong type"), wrong, MALFORMED);
        match shape.kind {
            // As an action's parameters, null means that none are given.
            Kind::Object(_) => {}
            _ if shape.nullable => self.taken(Value::Null),
            _ => self.add("= null", Value::Null, MALFORMED),
        }
    }
}

/// The nearest value above `from`, or below it, that the shape tells apart from it.
fn step(shape: &Shape, from: &Number, direction: i8) -> Option<Value> {
    let number = if let Kind::Integer { .. } = shape.kind {
        let size = shape.resolution.map_or(1, |size| size.ceil() as i128);
        let from = from.as_i128().or(from.as_f64().map(|it| it as i128))?;
        Number::from_i128(from.checked_add(size.checked_mul(direction.into())?)?)
    } else {
        let from = from.as_f64()?;
        let moved = from + shape.resolution.unwrap_or(0.0) * f64::from(direction);
        Number::from_f64(match direction {
            ..0 => moved.min(from.next_down()),
            0 => from,
            1.. => moved.max(from.next_up()),
        })
    };
    number.map(Value::Number)
}
