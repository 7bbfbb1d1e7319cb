//! One parsed file, and the way from a value in it back to its line and key.

use serde_json::Value;

use super::{Finding, Findings};
use crate::codec::yaml::{self, Data, Node};

const MAX_QUOTED_CHARS: usize = 1000;

#[derive(Debug, Default)]
pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// Null if the file could not be parsed.
    pub root: Node,
}

impl Source {
    pub fn yaml(name: String, text: String, findings: &mut Findings) -> Self {
        let end = text.len();
        Self::yaml_until(name, text, end, findings)
    }

    /// Parses the text before `end`.
    pub fn yaml_until(name: String, text: String, end: usize, findings: &mut Findings) -> Self {
        let (root, flaws) = yaml::read(&text[..end]);
        let root = root.unwrap_or_default();
        let source = Self { name, text, root };
        for flaw in flaws {
            source.report_at(flaw.at, Finding::error(flaw.cause, flaw.fix), findings);
        }
        source.warn_of_cuts(&source.root, findings);
        source
    }

    pub fn json(name: &str, value: &Value) -> Self {
        Self {
            name: name.to_owned(),
            text: String::new(),
            root: value.into(),
        }
    }

    /// Records a finding about `node`, which is part of this file.
    pub fn report(&self, node: &Node, mut finding: Finding, findings: &mut Findings) {
        if findings.has_room_for(finding.severity) {
            finding.key = key_of(&self.root, node).filter(|key| !key.is_empty());
            self.report_at(node.at, finding, findings);
        }
    }

    pub fn report_at(&self, at: usize, mut finding: Finding, findings: &mut Findings) {
        if !self.text.is_empty() && findings.has_room_for(finding.severity) {
            // What is missing at the end of a file is reported on its last line.
            let at = at.min(self.text.trim_end().len());
            let before = &self.text[..self.text.floor_char_boundary(at)];
            let start = before.rfind('\n').map_or(0, |end| end + 1);
            let line = self.text[start..].lines().next().unwrap_or_default();
            finding.line = Some(before.matches('\n').count() + 1);
            finding.column = Some(before[start..].chars().count() + 1);
            finding.text = Some(line.chars().take(MAX_QUOTED_CHARS).collect());
        }
        findings.push(finding.in_file(&self.name));
    }

    fn warn_of_cuts(&self, node: &Node, findings: &mut Findings) {
        let is_cut = |node: &Node| matches!(node.data, Data::Cut);
        for pair in node.entries().windows(2) {
            if let [(key, prose), (rest, cut)] = pair
                && matches!(prose.data, Data::Text(_))
                && is_cut(cut)
            {
                let cause = format!("an unquoted comma cuts this text off before `{rest}`");
                let fix = format!("quote the text: {key}: \"...\"");
                self.report(prose, Finding::warning(cause, fix), findings);
            }
        }
        let values = node.entries().iter().map(|(_, value)| value);
        for child in values.chain(node.items()) {
            self.warn_of_cuts(child, findings);
        }
    }
}

/// The path from `parent` down to `target`. An item of a list goes by its `name`, if it has one.
fn key_of(parent: &Node, target: &Node) -> Option<String> {
    if std::ptr::eq(parent, target) {
        return Some(String::new());
    }
    let join = |step: &str, rest: String| {
        let dot = if rest.is_empty() || rest.starts_with('[') {
            ""
        } else {
            "."
        };
        format!("{step}{dot}{rest}")
    };
    let in_entry = |(key, child): &(String, Node)| Some(join(key, key_of(child, target)?));
    let in_item = |(index, child): (usize, &Node)| {
        let rest = key_of(child, target)?;
        let name = child.get("name").and_then(Node::text);
        Some(join(&name.unwrap_or_else(|| format!("[{index}]")), rest))
    };
    (parent.entries().iter().find_map(in_entry))
        .or_else(|| parent.items().iter().enumerate().find_map(in_item))
}
