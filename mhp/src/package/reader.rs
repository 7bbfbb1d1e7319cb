//! Reads typed values from a file's nodes. A wrong one is reported, and reading goes on.

use serde_json::Number;

use super::source::Source;
use super::{Finding, Findings};
use crate::codec::yaml::{Data, Node};
use crate::shape::Layer;

/// What a file's rules are laid over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Against {
    /// A driver's bindings.
    Driver,
    /// Nothing: the file declares the whole device.
    Itself,
    /// Nothing yet: the file may lean on what a driver will declare.
    AnyDriver,
}

pub(super) struct Reader<'a> {
    pub source: &'a Source,
    pub against: Against,
    pub layer: Layer,
    findings: &'a mut Findings,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, against: Against, findings: &'a mut Findings) -> Self {
        Self {
            source,
            against,
            layer: Layer::Package,
            findings,
        }
    }

    /// Whether the file declares capabilities, rather than tightening a driver's.
    pub fn declares(&self) -> bool {
        self.against != Against::Driver
    }

    /// Who set the rules that this file may only tighten.
    pub fn earlier(&self) -> &'static str {
        match self.layer {
            Layer::Overlay => "the driver or its package",
            _ => "the driver",
        }
    }

    pub fn report(&mut self, node: &Node, finding: Finding) {
        self.source.report(node, finding, self.findings);
    }

    pub fn error(&mut self, node: &Node, cause: impl Into<String>, fix: impl Into<String>) {
        self.report(node, Finding::error(cause, fix));
    }

    pub fn warn(&mut self, node: &Node, cause: impl Into<String>, fix: impl Into<String>) {
        self.report(node, Finding::warning(cause, fix));
    }

    pub fn expected<T>(&mut self, node: &Node, what: &str, fix: impl Into<String>) -> Option<T> {
        let found = match &node.data {
            Data::Null | Data::Cut => "nothing".to_owned(),
            Data::List(_) => "a list".to_owned(),
            Data::Map(_) => "a map".to_owned(),
            Data::Text(text) => format!("the text `{text:.80}`"),
            _ => format!("`{}`", node.text().unwrap_or_default()),
        };
        self.error(node, format!("expected {what}, found {found}"), fix);
        None
    }

    pub fn text(&mut self, node: &Node) -> Option<String> {
        node.text()
            .or_else(|| self.expected(node, "text", "put the text in quotes"))
    }

    pub fn text_at(&mut self, map: &Node, key: &str) -> Option<String> {
        self.text(map.get(key)?)
    }

    /// The boolean under `key`, with its node.
    pub fn flag<'n>(&mut self, map: &'n Node, key: &str) -> Option<(&'n Node, bool)> {
        let node = map.get(key)?;
        match &node.data {
            Data::Bool(flag) => Some((node, *flag)),
            Data::Text(word) if word.eq_ignore_ascii_case("y") => Some((node, true)),
            Data::Text(word) if word.eq_ignore_ascii_case("n") => Some((node, false)),
            _ => self.expected(node, "a boolean", "write true or false, without quotes"),
        }
    }

    pub fn number(&mut self, node: &Node) -> Option<Number> {
        let fix = match &node.data {
            Data::Number(number) => return Some(plain(number)),
            Data::Text(text) if text.contains(',') => {
                "write a decimal point in place of the comma, and no thousands separator"
            }
            Data::Text(text)
                if text.parse::<i64>().is_ok() && text.starts_with('0') && text != "0" =>
            {
                "drop any quotes and the leading zero, which YAML 1.1 reads as octal"
            }
            Data::Text(text) if text.parse().is_ok_and(f64::is_finite) => "remove the quotes",
            _ => "write a plain number, without a unit",
        };
        self.expected(node, "a number", fix)
    }

    /// The choice that the word under `key` names, in any letter case, with its node.
    pub fn choice<'n, T: Copy>(
        &mut self,
        map: &'n Node,
        key: &str,
        choices: &[(&str, T)],
    ) -> Option<(&'n Node, T)> {
        let node = map.entry(key)?;
        let word = node.text().unwrap_or_default();
        match choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word.trim()))
        {
            Some((_, choice)) => Some((node, *choice)),
            None => {
                let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
                let fix = format!("use one of: {}", names.join(", "));
                self.expected(node, &format!("a known `{key}`"), fix)
            }
        }
    }

    /// The items of the list under `key`. Without the key there are none.
    pub fn list<'n>(&mut self, map: &'n Node, key: &str) -> &'n [Node] {
        let Some(node) = map.get(key) else { return &[] };
        if !matches!(node.data, Data::List(_)) {
            let fix = format!("write `{key}: [a, b]`, or start each item with `- `");
            self.expected::<()>(node, "a list", fix);
        }
        node.items()
    }

    /// The texts in the list under `key`, each with its node.
    pub fn names<'n>(&mut self, map: &'n Node, key: &str) -> Vec<(&'n Node, String)> {
        let items = self.list(map, key).iter();
        items
            .filter_map(|node| Some((node, self.text(node)?)))
            .collect()
    }

    /// `node`, if it is a map.
    pub fn map<'n>(&mut self, node: &'n Node) -> Option<&'n Node> {
        match node.data {
            Data::Map(_) => Some(node),
            Data::Null => None,
            _ => self.expected(
                node,
                "a map",
                "write `key: value` pairs, with a space after each colon",
            ),
        }
    }

    pub fn map_at<'n>(&mut self, map: &'n Node, key: &str) -> Option<&'n Node> {
        self.map(map.get(key)?)
    }
}

/// A whole number loses its fraction, so that `1e3` and `1000` are the same limit.
pub(super) fn plain(number: &Number) -> Number {
    match number.as_f64() {
        Some(value) if value.fract() == 0.0 && value.abs() < 1e15 => (value as i64).into(),
        _ => number.clone(),
    }
}
