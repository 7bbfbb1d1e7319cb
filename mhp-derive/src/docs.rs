//! Turns doc comments into notes.

use syn::Attribute;

use crate::attrs;

/// The doc comment as prose: wrapped lines are joined, and paragraphs and list items stay apart.
pub(crate) fn notes(attributes: &[Attribute]) -> Option<String> {
    let comments: Vec<String> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| Some(attrs::text(&attribute.meta).ok()?.value()))
        .collect();
    let mut notes = String::new();
    let mut after_blank = false;
    for line in comments.join("\n").lines().map(str::trim) {
        if !line.is_empty() && !notes.is_empty() {
            notes.push_str(match after_blank {
                true => "\n\n",
                false if starts_item(line) => "\n",
                false => " ",
            });
        }
        notes.push_str(line);
        after_blank = line.is_empty();
    }
    (!notes.is_empty()).then_some(notes)
}

fn starts_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|character: char| character.is_ascii_digit());
    line.starts_with("- ") || line.starts_with("* ") || after_number.starts_with(". ")
}
