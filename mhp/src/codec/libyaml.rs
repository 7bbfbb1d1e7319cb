//! What both of our readers need around their ports of libyaml.

/// The offset of the first `%TAG` directive. The parser compares each with all before it, and
/// copies its prefix, however long, into every use.
pub(super) fn tag_directive(text: &str) -> Option<usize> {
    const BEFORE_A_LINE: [char; 6] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}', '\u{feff}'];
    let mut places = text.match_indices("%TAG").map(|(at, _)| at);
    places.find(|&at| at == 0 || text[..at].ends_with(BEFORE_A_LINE))
}

/// Sets apart each comma that may end a tag. `libyaml-safer` panics on one that touches it.
pub(super) fn space_after_tags(text: &str) -> String {
    let may_be_tag = |head: &&str| {
        head.rsplit([' ', '\n'])
            .next()
            .is_some_and(|word| word.contains('!'))
    };
    let mut spaced = String::with_capacity(text.len());
    for piece in text.split_inclusive(',') {
        match piece.strip_suffix(',').filter(may_be_tag) {
            Some(head) => spaced.extend([head, " ,"]),
            None => spaced.push_str(piece),
        }
    }
    spaced
}

/// The fix for a word that [`starts_with_indicator`].
pub(super) const QUOTE_INDICATOR: &str =
    "quote text that starts with `%`, `*`, `&`, `@` or a backtick";

/// Whether the parser stopped in a word that cannot be text without quotes, as `%RH` and `*IDN?`.
pub(super) fn starts_with_indicator(text: &str, stop: usize) -> bool {
    let read = &text[..text.floor_char_boundary(stop)];
    let start = read
        .rfind([' ', '\n', '[', '{', ','])
        .map_or(0, |at| at + 1);
    text[start..].starts_with(['%', '*', '&', '@', '`'])
}
