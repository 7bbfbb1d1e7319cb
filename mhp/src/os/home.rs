//! Where mhp keeps what must outlive a process.

use std::env;
use std::path::PathBuf;

/// `$MHP_HOME`, or else `mhp` in the user's state folder.
pub(crate) fn home() -> Result<PathBuf, String> {
    let set = |name| env::var_os(name).filter(|path| !path.is_empty());
    let state_folder = || {
        (set("XDG_STATE_HOME").map(PathBuf::from))
            .or_else(|| Some(env::home_dir()?.join(".local/state")))
    };
    (set("MHP_HOME").map(PathBuf::from))
        .or_else(|| Some(state_folder()?.join("mhp")))
        .ok_or_else(|| "this user has no home folder; set MHP_HOME".to_owned())
}
