//! The rules of serde's `rename_all`.

use syn::{Error, LitStr, Result};

use crate::attrs;

const RULES: &[&str] = &[
    "lowercase",
    "UPPERCASE",
    "PascalCase",
    "camelCase",
    "snake_case",
    "SCREAMING_SNAKE_CASE",
    "kebab-case",
    "SCREAMING-KEBAB-CASE",
];

/// One of [`RULES`].
#[derive(Clone, Copy)]
pub(super) struct Case(&'static str);

impl Case {
    pub(super) fn parse(rule: &LitStr) -> Result<Self> {
        let typed = rule.value();
        let known = RULES.iter().find(|known| **known == typed);
        known.map(|known| Self(known)).ok_or_else(|| {
            let hint = attrs::did_you_mean(&typed, RULES);
            Error::new_spanned(rule, format!("unknown case `{typed}`; {hint}"))
        })
    }

    /// Renames a field, taken to be in snake case.
    pub(super) fn field(self, name: &str) -> String {
        let pascal = || {
            let capitalise = |word| with_first(word, char::to_ascii_uppercase);
            name.split('_').map(capitalise).collect::<String>()
        };
        match self.0 {
            "UPPERCASE" | "SCREAMING_SNAKE_CASE" => name.to_ascii_uppercase(),
            "PascalCase" => pascal(),
            "camelCase" => with_first(&pascal(), char::to_ascii_lowercase),
            "kebab-case" => name.replace('_', "-"),
            "SCREAMING-KEBAB-CASE" => name.replace('_', "-").to_ascii_uppercase(),
            _ => name.to_owned(),
        }
    }

    /// Renames a variant, taken to be in Pascal case.
    pub(super) fn variant(self, name: &str) -> String {
        match self.0 {
            "lowercase" => name.to_ascii_lowercase(),
            "UPPERCASE" => name.to_ascii_uppercase(),
            "PascalCase" => name.to_owned(),
            "camelCase" => with_first(name, char::to_ascii_lowercase),
            _ => {
                let mut snake = String::new();
                for character in name.chars() {
                    if character.is_uppercase() && !snake.is_empty() {
                        snake.push('_');
                    }
                    snake.push(character.to_ascii_lowercase());
                }
                self.field(&snake)
            }
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut characters = word.chars();
    let first = characters.next().as_ref().map(change);
    first.into_iter().chain(characters).collect()
}
