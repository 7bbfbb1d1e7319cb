//! Gathers a derive's errors, so that one compile reports them all.

use std::fmt::Display;

use quote::ToTokens;

#[derive(Default)]
#[must_use = "call `finish`, or the errors are lost"]
pub(crate) struct Errors(Vec<syn::Error>);

impl Errors {
    /// Records a message that points at `tokens`. It should say the fix.
    pub(crate) fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or else `None` with the error recorded.
    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn finish(self) -> syn::Result<()> {
        let all = self.0.into_iter().reduce(|mut all, next| {
            all.combine(next);
            all
        });
        all.map_or(Ok(()), Err)
    }
}
