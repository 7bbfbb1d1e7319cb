//! Gathers a derive's errors, so that one compile reports them all.

use std::fmt::Display;

use quote::ToTokens;

#[derive(Default)]
#[must_use = "call `finish`, or the errors are lost"]
pub(crate) struct Errors(Option<syn::Error>);

impl Errors {
    /// Records a message that points at `tokens`. It should say the fix.
    pub(crate) fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or else `None` with the error recorded.
    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn finish(self) -> syn::Result<()> {
        self.0.map_or(Ok(()), Err)
    }

    fn push(&mut self, error: syn::Error) {
        match &mut self.0 {
            Some(earlier) => earlier.combine(error),
            None => self.0 = Some(error),
        }
    }
}
