//! Serving a device over HTTP: `POST /rpc`, `GET /events` and `GET /mhp.json`.
//!
//! [`Http`] says where and to whom, and [`Device::serve_http`] serves. The server has threads of
//! its own, so its caller needs no async runtime.
//!
//! ```
//! # use mhp_fixtures::pump::Pump;
//! # let device = Pump::simulated(Default::default()).0.start()?;
//! use mhp::http::Http;
//!
//! let listener = Http::at(0).token("a-secret-that-callers-must-show").bind()?;
//! let server = device.serve_http(listener)?;
//! assert!(server.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod bodies;
mod calls;
mod config;
mod connections;
#[cfg(feature = "lab")]
mod desk;
mod feed;
mod relay;
mod routes;
mod seats;
mod unread;
mod workers;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use tokio::sync::{mpsc, watch};

use crate::client::Device;
use calls::Calls;
pub use config::{Http, Listener};
use connections::Door;
use feed::Feed;
use relay::Relay;
use workers::Workers;

/// A device that is being served, and is kept alive for that. Dropping this ends the serving.
///
/// [`http`](crate::http) has an example.
#[derive(Debug)]
#[must_use = "the server ends when this is dropped"]
pub struct Server {
    address: SocketAddr,
    scheme: &'static str,
    is_closing: watch::Sender<bool>,
    standby: Option<JoinHandle<()>>,
}

impl<D> Device<D> {
    /// Serves this device to every caller that `listener` admits, in the background.
    ///
    /// # Errors
    /// If the device is not in this process, or no thread can be started.
    pub fn serve_http(&self, listener: Listener) -> io::Result<Server> {
        let runtime = self.runtime().map_err(io::Error::other)?;
        Server::start(listener, self.untyped(), |workers, closing, patience| {
            let calls = Calls::new(runtime.clone(), workers);
            routes::router(calls, Feed::of(runtime, closing), patience)
        })
    }
}

impl Server {
    /// `served` is kept alive until the serving ends.
    fn start(
        listener: Listener,
        served: impl Send + 'static,
        routes: impl FnOnce(Workers, watch::Receiver<bool>, Duration) -> Router,
    ) -> io::Result<Self> {
        let Listener {
            socket,
            access,
            tls,
            patience,
        } = listener;
        let address = socket.local_addr()?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(calls::MOST_THREADS)
            .thread_name("mhp-http-call")
            .build()?;
        let socket = {
            let _context = executor.enter();
            connections::listen(socket)?
        };
        let (is_closing, closing) = watch::channel(false);
        let (runner, errands) = mpsc::channel(1);
        let door = Door {
            routes: routes(Workers::new(runner), closing.clone(), patience),
            access,
            tls,
            patience,
            closing: closing.clone(),
        };
        let serving = executor.spawn(door.admit(socket));
        let relay = Arc::new(Relay::new(executor, closing));
        let named = || thread::Builder::new().name("mhp-http".into());
        let standby = named().spawn({
            let relay = relay.clone();
            move || {
                relay.stand_by(serving);
                drop(served);
            }
        })?;
        let to_wake = standby.thread().clone();
        let server = Self {
            address,
            scheme,
            is_closing,
            standby: Some(standby),
        };
        // The runner is never joined, since its errand may hang.
        named().spawn(move || relay.run(errands, &to_wake))?;
        Ok(server)
    }

    /// Where it listens, with the port that was chosen for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The target that a client connects to, such as `http://127.0.0.1:8765`.
    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_closing.send_replace(true);
        if let Some(standby) = self.standby.take() {
            standby.thread().unpark();
            _ = standby.join();
        }
    }
}
