//! What a controlled shape must be: closed, small and, as an input, limited.

use super::{Checked, within};
use crate::shape::{Kind, Shape, compare, is_among};

/// Calls `check` on a shape and on every shape inside it, with its depth.
fn each(shape: &Shape, depth: usize, check: &impl Fn(&Shape, usize) -> Checked) -> Checked {
    check(shape, depth)?;
    match &shape.kind {
        Kind::Array { items, .. } => each(items, depth + 1, check),
        Kind::Union(variants) => variants
            .iter()
            .try_for_each(|it| each(it, depth + 1, check)),
        Kind::Object(fields) => fields.iter().try_for_each(|field| {
            each(&field.shape, depth + 1, check).map_err(|why| format!("`{}`: {why}", field.name))
        }),
        _ => Ok(()),
    }
}

pub(super) fn check_closed(shape: &Shape) -> Checked {
    each(shape, 1, &|shape, depth| {
        within("the depth", depth, 1, 12)?;
        let allowed = shape.limits.allowed.as_ref().map_or(0, Vec::len);
        within("the number of allowed values", allowed, 0, 64)?;
        match &shape.kind {
            Kind::Json { .. } => Err("`mhp::Json` is not closed; declare its fields".into()),
            Kind::Object(fields) => within("the number of fields", fields.len(), 0, 64),
            Kind::Union(variants) => within("the number of variants", variants.len(), 1, 8),
            Kind::Array { max_len, .. } => within("`max_len`", *max_len, 0, 65_536),
            _ => Ok(()),
        }
    })?;
    shape.problems().pop().map_or(Ok(()), Err)
}

pub(super) fn check_arguments(shape: &Shape) -> Checked {
    if !matches!(shape.kind, Kind::Object(_)) || shape.nullable {
        return Err("its input is no object; use a struct with named fields, or `()`".into());
    }
    check_closed(shape)
}

pub(super) fn check_limited(shape: &Shape) -> Checked {
    each(shape, 1, &|shape, _| {
        let limits = &shape.limits;
        let is_numeric = matches!(shape.kind, Kind::Integer { .. } | Kind::Number { .. });
        let is_bounded = limits.allowed.is_some() || (limits.min.is_some() && limits.max.is_some());
        let is_cited = limits
            .source
            .as_ref()
            .is_some_and(|it| !it.trim().is_empty());
        if is_numeric && !limits.operator_required && !(is_bounded && is_cited) {
            return Err(
                "a number needs `min`, `max` and a `source`, or `operator_required`".into(),
            );
        }
        Ok(())
    })
}

/// A parameter may give an argument a unit and tighter limits, and differ in nothing else.
pub(super) fn check_carries(parameter: &Shape, argument: &Shape) -> Checked {
    let (ours, theirs) = (&parameter.limits, &argument.limits);
    if parameter.kind != argument.kind {
        return Err("their types differ; give both the same".into());
    }
    if let Some(unit) = (argument.unit.as_ref()).filter(|_| parameter.unit != argument.unit) {
        return Err(format!(
            "the argument is in `{unit}`; give the parameter that unit"
        ));
    }
    let ends = [
        (&ours.min, &theirs.min, true),
        (&ours.max, &theirs.max, false),
    ];
    let keeps_ends = ends.into_iter().all(|ends| match ends {
        (_, None, _) => true,
        (None, ..) => false,
        (Some(ours), Some(theirs), true) => compare(ours, theirs).is_ge(),
        (Some(ours), Some(theirs), false) => compare(ours, theirs).is_le(),
    });
    let keeps_values = theirs.allowed.as_ref().is_none_or(|theirs| {
        (ours.allowed.as_ref()).is_some_and(|ours| ours.iter().all(|it| is_among(it, theirs)))
    });
    if !keeps_ends || !keeps_values || (theirs.operator_required && !ours.operator_required) {
        return Err("the parameter's limits are looser; tighten them".into());
    }
    Ok(())
}
