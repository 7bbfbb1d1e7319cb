//! A lab as an MCP server: eleven tools for a model, and a person to confirm what needs one.
//!
//! Only `server`, `pipes` and `elicit` are async. Each tool is ordinary blocking code on a thread of a pool.

mod arguments;
mod bench;
mod call;
mod catalog;
mod elicit;
mod finder;
mod output;
mod pipes;
mod reports;
mod server;
mod shelf;
mod station;
mod tools;
mod updates;

use std::io;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::sync::oneshot;

use super::Lab;
use crate::os::process::{claim_stdio, on_termination};
use bench::Bench;
use pipes::Pipes;
use server::Server;

impl Lab {
    /// Serves this lab to an MCP client on standard input and output, as the whole of a program.
    ///
    /// It takes over both streams and the signals to end. At the end of input, or on such a signal,
    /// it ends its scripts and lets go of its devices, so a `stdio:` device stops any job.
    ///
    /// # Errors
    /// If the streams cannot be had, or the client opens with something other than MCP.
    pub fn serve_mcp(self) -> io::Result<()> {
        let (input, output) = claim_stdio()?;
        let (ask_to_end, asked_to_end) = oneshot::channel();
        on_termination(move || _ = ask_to_end.send(()))?;
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .thread_name("mhp-mcp")
            .build()?;
        let bench = Arc::new(Bench::new(self));
        let serving = async {
            let pipes = Pipes::open(bench.clone(), input, output)?;
            match Server::new(bench.clone()).serve(pipes).await {
                Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(why) => Err(io::Error::other(why)),
            }
        };
        let served = executor.block_on(async {
            tokio::select! {
                served = serving => served,
                _ = asked_to_end => Ok(()),
            }
        });
        // A read of a resource may never return.
        executor.shutdown_background();
        Bench::close(bench);
        served
    }
}
