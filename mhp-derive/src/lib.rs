//! The `Device` and `Schema` derives. Use them through the `mhp` crate.

mod attrs;
mod docs;
mod errors;
mod schema;
mod shape_keys;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Gives a struct or enum the closed, bounded shape of what serde reads and writes for it.
///
/// Doc comments become notes. serde's renames, tags and defaults are honoured, and a serde
/// attribute that would make the shape untrue does not compile.
///
/// `#[schema(..)]` goes on a field, or on a newtype:
///
/// | Key | Meaning |
/// |---|---|
/// | `unit = "mL"` | The unit of a number. |
/// | `min = 0`, `max = 10` | Numbers outside are refused, never clamped. |
/// | `one_of("a", "b")` | The only values allowed. |
/// | `resolution = 0.1` | Inputs are rounded to this step before limits are checked. |
/// | `min_len = 1`, `max_len = 8` | The characters of a string, or the elements of a `Vec`. |
/// | `max_bytes = 1024` | The size of an `mhp::Json`. |
/// | `source = "manual p. 12"` | Where the limits come from. |
/// | `operator_required` | Every input is refused until the operator's overlay sets limits. |
/// | `default = 5` | The value of a field that is left out. |
#[proc_macro_derive(Schema, attributes(schema, serde))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    schema::derive(&parse_macro_input!(input as DeriveInput)).into()
}
