//! The finite controlled MCP client, and the peers that it talks to.
//!
//! A [`Declaration`] compiles to a [`Contract`], which an [`McpClientDriver`] serves as a device.
//!
//! A [`Peer`] is injected: a fake in this process, or a child that this library owns. Nothing here
//! reaches a real instrument, and passing against a fake admits none.
//!
//! ```
//! use mhp::Device;
//! use mhp::controlled::McpClientDriver;
//! use mhp_fixtures::rigol::{FakeServer, Rigol};
//!
//! let driver = McpClientDriver::new(Rigol::declaration().compile()?);
//! let scope = Device::builder(driver).link(FakeServer::default()).start()?;
//! let (_, identity) = scope.control()?.invoke(Rigol::IDENTIFY, ()).run()?;
//! println!("{identity:?}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bridge;
mod cancellation;
mod compile;
mod declaration;
mod declare;
mod discovery;
mod driver;
mod envelope;
mod exchange;
pub mod gates;
mod link;
mod paths;
mod peer;
mod results;
#[cfg(unix)]
pub mod stdio;
mod tool;

pub use bridge::Bridge;
pub use cancellation::Cancellation;
pub use compile::{Contract, DeclarationError};
pub use declaration::{
    Argument, ArgumentMap, CommandSpec, ConstantCall, Declaration, Lines, Output, Prerequisite,
    Reading, Route, Safety, Selection, SourcePin, ToolSpec,
};
pub use declare::{CommandKey, DeclaredCommand, DeclaredTool};
pub use driver::McpClientDriver;
pub use link::McpLink;
pub use peer::{Lane, Method, Peer, Request, RequestId, Unanswered};
pub use tool::{Effectful, Inline, Png, ReadOnly, Stored, Text, Tool};
