//! `DEVICE.md`: the card in its frontmatter, and the instructions below it.

use serde_json::{Map, Value};

use super::files::Files;
use super::reader::Reader;
use super::source::Source;
use super::{CARD_FILE, Finding, Findings, keys};
use crate::codec::calendar::days_since_epoch;
use crate::codec::json::object;
use crate::codec::yaml::Node;
use crate::driver::Descriptor;

const TEXT_KEYS: [&str; 7] = [
    "id",
    "class",
    "make",
    "model",
    "location",
    "description",
    "notes",
];
const MAX_ID_BYTES: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Card {
    pub source: Source,
    pub instructions: String,
}

impl Card {
    pub fn read(files: &Files, findings: &mut Findings) -> Self {
        let label = files.label(CARD_FILE);
        let Some(text) = files.text(CARD_FILE, findings) else {
            return Self::default();
        };
        let Some((end, body)) = frontmatter(&text) else {
            let fix = "start the file with the card, between two lines of `---`";
            let finding = Finding::error("there is no frontmatter", fix);
            Source {
                name: label,
                text,
                ..Source::default()
            }
            .report_at(0, finding, findings);
            return Self::default();
        };
        let instructions = text[body..].trim().to_owned();
        let known = findings.len();
        let source = Source::yaml_until(label, text, end, findings);
        if !source.root.is_null() || findings.len() == known {
            for key in ["id", "class"] {
                if source
                    .root
                    .get(key)
                    .is_none_or(|node| node.text().as_deref() == Some(""))
                {
                    let finding = Finding::error(
                        format!("the frontmatter has no `{key}`"),
                        format!("add `{key}: ...`"),
                    );
                    source.report(&source.root, finding, findings);
                }
            }
        }
        warn_of_missing_files(&source, body, files, findings);
        Self {
            source,
            instructions,
        }
    }
}

/// Where the frontmatter ends, and where the body starts.
fn frontmatter(text: &str) -> Option<(usize, usize)> {
    let mut at = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        at += line.len();
        (line.trim_end(), at - line.len(), at)
    });
    lines
        .find(|(line, ..)| !line.is_empty())
        .filter(|(line, ..)| *line == "---")?;
    let (_, end, body) = lines.find(|(line, ..)| matches!(*line, "---" | "..."))?;
    Some((end, body))
}

fn warn_of_missing_files(source: &Source, body: usize, files: &Files, findings: &mut Findings) {
    for (at, _) in source.text[body..].match_indices('`') {
        let at = body + at + 1;
        let rest = &source.text[at..];
        let path = &rest[..rest.find(['`', ' ', '\n', '#']).unwrap_or(rest.len())];
        let is_mention = ["references/", "scripts/"]
            .iter()
            .any(|folder| path.starts_with(folder));
        if is_mention && !path.contains(['*', '<']) && !path.ends_with('/') && !files.exists(path) {
            let cause = format!("the instructions mention {path}, which the package lacks");
            source.report_at(
                at,
                Finding::warning(cause, "add the file, or remove the mention"),
                findings,
            );
        }
    }
}

impl Reader<'_> {
    pub fn card(&mut self, device: &mut Descriptor) {
        let source = self.source;
        if let Some(root) = self.map(&source.root) {
            self.identity(root, device);
        }
    }

    /// Applies the frontmatter, or the descriptor's `device` block.
    pub fn identity(&mut self, map: &Node, device: &mut Descriptor) {
        self.open_keys(map, &[keys::IDENTITY]);
        let [id, class, make, model, _, _, notes] = TEXT_KEYS.map(|key| self.text_at(map, key));
        if let Some((node, id)) = map.get("id").zip(id.as_ref())
            && !is_safe_id(id)
        {
            let fix = format!(
                "use up to {MAX_ID_BYTES} letters, digits, `-`, `_` and `.`, as in pump-01"
            );
            self.error(
                node,
                format!("`{id}` cannot be an id, since ids name files"),
                fix,
            );
        }
        for (known, given) in [(&mut device.id, id), (&mut device.class, class)] {
            if let Some(given) = given {
                *known = given;
            }
        }
        device.make = make.or(device.make.take());
        device.model = model.or(device.model.take());
        device.notes = notes.or(device.notes.take());
        self.names(map, "tags");
        self.risk(map, &mut device.risk);
        if let Some(review) = map.get("reviewed_by") {
            self.review(review);
        }
    }

    fn review(&mut self, review: &Node) {
        const KEYS: keys::Keys = &["reviewer", "date", "scope"];
        self.closed_keys(review, KEYS);
        let is_given = |key: &&str| {
            review
                .get(key)
                .and_then(Node::text)
                .is_some_and(|text| !text.trim().is_empty())
        };
        if !KEYS.iter().all(is_given) {
            let fix = "write {reviewer: NAME, date: YYYY-MM-DD, scope: contract or hardware}";
            return self.error(review, "a review needs `reviewer`, `date` and `scope`", fix);
        }
        self.choice(review, "scope", &[("contract", ()), ("hardware", ())]);
        if let Some(date) = review.get("date")
            && date.text().as_deref().and_then(days_since_epoch).is_none()
        {
            self.expected::<()>(date, "a date", "write YYYY-MM-DD");
        }
    }
}

pub(crate) fn is_safe_id(id: &str) -> bool {
    id.len() <= MAX_ID_BYTES
        && !id.starts_with(['.', '-'])
        && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

/// The keys of the frontmatter or the `device` block as they are served: `model: 2400` is text.
pub(super) fn identity_keys(map: &Node) -> Map<String, Value> {
    let served = |key: &str, node: &Node| match key {
        "tags" => node.items().iter().filter_map(Node::text).collect(),
        _ if TEXT_KEYS.contains(&key) => node.text().into(),
        _ => node.to_json(),
    };
    let entries = map.entries().iter().filter(|(key, _)| key != "mhp");
    object(entries.map(|(key, node)| (key, served(key, node))))
}
