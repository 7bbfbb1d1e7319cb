//! A [`Peer`] in a child process that this library starts, bounds and retires.
//!
//! The child is always the running program itself. This is no launcher for other MCP servers.
//!
//! ```standalone_crate
//! # use std::os::unix::fs::PermissionsExt;
//! use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
//! use mhp_fixtures::rigol::{self, Rigol};
//!
//! rigol::enter_child(); // First in `main`. It gives `stdio::enter_child` a server to run.
//! # if !cfg!(target_os = "linux") { return Ok(()); }
//!
//! # let private_folder = tempfile::tempdir()?;
//! # std::fs::set_permissions(&private_folder, PermissionsExt::from_mode(0o700))?;
//! let child = OwnedStdioTransport::new(&private_folder, StdioBudget::default())?;
//! let scope = Rigol::over(child).start()?;
//! scope.control()?.invoke(Rigol::IDENTIFY, ()).run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod frames;
mod long_text;
mod message;
mod outbox;
mod owner;
mod session;
mod supervisor;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fmt, io, process};

use serde_json::Value;

pub use budget::StdioBudget;
use owner::Owner;

use super::{Peer, Request, RequestId, Unanswered};
use crate::os::child::{self, Group, PrivateDirectory};
use crate::sync;

const CHILD_ARGUMENT: &str = "--mhp-owned-child";

/// A program that does not know [`CHILD_ARGUMENT`] would run its whole `main` a second time.
static HAS_CHILD_ENTRY: AtomicBool = AtomicBool::new(false);

/// In an owned child, runs `serve` and exits. In any other process, returns at once.
///
/// Call it first thing in `main`, before anything opens a file: the child closes every descriptor
/// but the standard three. It speaks on stdin and stdout, from inside the private directory.
pub fn enter_child(serve: impl FnOnce() -> io::Result<()>) {
    if !env::args_os().skip(1).eq([CHILD_ARGUMENT]) {
        HAS_CHILD_ENTRY.store(true, Ordering::SeqCst);
        return;
    }
    if let Err(error) = child::close_inherited().and_then(|()| serve()) {
        eprintln!("the owned child failed: {error}");
        process::exit(1);
    }
    process::exit(0);
}

/// The whole work of one of the transport's threads.
type ThreadWork = Box<dyn FnOnce() + Send>;

/// Why a transport could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StdioError {
    /// `main` did not call [`enter_child`].
    #[error("this program cannot be its own child; call `enter_child` first thing in `main`")]
    NoChildEntry,
    /// The directory is missing or not private.
    #[error("cannot use {path}: {cause}; give a directory of your own with mode 0700, not a link")]
    Directory {
        /// As it was given.
        path: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
    /// A field of the budget is above its ceiling, or too low to work.
    #[error("the budget's `{field}` must be within {range}")]
    Budget {
        /// The field's name.
        field: &'static str,
        /// The values that it may take.
        range: String,
    },
    /// The operating system had no pipe to give.
    #[error("cannot create a pipe: {0}")]
    Pipe(io::Error),
}

/// Where an owner is in its life. It never moves back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OwnerState {
    /// Nothing has been started.
    New,
    /// The first exchange is starting the child.
    Starting,
    /// The handshake is under way.
    Initializing,
    /// The only live state.
    Ready,
    /// A fault or a close has ended its use for good.
    Fenced,
    /// Stdin is closed; `SIGTERM` and `SIGKILL` follow.
    Closing,
    /// Every stage has passed, and a process or a stream remains. It is still watched.
    RetirementUnconfirmed,
    /// The group is gone and its streams have ended, or nothing was ever started.
    Closed,
}

impl fmt::Display for OwnerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RetirementUnconfirmed => f.write_str("RETIREMENT_UNCONFIRMED"),
            _ => f.write_str(&format!("{self:?}").to_uppercase()),
        }
    }
}

/// Owns one child for life: there is no retry, reconnection or second child. Dropping it closes it.
///
/// [`stdio`](self) has an example.
pub struct OwnedStdioTransport(Arc<Owner>);

impl OwnedStdioTransport {
    /// Checks `directory` and `budget`, and starts nothing. The first exchange starts the child.
    pub fn new(directory: impl AsRef<Path>, budget: StdioBudget) -> Result<Self, StdioError> {
        Self::with_thread_starter(directory, budget, sync::spawn)
    }

    /// As [`new`](Self::new), with `start` given the name and work of each thread to start.
    ///
    /// If `start` fails, the transport is fenced. Work that began all the same remains owned.
    pub fn with_thread_starter(
        directory: impl AsRef<Path>,
        budget: StdioBudget,
        start: impl Fn(&str, Box<dyn FnOnce() + Send>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Result<Self, StdioError> {
        if !HAS_CHILD_ENTRY.load(Ordering::SeqCst) {
            return Err(StdioError::NoChildEntry);
        }
        budget.check()?;
        let path = directory.as_ref();
        let directory = PrivateDirectory::open(path).map_err(|cause| StdioError::Directory {
            path: path.into(),
            cause,
        })?;
        let owner = Owner::new(directory, budget, Box::new(start)).map_err(StdioError::Pipe)?;
        Ok(Self(Arc::new(owner)))
    }

    /// Where the owner is now.
    pub fn state(&self) -> OwnerState {
        self.0.session.lock().state
    }

    /// The id of the child and of its process group, once there has been one.
    pub fn child_id(&self) -> Option<u32> {
        self.0.session.lock().group.as_ref().map(Group::id)
    }

    /// The child's whole response to `initialize`, for diagnosis. Nothing in it is obeyed.
    pub fn initialization(&self) -> Option<Value> {
        self.0.session.lock().initialization.clone()
    }

    /// The last bytes that the child's group wrote to stderr.
    pub fn stderr_tail(&self) -> Vec<u8> {
        self.0.stderr_tail.lock().clone().into()
    }
}

impl Peer for OwnedStdioTransport {
    fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
        self.0.exchange(request)
    }

    fn is_punctual(&self) -> bool {
        true
    }

    fn retains(&self, id: RequestId) -> bool {
        let session = self.0.session.lock();
        session.state != OwnerState::Closed && session.abandoned.contains(&Some(id))
    }

    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        let mut session = self.0.session.lock();
        session.check_child();
        session.health()?;
        if session.state != OwnerState::Ready {
            return Err(format!("the owner is {}, not READY", session.state));
        }
        commit();
        Ok(())
    }

    fn loss(&self) -> Option<String> {
        self.0.session.lock().loss.clone()
    }

    fn on_loss(&self, listener: Box<dyn FnOnce(&str) + Send>) {
        *self.0.listener.lock() = Some(listener);
    }

    fn distrust(&self, why: &str) {
        self.0.session.lock().fence(why.into());
    }

    fn close(&self) {
        self.distrust("the transport was closed");
    }

    fn is_released(&self) -> bool {
        self.state() == OwnerState::Closed
    }
}

impl Drop for OwnedStdioTransport {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for OwnedStdioTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OwnedStdioTransport({})", self.state())
    }
}
