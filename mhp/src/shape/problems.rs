//! Finds mistakes in a shape itself.

use super::number::{compare, is_step};
use super::{Kind, Shape, variant};

impl Shape {
    /// Every contradiction in this shape, each after its path: `min` above `max`, a default outside
    /// its limits, limits on a type that cannot have them, and the like.
    pub fn problems(&self) -> Vec<String> {
        let mut found = Vec::new();
        self.collect_problems("", &mut found);
        found
    }

    fn collect_problems(&self, path: &str, found: &mut Vec<String>) {
        let mut own = self.misuses.clone();
        own.extend(self.misplaced_rule());
        own.extend(self.empty_range());
        own.extend(self.bad_resolution());
        own.extend(self.bad_members());
        // Under contradictory limits every value fails, which would only repeat the problem.
        if own.is_empty() {
            own.extend(self.bad_choice());
            own.extend(self.bad_default());
        }
        found.extend(own.into_iter().map(|problem| match path {
            "" => problem,
            _ => format!("{}: {problem}", path.trim_start_matches('.')),
        }));
        match &self.kind {
            // The builders treat an array and its element as one place.
            Kind::Array { items, .. } => items.collect_problems(path, found),
            Kind::Object(fields) => {
                for field in fields {
                    let path = format!("{path}.{}", field.name);
                    field.shape.collect_problems(&path, found);
                }
            }
            Kind::Union(variants) => {
                for variant in variants {
                    variant.collect_problems(path, found);
                }
            }
            _ => {}
        }
    }

    fn misplaced_rule(&self) -> Option<String> {
        let limits = &self.limits;
        let (is_number, is_scalar) = match self.kind {
            Kind::Integer { .. } | Kind::Number { .. } => (true, true),
            Kind::Boolean | Kind::String { .. } => (false, true),
            _ => (false, false),
        };
        let (key, _) = [
            ("min", limits.min.is_some() && !is_number),
            ("max", limits.max.is_some() && !is_number),
            ("resolution", self.resolution.is_some() && !is_number),
            ("one_of", limits.allowed.is_some() && !is_scalar),
        ]
        .into_iter()
        .find(|(_, misplaced)| *misplaced)?;
        let type_name = self.type_name();
        Some(format!("`{key}` cannot limit type {type_name}; remove it"))
    }

    fn empty_range(&self) -> Option<String> {
        if let Kind::String { min_len, max_len }
        | Kind::Array {
            min_len, max_len, ..
        } = self.kind
            && min_len > max_len
        {
            return Some(format!("min_len {min_len} is above max_len {max_len}"));
        }
        match self.range() {
            (Some(min), Some(max)) if compare(&min, &max).is_gt() => {
                Some(format!("min {min} is above max {max}"))
            }
            _ => None,
        }
    }

    fn bad_resolution(&self) -> Option<String> {
        let step = self.resolution?;
        if !is_step(step) {
            return Some(format!("resolution {step} must be finite and above zero"));
        }
        (matches!(self.kind, Kind::Integer { .. }) && step.fract() != 0.0)
            .then(|| format!("resolution {step} must be whole, since the type is an integer"))
    }

    fn bad_members(&self) -> Option<String> {
        match &self.kind {
            Kind::Object(fields) => clash(fields, |earlier, later| earlier.name == later.name)
                .map(|field| format!("two fields are named `{}`; rename one", field.name)),
            Kind::Union(variants) => clash(variants, variant::hides)
                .map(variant::outline)
                .map(|hidden| format!("variant {hidden} looks like an earlier one; tag them")),
            _ => None,
        }
    }

    fn bad_choice(&self) -> Option<String> {
        let allowed = self.limits.allowed.as_ref()?;
        if allowed.is_empty() {
            return Some("no value is allowed; list at least one".to_owned());
        }
        let bare = Self::new(self.kind.clone());
        let refusal = |choice| bare.check("", choice).err();
        let violation = allowed.iter().find_map(refusal)?;
        Some(format!("an allowed value does not fit: {violation}"))
    }

    fn bad_default(&self) -> Option<String> {
        let violation = self.resolve("", &mut self.default.clone()?).err()?;
        (!violation.awaits_operator()).then(|| format!("the default is refused: {violation}"))
    }
}

/// The first item that conflicts with one before it.
fn clash<T>(items: &[T], conflict: impl Fn(&T, &T) -> bool) -> Option<&T> {
    items.iter().enumerate().find_map(|(index, later)| {
        let clashes = items[..index]
            .iter()
            .any(|earlier| conflict(earlier, later));
        clashes.then_some(later)
    })
}
