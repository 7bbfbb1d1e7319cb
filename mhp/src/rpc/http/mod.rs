//! Serving a device over HTTP: `POST /rpc`, `GET /events` and `GET /mhp.json`.
//!
//! [`Http`] says where and to whom, and [`Device::serve_http`] serves. The server has threads of
//! its own, so its caller needs no async runtime.

mod access;
mod calls;
mod config;
mod connections;
#[cfg(feature = "lab")]
mod desk;
mod feed;
mod routes;
mod seats;
mod unread;

use std::io;
use std::net::SocketAddr;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use tokio::sync::watch;

use crate::client::Device;
use calls::Calls;
pub use config::{Http, Listener};
use connections::Door;
use feed::Feed;

/// A device that is being served, and is kept alive for that. Dropping this ends the serving.
#[derive(Debug)]
#[must_use = "the server ends when this is dropped"]
pub struct Server {
    address: SocketAddr,
    scheme: &'static str,
    is_closing: watch::Sender<bool>,
    thread: Option<JoinHandle<()>>,
}

impl<D> Device<D> {
    /// Serves this device to every caller that `listener` admits, in the background.
    ///
    /// # Errors
    /// If the device is not in this process, or no thread can be started.
    pub fn serve_http(&self, listener: Listener) -> io::Result<Server> {
        let runtime = self.runtime().map_err(io::Error::other)?;
        Server::start(listener, self.untyped(), |closing, patience| {
            let calls = Calls::new(runtime.clone());
            routes::router(calls, Feed::of(runtime, closing), patience)
        })
    }
}

impl Server {
    /// `served` is kept alive until the serving ends.
    fn start(
        listener: Listener,
        served: impl Send + 'static,
        routes: impl FnOnce(watch::Receiver<bool>, Duration) -> Router,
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
        let door = Door {
            routes: routes(closing.clone(), patience),
            access,
            tls,
            patience,
            closing,
        };
        let thread = thread::Builder::new().name("mhp-http".into());
        let thread = thread.spawn(move || {
            executor.block_on(door.admit(socket));
            // A handler may hang for good.
            executor.shutdown_background();
            drop(served);
        })?;
        Ok(Self {
            address,
            scheme,
            is_closing,
            thread: Some(thread),
        })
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
        _ = self.thread.take().map(JoinHandle::join);
    }
}
