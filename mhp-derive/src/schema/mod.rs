//! `#[derive(Schema)]`: parse, check, expand.

mod case;
mod check;
mod expand;
mod parse;
mod serde;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::errors::Errors;

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let item = parse::item(input, &mut errors);
    check::item(&item, &mut errors);
    match errors.finish() {
        Ok(()) => expand::implementation(&item),
        Err(errors) => {
            let mut tokens = errors.into_compile_error();
            tokens.extend(expand::stub(input));
            tokens
        }
    }
}
