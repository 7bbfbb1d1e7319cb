//! Reads the keys of an attribute: `#[name(flag, key = value, list(a, b))]`.

use quote::ToTokens;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, ExprLit, Lit, LitStr, Meta, Result, Token, TypePath};

use crate::errors::Errors;

/// The keys of every `#[attribute(..)]`, in order.
pub(crate) fn all_keys(
    attributes: &[Attribute],
    attribute: &str,
    errors: &mut Errors,
) -> Vec<Meta> {
    let parser = |input: ParseStream| input.parse_terminated(key, Token![,]);
    let with_fix = |error: Error| {
        let fix = format!("write `#[{attribute}(key = value, key = value)]`");
        Error::new(error.span(), format!("{error}; {fix}"))
    };
    attributes
        .iter()
        .filter(|candidate| candidate.path().is_ident(attribute))
        .filter(|candidate| !matches!(candidate.meta, Meta::Path(_)))
        .filter_map(|candidate| errors.keep(candidate.parse_args_with(parser).map_err(with_fix)))
        .flatten()
        .collect()
}

/// `link = Vendor<Sdk>` holds a type, which is no expression until it is spelt `Vendor::<Sdk>`.
fn key(input: ParseStream) -> Result<Meta> {
    let is_link = (input.cursor().ident()).is_some_and(|(name, _)| name == "link");
    if !(is_link && input.peek2(Token![=]) && input.peek3(syn::Ident)) {
        return input.parse();
    }
    let (name, equals): (syn::Ident, Token![=]) = (input.parse()?, input.parse()?);
    let mut path = input.parse::<TypePath>()?.path;
    for segment in &mut path.segments {
        if let syn::PathArguments::AngleBracketed(generic) = &mut segment.arguments {
            generic.colon2_token = Some(Token![::](segment.ident.span()));
        }
    }
    Ok(syn::parse_quote!(#name #equals #path))
}

/// The attribute called `name`, or else one that is a letter off. The compiler reports that one and
/// suggests `name`, so reading it as meant keeps the mistake to one error.
pub(crate) fn meant_as<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    let distance = |attribute: &Attribute| {
        let typed = attribute.path().get_ident()?.to_string();
        Some(strsim::osa_distance(&typed, name))
    };
    (0..=1).find_map(|most| attributes.iter().find(|it| distance(it) == Some(most)))
}

/// [`all_keys`], less those that repeat or are not `known`, which are errors.
pub(crate) fn keys(
    attributes: &[Attribute],
    attribute: &str,
    known: &[&str],
    errors: &mut Errors,
) -> Vec<Meta> {
    let mut keys: Vec<Meta> = Vec::new();
    for key in all_keys(attributes, attribute, errors) {
        let typed = name(&key);
        if !known.contains(&typed.as_str()) {
            let hint = did_you_mean(&typed, known);
            let message = format!("`#[{attribute}]` has no key `{typed}`; {hint}");
            errors.at(key.path(), message);
        } else if keys.iter().any(|earlier| name(earlier) == typed) {
            errors.at(&key, format!("`{typed}` is given twice; remove one"));
        } else {
            keys.push(key);
        }
    }
    keys
}

/// The tail of a message about an unknown name: the likely one, or else the choices.
pub(crate) fn did_you_mean(typed: &str, known: &[&str]) -> String {
    let distance = |name: &str| strsim::osa_distance(typed, name);
    let misspelt = (known.iter().min_by_key(|name| distance(name)))
        .filter(|name| distance(name) <= 1 + name.len() / 6);
    // As `maximum` for `max`.
    let is_spelt_out =
        |name: &str| (typed.strip_prefix(name)).is_some_and(|rest| !rest.contains('_'));
    let spelt_out =
        || (known.iter().filter(|name| is_spelt_out(name))).max_by_key(|name| name.len());
    match misspelt.or_else(spelt_out) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

pub(crate) fn name(key: &Meta) -> String {
    key.path().to_token_stream().to_string()
}

/// Checks that `key` stands alone.
pub(crate) fn flag(key: &Meta) -> Result<()> {
    match key {
        Meta::Path(_) => Ok(()),
        _ => Err(malformed(key, key, "takes no value", "")),
    }
}

/// The right side of `key = value`. The error shows `example` as the value.
pub(crate) fn value<'a>(key: &'a Meta, example: &str) -> Result<&'a Expr> {
    match key {
        Meta::NameValue(pair) => Ok(ungroup(&pair.value)),
        _ => Err(malformed(
            key,
            key,
            "needs a value",
            &format!(" = {example}"),
        )),
    }
}

/// The right side of `key = "text"`.
pub(crate) fn text(key: &Meta) -> Result<LitStr> {
    match value(key, "\"...\"")? {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Ok(text.clone()),
        other => Err(malformed(key, other, "needs quoted text", " = \"...\"")),
    }
}

/// The items of `key(a, b)`, of which there is at least one.
pub(crate) fn list(key: &Meta) -> Result<Vec<Expr>> {
    let items = match key {
        Meta::List(list) => {
            list.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
        }
        _ => Punctuated::new(),
    };
    if items.is_empty() {
        return Err(malformed(key, key, "needs a list", "(a, b)"));
    }
    Ok(items.iter().map(ungroup).cloned().collect())
}

/// An error at `tokens` that shows how `key` is written: its name, then `tail`.
pub(crate) fn malformed(key: &Meta, tokens: impl ToTokens, fault: &str, tail: &str) -> Error {
    let name = name(key);
    Error::new_spanned(tokens, format!("`{name}` {fault}; write `{name}{tail}`"))
}

/// Looks through the invisible brackets that `macro_rules!` puts round an expression.
pub(crate) fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        _ => expr,
    }
}
