//! Reads the value of one key.

use quote::ToTokens;
use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, Meta, Result, Type};

use super::model::{Estop, Interlock, Stopped};
use crate::attrs::{self, malformed, ungroup};

const MOST_SECONDS: f64 = 1e9;

/// `key = word`, where the word is one of `choices`.
pub(super) fn choice(key: &Meta, choices: &[&str]) -> Result<Ident> {
    let written = attrs::value(key, choices[0])?;
    let is_choice = |word: &str| choices.contains(&word);
    match (as_word(written), as_text(written).map(LitStr::value)) {
        (Some(word), _) if is_choice(&word.to_string()) => Ok(word.clone()),
        (_, Some(word)) if is_choice(&word) => {
            let tail = format!(" = {word}");
            Err(malformed(key, written, "takes no quotes", &tail))
        }
        _ => {
            let (name, choices) = (attrs::name(key), choices.join(", "));
            let message = format!("`{name}` has no such value; use one of: {choices}");
            Err(Error::new_spanned(written, message))
        }
    }
}

pub(super) fn seconds(key: &Meta) -> Result<f64> {
    let written = attrs::value(key, "2.5")?;
    let seconds = match written {
        Expr::Lit(ExprLit { lit, .. }) => match lit {
            Lit::Int(whole) => whole.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        _ => None,
    };
    let fault = "needs a number of seconds, above 0 and up to 1e9";
    (seconds.filter(|seconds| *seconds > 0.0 && *seconds <= MOST_SECONDS))
        .ok_or_else(|| malformed(key, written, fault, " = 2.5"))
}

/// Seconds, or `None` for `forever`.
pub(super) fn age(key: &Meta) -> Result<Option<f64>> {
    match attrs::value(key, "2.5")? {
        written if is_word(written, "forever") => Ok(None),
        written => seconds(key).map(Some).map_err(|_| {
            let fault = "needs a number of seconds above 0, or `forever`";
            malformed(key, written, fault, " = 2.5")
        }),
    }
}

/// A function or a closure.
pub(super) fn handler(key: &Meta) -> Result<Expr> {
    match attrs::value(key, "Self::handler")? {
        written @ (Expr::Path(_) | Expr::Closure(_)) => Ok(written.clone()),
        other => Err(malformed(
            key,
            other,
            "names a function",
            " = Self::handler",
        )),
    }
}

/// One template, or a list of them.
pub(super) fn templates(key: &Meta) -> Result<Vec<LitStr>> {
    let wrong = |tokens: &Expr| {
        let fault = "needs quoted text, or a list of it such as `[\"A\", \"B\"]`";
        malformed(key, tokens, fault, " = \"...\"")
    };
    let text = |item| as_text(item).cloned().ok_or_else(|| wrong(item));
    match attrs::value(key, "\"...\"")? {
        Expr::Array(list) if !list.elems.is_empty() => list.elems.iter().map(text).collect(),
        single => Ok(vec![text(single)?]),
    }
}

pub(super) fn link(key: &Meta) -> Result<Type> {
    match attrs::value(key, "Line")? {
        Expr::Path(path) => syn::parse2(path.to_token_stream()),
        other => Err(malformed(key, other, "names a type", " = Line")),
    }
}

pub(super) fn link_config(key: &Meta) -> Result<Vec<(Ident, Expr)>> {
    let wrong = |tokens: &dyn ToTokens| malformed(key, tokens, "needs pairs", "(timeout = 5)");
    let items = attrs::list(key).map_err(|_| wrong(key))?;
    let pair = |item| {
        let (name, value) = as_pair(item).ok_or_else(|| wrong(item))?;
        Ok((name.clone(), value.clone()))
    };
    items.iter().map(pair).collect()
}

pub(super) fn estop(key: &Meta) -> Result<Estop> {
    let by_handler = handler(key).map(Estop::Handler);
    by_handler.or_else(|_| templates(key).map(Estop::Commands))
}

pub(super) fn stopped(key: &Meta) -> Result<Stopped> {
    let example = "(query = \"STATE?\", reply = \"IDLE\")";
    let written = attrs::value(key, example)?;
    let items: Vec<&Expr> = match written {
        _ if is_word(written, "unobservable") => return Ok(Stopped::Unobservable),
        Expr::Path(_) | Expr::Closure(_) => return Ok(Stopped::Handler(written.clone())),
        Expr::Paren(single) => vec![&single.expr],
        Expr::Tuple(several) => several.elems.iter().collect(),
        _ => Vec::new(),
    };
    let text_of = |wanted: &str| {
        let mut pairs = items.iter().filter_map(|item| as_pair(item));
        as_text(pairs.find(|(name, _)| *name == wanted)?.1).cloned()
    };
    match (text_of("query"), text_of("reply")) {
        (Some(query), reply) if items.len() == 1 + usize::from(reply.is_some()) => {
            Ok(Stopped::Query(query, reply))
        }
        _ => {
            let fault = "needs a query, a handler or `unobservable`";
            Err(malformed(key, written, fault, &format!(" = {example}")))
        }
    }
}

pub(super) fn interlocks(key: &Meta) -> Result<Vec<Interlock>> {
    let interlock = |item| match (as_word(item), as_text(item)) {
        (Some(field), _) => Ok(Interlock::Field(field.clone())),
        (_, Some(name)) => Ok(Interlock::WireName(name.clone())),
        _ => Err(malformed(key, item, "names signals", "(door_closed)")),
    };
    attrs::list(key)?.iter().map(interlock).collect()
}

fn as_word(expr: &Expr) -> Option<&Ident> {
    match ungroup(expr) {
        Expr::Path(path) => path.path.get_ident(),
        _ => None,
    }
}

fn is_word(expr: &Expr, expected: &str) -> bool {
    as_word(expr).is_some_and(|word| word == expected)
}

fn as_text(expr: &Expr) -> Option<&LitStr> {
    match ungroup(expr) {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text),
        _ => None,
    }
}

fn as_pair(expr: &Expr) -> Option<(&Ident, &Expr)> {
    match expr {
        Expr::Assign(pair) => Some((as_word(&pair.left)?, &pair.right)),
        _ => None,
    }
}
