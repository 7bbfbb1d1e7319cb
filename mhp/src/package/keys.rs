//! Unknown keys are kept, unless they look like a safeguard that is misspelt or out of place.

use super::reader::Reader;
use crate::codec::yaml::{Data, Node};
use crate::codec::{did_you_mean, nearest};

/// The keys that are enforced in one kind of map.
pub(super) type Keys = &'static [&'static str];

pub(super) const TOP: Keys = &["device", "signals", "settings", "actions", "safety"];
pub(super) const IDENTITY: Keys = &["risk", "reviewed_by"];
pub(super) const SAFETY: Keys = &["estop", "watchdog_s", "watchdog_action", "interlocks"];
pub(super) const GUARD: Keys = &["approval", "interlocks", "risk"];
pub(super) const SIGNAL: Keys = &["name", "source"];
pub(super) const SETTING: Keys = &["name", "during_job"];
pub(super) const ACTION: Keys = &[
    "name",
    "params",
    "required",
    "limits",
    "returns",
    "duration",
    "concurrent",
    "pausable",
    "cancellable",
    "methods",
];
pub(super) const SHAPE: Keys = &[
    "type",
    "unit",
    "limits",
    "enum",
    "nullable",
    "resolution",
    "default",
    "items",
    "properties",
    "required",
];

/// Safeguards, and the one place where each has an effect.
const HOMES: [(Keys, &str); 6] = [
    (
        &["min", "max", "minimum", "maximum", "operator_required"],
        "under `limits`, as `min`, `max` or `operator_required`",
    ),
    (
        &["limits", "approval", "interlocks"],
        "in a setting or an action",
    ),
    (
        &["watchdog_s", "watchdog_action", "estop"],
        "under `safety`",
    ),
    (&["risk"], "under `device`, or in a setting or an action"),
    (
        &["reviewed_by"],
        "in the frontmatter of DEVICE.md, or under `device`",
    ),
    (
        &["safety", "settings", "actions"],
        "at the top level of descriptor.yaml",
    ),
];

/// Other words for an enforced key. They may be a package's own, so they are only warned of.
const SYNONYMS: [(Keys, &str); 3] = [
    (&["range", "bounds", "min_value", "max_value"], "limits"),
    (
        &[
            "confirm",
            "needs_approval",
            "requires_approval",
            "approval_required",
        ],
        "approval",
    ),
    (&["parameters", "arguments", "args"], "params"),
];

impl Reader<'_> {
    /// Checks the keys of a map that may hold keys of its own.
    pub fn open_keys(&mut self, map: &Node, enforced: &[Keys]) {
        let enforced = || enforced.iter().copied().flatten().copied();
        for (key, node) in map.entries() {
            let word = match node.data {
                Data::Cut => match meant_as_key(map, key) {
                    Some(word) => word,
                    None => continue,
                },
                _ if enforced().any(|known| known == key) => continue,
                _ => key,
            };
            if let Some(known) = nearest(word, enforced()) {
                if matches!(node.data, Data::Cut) {
                    let fix = format!("write `{known}: VALUE`, with a space after the colon");
                    self.error(
                        node,
                        format!("`{key}` is read as a key without a value"),
                        fix,
                    );
                } else if !extends(map, key, known) {
                    let cause = format!("unknown key `{key}` is too like one that is enforced");
                    self.error(node, cause, format!("did you mean `{known}`?"));
                }
            } else if let Some(home) = home_of(map, word) {
                self.error(
                    node,
                    format!("`{word}` has no effect here"),
                    format!("put it {home}"),
                );
            } else if let Some(meant) = lookup(&SYNONYMS, word)
                && enforced().any(|known| known == meant)
                && map.get(meant).is_none()
            {
                let cause = format!("`{word}` is served, but not enforced");
                self.warn(node, cause, format!("to enforce it, write `{meant}`"));
            }
        }
    }

    /// Checks the keys of a map that may hold no others.
    pub fn closed_keys(&mut self, map: &Node, known: Keys) {
        for (key, node) in map.entries() {
            if matches!(node.data, Data::Cut) || !known.contains(&key.as_str()) {
                let fix = match known.iter().find(|known| key.starts_with(**known)) {
                    Some(known) => format!("did you mean `{known}: VALUE`?"),
                    None => did_you_mean(key, known.iter().copied()),
                };
                self.error(node, format!("unknown key `{key}`"), fix);
            }
        }
    }
}

fn lookup(table: &[(Keys, &'static str)], word: &str) -> Option<&'static str> {
    let has_word = |keys: &Keys| keys.iter().any(|key| key.eq_ignore_ascii_case(word));
    table
        .iter()
        .find(|(keys, _)| has_word(keys))
        .map(|(_, text)| *text)
}

/// Where the safeguard that `word` names has an effect. A number under any name that starts with
/// `watchdog` is meant as one, unless `map` already sets it.
fn home_of(map: &Node, word: &str) -> Option<&'static str> {
    let is_watchdog = word.to_lowercase().starts_with("watchdog")
        && map
            .get(word)
            .is_some_and(|it| matches!(it.data, Data::Number(_)))
        && map.get("watchdog_s").is_none();
    lookup(&HOMES, word).or(is_watchdog.then_some("under `safety`, as `watchdog_s`"))
}

/// The first word of a key without a value, unless it is only the rest of a note.
fn meant_as_key<'k>(map: &Node, key: &'k str) -> Option<&'k str> {
    let (word, rest) = key.split_at(key.find([':', '=', ' ']).unwrap_or(key.len()));
    let is_rule = rest.starts_with([':', '=']) || ["confirm", "forbid"].contains(&rest.trim());
    (is_rule || map.get("notes").is_none()).then_some(word)
}

/// Whether `key` adds to a key beside it, as `duration_s` does to `duration`.
fn extends(map: &Node, key: &str, known: &str) -> bool {
    let suffix = key
        .strip_prefix(known)
        .and_then(|rest| rest.strip_prefix('_'));
    suffix.is_some_and(|suffix| !suffix.is_empty()) && map.get(known).is_some()
}
