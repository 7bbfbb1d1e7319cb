//! Accepting connections, and carrying each one's requests to the routes.

use std::io;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use axum::response::IntoResponse;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::access::Access;
use super::calls::Caller;
use super::seats::{MOST_CONNECTIONS, Seat, Seats};

/// The most bytes of a request's head, and of what is buffered for a caller that does not read.
const MOST_BUFFERED: usize = 64 << 10;
/// How long the end waits for replies that are under way.
const PARTING_PATIENCE: Duration = Duration::from_millis(500);
const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(5);

pub(super) struct Door {
    pub(super) routes: Router,
    pub(super) access: Access,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) patience: Duration,
    pub(super) closing: watch::Receiver<bool>,
}

pub(super) fn listen(socket: TcpSocket) -> io::Result<TcpListener> {
    socket.listen(2 * MOST_CONNECTIONS as u32)
}

impl Door {
    /// Serves until the server closes.
    pub(super) async fn admit(self, listener: TcpListener) {
        let door = Arc::new(self);
        let (mut seats, mut connections) = (Seats::default(), JoinSet::new());
        loop {
            let accepted = tokio::select! {
                biased;
                () = door.closing() => break,
                accepted = listener.accept() => accepted,
            };
            while connections.try_join_next().is_some() {}
            match accepted {
                Ok((stream, peer)) => {
                    connections.spawn(door.clone().attend(stream, peer.ip(), seats.take()));
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // The process is short of files or memory.
                Err(_) => {
                    seats.evict();
                    sleep(ACCEPT_AGAIN_AFTER).await;
                }
            }
        }
        drop(listener);
        let parting = async { while connections.join_next().await.is_some() {} };
        _ = timeout(PARTING_PATIENCE, parting).await;
    }

    async fn closing(&self) {
        _ = self.closing.clone().wait_for(|closing| *closing).await;
    }

    async fn attend(self: Arc<Self>, stream: TcpStream, peer: IpAddr, seat: Arc<Seat>) {
        _ = stream.set_nodelay(true);
        let conversation = async {
            let Some(tls) = &self.tls else {
                return self.converse(stream, peer, &seat).await;
            };
            // Boxed, so that a plain connection does not carry the room for TLS.
            if let Ok(Ok(stream)) = timeout(self.patience, Box::pin(tls.accept(stream))).await {
                self.converse(Box::new(stream), peer, &seat).await;
            }
        };
        tokio::select! {
            biased;
            () = conversation => {}
            () = seat.evicted() => {}
        }
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        peer: IpAddr,
        seat: &Arc<Seat>,
    ) {
        let routes = TowerToHyperService::new(self.routes.clone());
        let service = service_fn(|mut request: Request<Incoming>| {
            let routed = self.access.admit(request.headers(), peer).map(|session| {
                seat.touch();
                let seat = seat.clone();
                request.extensions_mut().insert(Caller { session, seat });
                routes.call(request)
            });
            async {
                match routed {
                    Ok(response) => response.await,
                    Err(refusal) => Ok(refusal.into_response()),
                }
            }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.patience)
            .max_buf_size(MOST_BUFFERED)
            // Or a stop whose sender hung up at once would be dropped unread.
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service);
        let mut connection = pin!(connection);
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = self.closing() => connection.as_mut().graceful_shutdown(),
        }
        _ = connection.await;
    }
}
