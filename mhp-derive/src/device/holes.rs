//! Holds the `{holes}` of commands against the type that fills them.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::LitStr;

use super::model::{Capability, Kind, for_channel};
use super::types::Types;

/// Each command with the name in each of its holes. Its other flaws are found at start.
pub(super) fn names<'a>(capability: &'a Capability) -> Vec<(&'a LitStr, String)> {
    let mut names = Vec::new();
    for command in capability.commands.iter().flatten() {
        let text = for_channel(command, capability.ty.channels).replace("{{", "");
        for (hole, _) in (text.split('{').skip(1)).filter_map(|rest| rest.split_once('}')) {
            let name = hole.split_once(':').map_or(hole, |(name, _)| name);
            names.push((command, name.to_owned()));
        }
    }
    names
}

/// Statements that fail to compile at a command whose hole names no field.
pub(super) fn assertions(capability: &Capability, types: &Types) -> TokenStream {
    let (value, checked) = (&capability.ty.value, types.of(&capability.ty.value));
    let fields = quote!(<#checked as ::mhp::Schema>::FIELDS);
    let fault = match capability.kind {
        Kind::Action => format!("is no parameter; name a field of `{}`", quote!(#value)),
        _ => "is no part of the value; write `{}`, or name a struct's field".to_owned(),
    };
    let assertion = |(command, name): (&LitStr, String)| {
        let message = format!("`{{{name}}}` {fault} as serde spells it");
        // A length is worked out by `cargo check`, which a `const` block is not.
        quote_spanned! {command.span()=>
            let _: [(); match ::mhp::__derive::may_fill(#fields, #name) {
                true => 0,
                false => ::core::panic!("{}", #message),
            }];
        }
    };
    names(capability).into_iter().map(assertion).collect()
}
