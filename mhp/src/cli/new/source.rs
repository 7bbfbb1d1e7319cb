//! Spells names, comments and attributes. Text from a package reaches the code only through these,
//! or as a `{:?}` literal.

use std::collections::HashSet;

/// rustfmt's limits for a comment that is indented once, and for an attribute on one line.
const COMMENT_WIDTH: usize = 92;
const ATTRIBUTE_WIDTH: usize = 70;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split_whitespace().any(|keyword| keyword == word)
}

/// The ASCII words of a name, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The identifiers of one scope.
#[derive(Default)]
pub(super) struct Scope(HashSet<String>);

impl Scope {
    pub fn without(taken: &str) -> Self {
        Self(taken.split_whitespace().map(Into::into).collect())
    }

    /// A free snake-case name. `kind` tells it from a keyword or a namesake.
    pub fn snake(&mut self, name: &str, kind: &str) -> String {
        let name = words(name).join("_");
        let name = match name.starts_with(char::is_alphabetic) {
            true => name,
            false => format!("{kind}_{name}").trim_end_matches('_').into(),
        };
        self.claim(&name, &format!("{name}_{kind}"))
    }

    /// A free name for a type.
    pub fn camel(&mut self, name: &str, kind: &str) -> String {
        let capital = |word: &String| word[..1].to_uppercase() + &word[1..];
        let name: String = words(name).iter().map(capital).collect();
        let name = match name.starts_with(char::is_alphabetic) && name.contains(char::is_lowercase)
        {
            true => name,
            false => format!("{kind}{name}"),
        };
        self.claim(&name, &format!("{name}{kind}"))
    }

    fn claim(&mut self, first: &str, second: &str) -> String {
        let numbered = (2..).map(|number| format!("{second}{number}"));
        let mut names = [first.to_owned(), second.to_owned()]
            .into_iter()
            .chain(numbered);
        let free = names.find(|name| !is_keyword(name) && self.0.insert(name.clone()));
        free.expect("the numbers do not run out")
    }
}

/// `text` on one line, with nothing in it that a compiler or a terminal would act on.
pub(super) fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let words = text.split_whitespace();
    let words: Vec<String> = words
        .map(|word| word.chars().map(escape).collect())
        .collect();
    words.join(" ")
}

/// Wrapped lines that begin with `marker`.
pub(super) fn comment(marker: &str, text: &str) -> String {
    // At the start of a line, Markdown would make these a list, a quote, a heading or code.
    let is_markup = |word: &str| {
        let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
        word.starts_with(['-', '+', '*', '>', '#', '~', '['])
            || word.starts_with("```")
            || matches!(rest, "." | ")")
    };
    let mut lines: Vec<String> = Vec::new();
    for word in plain(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= COMMENT_WIDTH || is_markup(word) => {
                line.extend([" ", word]);
            }
            None if is_markup(word) => lines.push(format!("Note: {word}")),
            _ => lines.push(word.into()),
        }
    }
    lines
        .iter()
        .map(|line| format!("{marker} {line}\n"))
        .collect()
}

pub(super) fn doc(notes: Option<&String>) -> String {
    comment("///", notes.map_or("", String::as_str))
}

/// As many `#[name(..)]` as the keys need for each to stay on one line.
pub(super) fn attributes(name: &str, keys: &[String]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for key in keys {
        match lines.last_mut() {
            Some(line) if line.len() + 2 + key.len() <= ATTRIBUTE_WIDTH => line.extend([", ", key]),
            _ => lines.push(key.clone()),
        }
    }
    lines
        .iter()
        .map(|line| format!("#[{name}({line})]\n"))
        .collect()
}

/// One quoted text, or a list of them.
pub(super) fn texts(texts: &[String]) -> String {
    match texts {
        [only] => format!("{only:?}"),
        _ => format!("{texts:?}"),
    }
}
