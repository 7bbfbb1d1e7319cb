//! Reads a field's type by its spelling: `Signal<T>`, `Setting<T>`, `Action<I, O>` or an array of one.

use syn::{Error, Expr, ExprLit, GenericArgument, Lit, PathArguments, Result, Type, parse_quote};

use super::model::{FieldType, Kind};
use crate::attrs;

const MOST_CHANNELS: usize = 1024;

pub(super) fn read(written: &Type, kind: Kind) -> Result<FieldType<'_>> {
    let (single, channels) = match ungroup(written) {
        Type::Array(array) => (ungroup(&array.elem), Some(channel_count(&array.len)?)),
        single => (single, None),
    };
    let arguments = arguments_of(single, kind.type_name());
    let unit = || parse_quote!(());
    let (value, result) = match (kind, arguments.as_deref()) {
        (Kind::Action, Some([])) => (unit(), unit()),
        (Kind::Action, Some([params, result])) => ((*params).clone(), (*result).clone()),
        (_, Some([value])) => ((*value).clone(), unit()),
        _ => return Err(mismatch(single, kind)),
    };
    Ok(FieldType {
        written,
        value,
        result,
        channels,
    })
}

/// Whether it is spelt `bool` or `Option<bool>`.
pub(super) fn is_boolean(ty: &Type) -> bool {
    match arguments_of(ty, "Option").as_deref() {
        Some([inner]) => is_boolean(inner),
        _ => arguments_of(ty, "bool").is_some(),
    }
}

/// The type arguments, if `ty` is called `name`.
fn arguments_of<'a>(ty: &'a Type, name: &str) -> Option<Vec<&'a Type>> {
    let Type::Path(path) = ungroup(ty) else {
        return None;
    };
    let last = (path.path.segments.last()).filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(generic) = &last.arguments else {
        return Some(Vec::new());
    };
    let as_type = |argument: &'a GenericArgument| match argument {
        GenericArgument::Type(ty) => Some(ungroup(ty)),
        _ => None,
    };
    generic.args.iter().map(as_type).collect()
}

fn mismatch(ty: &Type, kind: Kind) -> Error {
    let (attribute, name) = (kind.attribute(), kind.type_name());
    let is_spelt_as =
        |other: &Kind| *other != kind && arguments_of(ty, other.type_name()).is_some();
    let fix = match (Kind::ALL.into_iter().find(is_spelt_as), kind) {
        (Some(other), _) => format!("change the type, or write `#[{}(..)]`", other.attribute()),
        (None, Kind::Action) => "write `Action`, or `Action<Params, Output>`".to_owned(),
        (None, _) => format!("write `{name}<T>`, where `T` is the type of its value"),
    };
    let message = format!("`#[{attribute}]` needs a field of type `{name}`; {fix}");
    Error::new_spanned(ty, message)
}

fn channel_count(length: &Expr) -> Result<usize> {
    if let Expr::Lit(ExprLit {
        lit: Lit::Int(count),
        ..
    }) = attrs::ungroup(length)
        && let Ok(count @ 1..=MOST_CHANNELS) = count.base10_parse()
    {
        return Ok(count);
    }
    let message =
        format!("each channel is named at compile time; write a number from 1 to {MOST_CHANNELS}");
    Err(Error::new_spanned(length, message))
}

/// Looks through the invisible brackets that `macro_rules!` puts round a type.
fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        _ => ty,
    }
}
