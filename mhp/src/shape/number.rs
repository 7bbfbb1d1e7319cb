//! Compares and rounds JSON numbers without losing the digits of large integers.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::{Kind, Shape};

/// Past this many steps from zero, floats are about as coarse as the step.
const MOST_STEPS: f64 = 1e15;

/// Orders two numbers by value, so that `30` equals `30.0`.
#[inline]
pub(crate) fn compare(left: &Number, right: &Number) -> Ordering {
    let (left_float, right_float) = (float(left), float(right));
    if left_float < right_float {
        Ordering::Less
    } else if left_float > right_float {
        Ordering::Greater
    } else {
        // Different integers past 2^53 can share a float.
        let whole = |number: &Number| number.as_i128().unwrap_or(left_float as i128);
        whole(left).cmp(&whole(right))
    }
}

#[inline]
pub(super) fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or(f64::INFINITY)
}

pub(crate) fn is_among(value: &Value, allowed: &[Value]) -> bool {
    allowed.iter().any(|choice| match (value, choice) {
        (Value::Number(value), Value::Number(choice)) => compare(value, choice).is_eq(),
        _ => value == choice,
    })
}

/// The multiple of `step` nearest to `number`, if that is another number that JSON can hold.
pub(super) fn round(number: &Number, step: f64) -> Option<Number> {
    if !is_step(step) {
        return None;
    }
    if let Some(whole) = number.as_i128()
        && step.fract() == 0.0
    {
        let step = step as i128;
        let rounded = (whole.abs() + step / 2) / step * step * whole.signum();
        return Number::from_i128(rounded).or_else(|| Number::from_f64(rounded as f64));
    }
    let value = float(number);
    let (units, scale) = as_decimal(step);
    // Whole numbers divided once give the float that the decimal's own spelling would.
    let multiple = |steps: f64| steps * units / scale;
    let below = (value.abs() / step).floor();
    if below >= MOST_STEPS {
        return None;
    }
    let steps = below + f64::from(value.abs() >= multiple(below + 0.5));
    // Adding zero turns -0.0 into 0.0.
    let rounded = multiple(steps).copysign(value) + 0.0;
    Number::from_f64(rounded).filter(|_| rounded != value)
}

pub(super) fn is_step(step: f64) -> bool {
    step.is_finite() && step > 0.0
}

/// A step as a whole number over a power of ten: 0.25 is 25 over 100.
fn as_decimal(step: f64) -> (f64, f64) {
    std::iter::successors(Some(1.0), |scale| Some(scale * 10.0))
        .take_while(|scale| *scale <= 1e22)
        .map(|scale| ((step * scale).round(), scale))
        .find(|(units, scale)| units / scale == step)
        .unwrap_or((step, 1.0))
}

impl Shape {
    /// The least and greatest number allowed: the limits, narrowed to what the Rust type holds.
    pub(super) fn range(&self) -> (Option<Number>, Option<Number>) {
        let (least, most) = match self.kind {
            Kind::Integer { least, most } => (Some(least.into()), Some(most.into())),
            Kind::Number { largest } if largest < f64::MAX => {
                (Number::from_f64(-largest), Number::from_f64(largest))
            }
            _ => (None, None),
        };
        let (min, max) = (self.limits.min.clone(), self.limits.max.clone());
        (
            least.into_iter().chain(min).max_by(compare),
            max.into_iter().chain(most).min_by(compare),
        )
    }
}
