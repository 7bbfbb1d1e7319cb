//! Finds the name that a mistyped one was meant to be.

/// No real name is this long, and comparing costs the product of two lengths.
const LONGEST_NAME: usize = 128;

/// The known name closest to `typed`, if one is close enough to be a slip.
pub(crate) fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let typed = fold(typed);
    known
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, &fold(name)), name))
        .filter(|(distance, name)| *distance <= 1 + name.len() / 8)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// The tail of a message about an unknown name: the likely one, or else the choices.
pub(crate) fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("use one of: {}", known.join(", ")),
    }
}

/// Letter case and word separators never tell two names apart.
fn fold(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}
