//! Checks each type of value once, so that a missing derive is one error and not one for each use.

use std::collections::{HashMap, HashSet};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use super::model::{Capability, Device, Kind};

#[derive(Default)]
pub(super) struct Types {
    /// Associated constants. Each compiles only if its type has one trait.
    pub(super) checks: TokenStream,
    /// The last of them for each type, by its spelling.
    last: HashMap<String, Ident>,
}

impl Types {
    pub(super) fn check(device: &Device) -> Self {
        let (mut types, mut seen) = (Self::default(), HashSet::new());
        if device.is_generic() {
            return types;
        }
        for (ty, check) in device.capabilities.iter().flat_map(needs) {
            if !seen.insert((spelling(ty), check)) {
                continue;
            }
            let name = format_ident!("__MHP_CHECK_{}", seen.len());
            let (check, checked) = (Ident::new(check, ty.span()), types.of(ty));
            let call = quote_spanned!(ty.span()=> ::mhp::__derive::#check::<#checked>());
            types
                .checks
                .extend(quote!(#[doc(hidden)] const #name: bool = #call;));
            types.last.insert(spelling(ty), name);
        }
        types
    }

    /// `ty` itself, or after a failed check a type of which the compiler says no more.
    pub(super) fn of(&self, ty: &Type) -> TokenStream {
        match self.last.get(&spelling(ty)) {
            Some(check) => {
                let verdict = quote!({ Self::#check });
                quote_spanned!(ty.span()=> ::mhp::__derive::Checked<#ty, #verdict>)
            }
            None => ty.to_token_stream(),
        }
    }
}

/// Just what the bindings use: a template needs no serde, and a handler only one direction.
fn needs<'a>(capability: &'a Capability) -> impl Iterator<Item = (&'a Type, &'static str)> {
    let (value, result) = (&capability.ty.value, &capability.ty.result);
    let (is_handled, is_signal) = (
        capability.handler.is_some(),
        capability.kind == Kind::Signal,
    );
    let is_read = capability.validate.is_some() || (is_handled && !is_signal);
    let given = if is_signal { value } else { result };
    let needs = [
        Some((value, "has_shape")),
        is_read.then_some((value, "can_be_read")),
        Some((result, "has_shape")),
        is_handled.then_some((given, "can_be_written")),
    ];
    (needs.into_iter().flatten()).filter(|(ty, _)| spelling(ty) != "()")
}

fn spelling(ty: &Type) -> String {
    ty.to_token_stream().to_string()
}
