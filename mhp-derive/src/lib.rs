//! The `Device` and `Schema` derives. Use them through the `mhp` crate.

mod attrs;
mod device;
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
///
/// The module `mhp::shape` has an example.
#[proc_macro_derive(Schema, attributes(schema, serde))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    schema::derive(&parse_macro_input!(input as DeriveInput)).into()
}

/// Makes a struct a driver: one declaration gives the descriptor, the dispatch and typed keys.
///
/// Each field marked `#[signal]`, `#[setting]` or `#[action]` is a capability, and gets a key named
/// in capitals, such as `Pump::RATE`. Other fields are the driver's own state. Doc comments become
/// notes.
///
/// | `#[device(..)]` | Meaning |
/// |---|---|
/// | `class = "pump"` | The kind of instrument. Required. |
/// | `id`, `make`, `model` | Text. The id defaults to the class. |
/// | `link = Line` | The way to the instrument. Defaults to `NoLink`. |
/// | `sync = "VER?"`, `sync_reply = "NE"` | A query whose answer no other gives, and how that begins. |
/// | `link_config(timeout = 5)` | Defaults for the link's config. |
/// | `estop = "STP"` | The stop: a command, a list of them, or a handler. |
/// | `stopped = (query = "ST?", reply = "IDLE")` | How a stop is observed; or a handler, or `unobservable`. |
/// | `stopped_within_s = 5` | How long the instrument may take to wind down. |
/// | `watchdog_s = 10`, `watchdog_action = release` | How long a lease's holder may be silent, and what follows. |
/// | `risk = R2` | The least risk of each capability. |
///
/// | On a field | Signal | Setting | Action |
/// |---|---|---|---|
/// | Served by a template | `query` | `command`, read back by `query` | `command` |
/// | or by a handler | `read` | `write` | `run` |
/// | or by the field | `cell` | `cell` | |
/// | `name`; with a template, `reply` and `timeout_s` | yes | yes | yes |
/// | `initial`, and the keys of `#[schema]` but `default` | yes | yes | |
/// | `validate`, `approval`, `risk`, `interlocks(..)` | | yes | yes |
/// | Its own | `poll_s`, `max_age_s`, `consumes` | `during_job` | `long`, `pausable`, `cancellable`, `concurrent`, `methods` |
///
/// | Handler | Takes, after `&self` | Gives `Result<_, Fault>` of |
/// |---|---|---|
/// | `read` | `&Reader<Link>` | `T` |
/// | `write` | `Control<Link>, T` | `()` |
/// | `run` | `Control<Link>, &Job, Params` | `Output` |
/// | `validate` | `&T` or `&Params` | `()` |
/// | `estop` | `&Stopper<Link>` | `()` |
/// | `stopped` | `&Stopper<Link>` | `bool` |
///
/// The handlers of an action without parameters leave them out. An array field is a set of
/// channels: `{n}` in its `name` and templates counts from 1, and its handlers take that number as
/// a `usize`, ahead of the value.
///
/// The modules `mhp::driver` and `mhp::link` have examples.
#[proc_macro_derive(Device, attributes(device, signal, setting, action, schema))]
pub fn derive_device(input: TokenStream) -> TokenStream {
    device::derive(&parse_macro_input!(input as DeriveInput)).into()
}
