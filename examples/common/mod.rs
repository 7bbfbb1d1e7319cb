//! What the drivers' tests share.

use std::path::PathBuf;

/// A file or folder of the shared test data.
pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MHP_SHARED").expect("set MHP_SHARED")).join(path)
}
