//! `#[derive(Device)]`: parse, check, expand.

mod bind;
mod check;
mod expand;
mod field_type;
mod holes;
mod model;
mod parse;
mod types;
mod values;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use crate::errors::Errors;

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let device = parse::device(input, &mut errors);
    check::device(&device, &mut errors);
    match errors.finish() {
        Ok(()) => expand::implementation(&device),
        Err(errors) => expand::stub(&device, &errors.into_compile_error()),
    }
}
