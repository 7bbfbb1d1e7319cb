//! Lays one layer's limits over a shape.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::keys::Keys;
use super::reader::Reader;
use super::shapes::{field_names, value_for};
use super::{Finding, Severity};
use crate::codec::did_you_mean;
use crate::codec::yaml::{Data, Node};
use crate::shape::{Kind, Layer, Limits, Schema, Shape, compare, is_among};

const PACKAGE_KEYS: Keys = &["min", "max", "enum", "source", "operator_required"];
pub(super) const OVERLAY_KEYS: Keys =
    &["min", "max", "allowed", "enum", "unit", "reason", "source"];

/// Limits as a file gives them.
#[derive(Default)]
struct Given<'n> {
    min: Option<(&'n Node, Number)>,
    max: Option<(&'n Node, Number)>,
    allowed: Option<&'n [Node]>,
    source: Option<String>,
    operator_required: Option<(&'n Node, bool)>,
}

impl Given<'_> {
    fn has_bound(&self) -> bool {
        self.min.is_some() || self.max.is_some() || self.allowed.is_some()
    }
}

impl Reader<'_> {
    /// Applies `[min, max]` or a map of limits, to each element if `shape` is a list.
    pub fn limits(&mut self, node: &Node, shape: &mut Shape) {
        let given = self.given(node);
        if self.layer == Layer::Overlay && !given.has_bound() {
            self.error(node, "this sets no limit", "give `min`, `max` or `allowed`");
        }
        self.tighten(node, &given, shape);
    }

    /// Applies a bare `enum` beside a shape's `type`, as JSON Schema spells it.
    pub fn bare_enum(&mut self, map: &Node, shape: &mut Shape) {
        if let Some(node) = map.get("enum") {
            let allowed = Some(self.list(map, "enum"));
            self.tighten(
                node,
                &Given {
                    allowed,
                    ..Given::default()
                },
                shape,
            );
        }
    }

    /// Applies limits to the field that `path` names, such as `steps.temp` or `steps[].temp`.
    pub fn field_limits(&mut self, path: &str, node: &Node, shape: &mut Shape) {
        let mut targets = vec![shape];
        let path = path.replace("[]", "").replace("[*]", "");
        for step in path.split('.') {
            let mut parents: Vec<_> = targets.into_iter().flat_map(leaves).collect();
            if self.declares()
                && parents
                    .iter()
                    .any(|shape| matches!(shape.kind, Kind::Json { .. }))
            {
                // Prose hides the fields that a driver will declare.
                return self.limits(node, &mut crate::shape::Json::shape());
            }
            let known: Vec<&str> = parents
                .iter()
                .flat_map(|shape| field_names(shape))
                .collect();
            if !known.contains(&step) {
                let fix = did_you_mean(step, known);
                return self.error(node, format!("`{step}` is not a declared parameter"), fix);
            }
            targets = parents
                .drain(..)
                .filter_map(|shape| Some(&mut shape.field_mut(step)?.shape))
                .collect();
        }
        for target in targets {
            self.limits(node, target);
        }
    }

    fn given<'n>(&mut self, node: &'n Node) -> Given<'n> {
        let mut given = Given::default();
        let (min, max) = match &node.data {
            Data::List(pair) if pair.len() == 2 => (pair.first(), pair.last()),
            Data::Map(_) => {
                let overlay = self.layer == Layer::Overlay;
                self.closed_keys(node, if overlay { OVERLAY_KEYS } else { PACKAGE_KEYS });
                match (node.get("enum"), node.get("allowed")) {
                    (Some(_), Some(twice)) => {
                        self.error(twice, "`enum` means the same", "keep one")
                    }
                    (Some(_), None) => given.allowed = Some(self.list(node, "enum")),
                    (None, Some(_)) => given.allowed = Some(self.list(node, "allowed")),
                    (None, None) => {}
                }
                given.source = self
                    .text_at(node, "source")
                    .or_else(|| self.text_at(node, "reason"));
                given.operator_required = self.flag(node, "operator_required");
                let sides = ["min", "max"]
                    .into_iter()
                    .filter_map(|side| node.entry(side));
                for blank in sides.filter(|bound| bound.is_null()) {
                    let (cause, fix) = ("this sets no bound", "give a number, or remove the key");
                    match overlay {
                        true => self.error(blank, cause, fix),
                        false => self.warn(blank, cause, fix),
                    }
                }
                (node.get("min"), node.get("max"))
            }
            _ => {
                let fix = "write [min, max], {min: A, max: B} or {enum: [...]}, \
                           with a decimal point and not a comma in each number";
                self.expected::<()>(node, "two bounds or a map of limits", fix);
                (None, None)
            }
        };
        let mut bound = |node: Option<&'n Node>| {
            let node = node.filter(|node| !node.is_null())?;
            Some((node, self.number(node)?))
        };
        (given.min, given.max) = (bound(min), bound(max));
        given
    }

    fn tighten(&mut self, node: &Node, given: &Given, shape: &mut Shape) {
        if given.has_bound() {
            leaves(shape)
                .into_iter()
                .for_each(|leaf| narrow_json(leaf, given));
        }
        for leaf in leaves(shape) {
            if let Some(unit) = node.get("unit").filter(|_| self.layer == Layer::Overlay) {
                self.unit(unit, leaf);
            }
            let before = leaf.limits.clone();
            let mut changed =
                self.narrow(&given.min, &mut leaf.limits.min, &before, Ordering::Less);
            changed |= self.narrow(&given.max, &mut leaf.limits.max, &before, Ordering::Greater);
            changed |= self.choices(given, leaf, &before);
            changed |= self.operator_required(given, &mut leaf.limits);
            if changed {
                // A citation covers the bounds that came with it.
                leaf.limits.source.clone_from(&given.source);
                leaf.limits.set_by = self.layer;
            } else if leaf.limits.source.is_none() {
                leaf.limits.source.clone_from(&given.source);
            }
            if !self.is_sound(node, leaf) {
                leaf.limits = before;
            }
        }
    }

    /// One file may limit a parameter in two places. Then both hold, and neither widens the other.
    fn binds(&self, before: &Limits) -> bool {
        before.set_by < self.layer
    }

    /// Whether this tightened the bound that refuses numbers on its `outside`.
    fn narrow(
        &mut self,
        given: &Option<(&Node, Number)>,
        bound: &mut Option<Number>,
        before: &Limits,
        outside: Ordering,
    ) -> bool {
        let Some((node, new)) = given else {
            return false;
        };
        match bound.as_ref().map(|old| (old, compare(new, old))) {
            Some((_, Ordering::Equal)) => false,
            Some((old, order)) if order == outside => {
                if self.binds(before) {
                    let (side, way) = if outside.is_lt() {
                        ("min", "more")
                    } else {
                        ("max", "less")
                    };
                    let cause = format!(
                        "{new} is wider than the {side} of {old} that {} sets",
                        self.earlier()
                    );
                    self.error(
                        node,
                        cause,
                        format!("limits may only tighten: use {old} or {way}"),
                    );
                }
                false
            }
            _ => {
                *bound = Some(new.clone());
                true
            }
        }
    }

    fn choices(&mut self, given: &Given, leaf: &mut Shape, before: &Limits) -> bool {
        let Some(nodes) = given.allowed else {
            return false;
        };
        let mut allowed = Vec::new();
        for node in nodes.iter().filter(|node| !node.is_null()) {
            let value = value_for(node, leaf);
            if admits(before, &value) {
                allowed.push(value);
            } else if self.binds(before) {
                let cause = format!("{value} is outside what {} allows", self.earlier());
                self.error(node, cause, "limits may only tighten: remove it");
                return false;
            }
        }
        let old = leaf.limits.allowed.as_ref();
        let changed = old.is_none_or(|old| old.iter().any(|choice| !is_among(choice, &allowed)));
        leaf.limits.allowed = Some(allowed);
        changed
    }

    fn operator_required(&mut self, given: &Given, limits: &mut Limits) -> bool {
        let before = limits.operator_required;
        match given.operator_required {
            _ if self.layer == Layer::Overlay => limits.operator_required &= !given.has_bound(),
            Some((_, true)) => limits.operator_required = true,
            Some((node, false)) if before => self.error(
                node,
                "only the operator can set this limit",
                "remove this key, and set the limit in an overlay",
            ),
            _ => {}
        }
        limits.operator_required != before
    }

    /// Whether the rules on `leaf` agree with each other and with its type.
    pub fn is_sound(&mut self, node: &Node, leaf: &Shape) -> bool {
        let limits = &leaf.limits;
        let mut problems = Shape {
            default: None,
            ..leaf.clone()
        }
        .problems();
        if let Some(allowed) = limits.allowed.as_ref().filter(|_| problems.is_empty())
            && !allowed.iter().any(|choice| admits(limits, choice))
        {
            problems.push("every allowed value is outside min and max".to_owned());
        }
        for problem in &problems {
            let fix = (!problem.contains(';'))
                .then(|| "correct it so that some value can pass".to_owned());
            let cause = problem.replace("`one_of`", "`enum`");
            self.report(
                node,
                Finding {
                    fix,
                    ..Finding::new(Severity::Error, cause)
                },
            );
        }
        problems.is_empty()
    }
}

