//! The value of a key: a literal, which is checked now, or an expression, which is checked at load.

use proc_macro2::{Literal, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, ExprUnary, Lit, UnOp};

pub(super) struct Operand {
    /// What the author wrote, for errors to point at.
    pub(super) written: Expr,
    pub(super) known: Option<Known>,
}

/// The value of a literal.
#[derive(PartialEq)]
pub(super) enum Known {
    Whole(i128),
    Float(f64),
    Text(String),
    Flag(bool),
}

impl Operand {
    pub(super) fn new(written: &Expr) -> Self {
        Self {
            written: written.clone(),
            known: known(written),
        }
    }

    pub(super) fn number(&self) -> Option<f64> {
        match self.known {
            Some(Known::Whole(whole)) => Some(whole as f64),
            Some(Known::Float(float)) => Some(float),
            _ => None,
        }
    }

    /// Whether both are literals, and not the same value.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        match (self.number(), other.number()) {
            (Some(this), Some(other)) => this != other,
            _ => self.known.is_some() && other.known.is_some() && self.known != other.known,
        }
    }
}

/// A whole number gets a 64-bit suffix, since a generic builder would take it for an `i32`.
impl ToTokens for Operand {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let suffixed = match self.known {
            Some(Known::Whole(whole)) => u64::try_from(whole)
                .map(Literal::u64_suffixed)
                .or(i64::try_from(whole).map(Literal::i64_suffixed))
                .ok(),
            _ => None,
        };
        match suffixed {
            Some(mut literal) => {
                literal.set_span(self.written.span());
                literal.to_tokens(tokens);
            }
            None => self.written.to_tokens(tokens),
        }
    }
}

fn known(expr: &Expr) -> Option<Known> {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => match lit {
            Lit::Int(whole) => whole.base10_parse().ok().map(Known::Whole),
            Lit::Float(float) => float.base10_parse().ok().map(Known::Float),
            Lit::Str(text) => Some(Known::Text(text.value())),
            Lit::Bool(flag) => Some(Known::Flag(flag.value)),
            _ => None,
        },
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_),
            expr,
            ..
        }) => match known(expr)? {
            Known::Whole(whole) => Some(Known::Whole(-whole)),
            Known::Float(float) => Some(Known::Float(-float)),
            _ => None,
        },
        _ => None,
    }
}
