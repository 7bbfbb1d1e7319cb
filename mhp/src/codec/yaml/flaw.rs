//! A document's limits, and what is said of one that cannot be read.

use crate::codec::libyaml::{QUOTE_INDICATOR, starts_with_indicator};

pub(super) const MAX_DEPTH: usize = 64;
pub(super) const MAX_MEMBERS: usize = 4096;
/// What a document may hold once its aliases are expanded.
pub(super) const MAX_NODES: usize = 200_000;
pub(super) const MAX_TEXT_BYTES: usize = 4 << 20;

const FLATTEN: &str = "make the file smaller and flatter";

/// Something wrong with the text of a document.
#[derive(Debug)]
pub(crate) struct Flaw {
    /// Its byte offset.
    pub at: usize,
    pub cause: String,
    pub fix: &'static str,
}

impl Flaw {
    pub(super) fn new(at: usize, cause: impl Into<String>, fix: &'static str) -> Self {
        let cause = cause.into();
        Self { at, cause, fix }
    }

    pub(super) fn too_deep(at: usize) -> Self {
        let cause = format!("values nest more than {MAX_DEPTH} deep");
        Self::new(at, cause, FLATTEN)
    }

    pub(super) fn too_wide(at: usize) -> Self {
        let cause = format!("a list or map has more than {MAX_MEMBERS} members");
        Self::new(at, cause, FLATTEN)
    }

    pub(super) fn too_large(at: usize) -> Self {
        let cause = format!(
            "with its aliases expanded the file is too large: the limits are {MAX_NODES} values, \
             {} MiB of text and 100 expansions for each value written",
            MAX_TEXT_BYTES >> 20
        );
        Self::new(at, cause, FLATTEN)
    }

    /// Neither parser says on which line it met one.
    pub(super) fn control_character(text: &str) -> Self {
        let is_refused = |c: char| {
            matches!(c, '\u{fffe}' | '\u{ffff}')
                || (c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}'))
        };
        Self::new(
            text.find(is_refused).unwrap_or(0),
            "this is not valid YAML: control characters are not allowed",
            "remove the invisible character",
        )
    }

    /// Puts the parser's `problem` in our words, with its likely fix.
    pub(super) fn syntax(text: &str, at: usize, problem: &str) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(at));
        if problem.starts_with("repetition limit") {
            // The parser's own bound on aliases can come before ours.
            return Self::too_large(at);
        }
        if problem.starts_with("control characters") {
            return Self::control_character(text);
        }
        if problem.contains("more than one document") {
            let at = at + after.find("\n---").map_or(0, |end| end + 1);
            let cause = "a second YAML document starts here";
            return Self::new(at, cause, "remove this `---`");
        }
        let line = &text[before.rfind('\n').map_or(0, |end| end + 1)..];
        let fix = if line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces, not tabs"
        } else if line.starts_with("```") {
            "remove the Markdown fence"
        } else if problem.contains("`!tag`") {
            "remove the tag, or quote text that starts with `!`"
        } else if problem.starts_with("unknown anchor") {
            "quote text that starts with `*`, or define the alias's anchor above it"
        } else if starts_with_indicator(text, at) {
            QUOTE_INDICATOR
        } else {
            "quote the value if it is prose that holds `: `, `#` or a bracket; \
             otherwise check the indentation and brackets"
        };
        Self::new(at, format!("this is not valid YAML: {problem}"), fix)
    }
}