/// The shapes that take a limit: those inside any lists and unions.
pub(super) fn leaves(shape: &mut Shape) -> Vec<&mut Shape> {
    match shape.kind {
        Kind::Array { ref mut items, .. } => leaves(items),
        Kind::Union(ref mut variants) => variants.iter_mut().flat_map(leaves).collect(),
        _ => vec![shape],
    }
}

/// Limits on undeclared content make it one value of their type, or a list of such values.
fn narrow_json(leaf: &mut Shape, given: &Given) {
    if matches!(leaf.kind, Kind::Json { .. }) {
        let choices = given.allowed.unwrap_or_default();
        let all = |is: fn(&Data) -> bool| choices.iter().all(|choice| is(&choice.data));
        let (mut one, mut list) = if all(|data| matches!(data, Data::Number(_))) {
            (f64::shape(), Vec::<f64>::shape())
        } else if all(|data| matches!(data, Data::Bool(_))) {
            (bool::shape(), Vec::<bool>::shape())
        } else {
            (String::shape(), Vec::<String>::shape())
        };
        for element in [&mut one, list.element_mut()] {
            element.unit.clone_from(&leaf.unit);
            element.limits.clone_from(&leaf.limits);
        }
        leaf.limits = Limits::default();
        leaf.kind = Kind::Union(vec![one, list]);
    }
}

fn admits(limits: &Limits, value: &Value) -> bool {
    let within = |bound: &Option<Number>, outside| match (value, bound) {
        (Value::Number(value), Some(bound)) => compare(value, bound) != outside,
        _ => true,
    };
    limits
        .allowed
        .as_ref()
        .is_none_or(|allowed| is_among(value, allowed))
        && within(&limits.min, Ordering::Less)
        && within(&limits.max, Ordering::Greater)
}
