//! The method store: named, versioned parameter sets, kept as files.
//!
//! A [`Store`] owns a package's `methods/` folder. Its files and hashes are those of Python
//! `openmhp`, so the two can use one folder in turn.
//!
//! ```
//! use mhp::methods::{Draft, MethodRef, Selection, Store};
//! use serde_json::json;
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::new(Some(folder.path().join("methods")), vec!["inject".into()]);
//! let draft = Draft::new("fast", json!({"flow": 1.5, "hold_s": 30}))
//!     .project("solvents")
//!     .compounds(["ethanol"]);
//! store.save(draft.into_value("inject")?, "bench-3", None, |_action, _params| Ok(()))?;
//!
//! let selection = Selection {
//!     method: Some(MethodRef::new("solvents/fast").with("hold_s", 45)),
//!     ..Selection::default()
//! };
//! let run = store.resolve("inject", &selection, None)?;
//! assert_eq!(run.params, json!({"flow": 1.5, "hold_s": 45}));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod diff;
mod draft;
mod file;
mod find;
mod history;
mod id;
mod index;
mod query;
mod record;
mod run;
mod save;
mod store;

pub use check::{Problem, check_folder};
pub use diff::{Change, Diff, DiffRequest};
pub use draft::Draft;
pub use find::Found;
pub use query::{Filter, Listing, Overview};
pub use record::{Card, DerivedFrom, Record, Source, SourceKind, Status, Validated};
pub use run::{MethodRef, Resolved, Run, Selection};
pub(crate) use save::rehearse_save;
pub use save::{Retired, Saved};
pub use store::Store;
