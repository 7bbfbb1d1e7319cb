//! Writes the keys as calls of `Shape`'s public builders.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::ShapeKeys;
use super::operand::Operand;

/// A chain such as `.unit("mL").max(10)`, to follow an expression of type `Shape`.
impl ToTokens for ShapeKeys {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let mut call = |builder: TokenStream, argument: Option<TokenStream>| {
            tokens.extend(argument.map(|argument| quote!(.#builder(#argument))));
        };
        call(quote!(unit), argument(&self.unit));
        call(quote!(min), argument(&self.min));
        call(quote!(max), argument(&self.max));
        call(quote!(resolution), argument(&self.resolution));
        // `max_len` goes first, or a `min_len` at the old maximum would look like a fixed length.
        call(quote!(max_len), count(&self.max_len));
        call(quote!(min_len), count(&self.min_len));
        call(quote!(max_bytes), count(&self.max_bytes));
        call(quote!(source), argument(&self.source));
        call(quote!(default_value), argument(&self.default));
        call(
            quote!(operator_required),
            self.operator_required.then(TokenStream::new),
        );
        let choices = &self.one_of;
        let values = quote!([#(::mhp::serde_json::Value::from(#choices)),*]);
        call(quote!(one_of), (!choices.is_empty()).then_some(values));
    }
}

impl ShapeKeys {
    /// A literal stays untyped, so that `20` serves an `f64` and `"idle"` a `String`.
    pub(crate) fn initial(&self, ty: &TokenStream) -> Option<TokenStream> {
        let initial = self.initial.as_ref()?;
        Some(match initial.known {
            Some(_) => quote!(#initial),
            None => quote!({ let __initial: #ty = #initial; __initial }),
        })
    }
}

fn argument(value: &Option<impl ToTokens>) -> Option<TokenStream> {
    value.as_ref().map(ToTokens::to_token_stream)
}

/// As written, since the builder takes a `usize`.
fn count(value: &Option<Operand>) -> Option<TokenStream> {
    value.as_ref().map(|count| count.written.to_token_stream())
}
