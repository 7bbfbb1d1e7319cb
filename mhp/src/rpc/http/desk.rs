//! `POST /rpc` alone, for something that only answers questions.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use axum::{Extension, Router};
use tokio::sync::Semaphore;

use super::calls::{Caller, MOST_THREADS, enter, on_thread};
use super::routes::{Bodies, Refusal, status_of};
use super::{Listener, Server};
use crate::rpc::Call;
use crate::rpc::desk::{Desk, reply};

struct Counter<T> {
    desk: T,
    bodies: Bodies,
    workers: Arc<Semaphore>,
}

impl Server {
    pub(crate) fn of_desk<T: Desk + Send + Sync + 'static>(
        desk: T,
        listener: Listener,
    ) -> io::Result<Self> {
        const PATHS: &str = "this server has POST /rpc";
        Self::start(listener, (), |_, patience| {
            Router::new()
                .route("/rpc", post(rpc::<T>))
                .method_not_allowed_fallback(async || {
                    Refusal(StatusCode::METHOD_NOT_ALLOWED, PATHS)
                })
                .fallback(async || Refusal(StatusCode::NOT_FOUND, PATHS))
                .with_state(Arc::new(Counter {
                    desk,
                    bodies: Bodies::new(patience),
                    workers: Semaphore::new(MOST_THREADS).into(),
                }))
        })
    }
}

async fn rpc<T: Desk + Send + Sync + 'static>(
    State(counter): State<Arc<Counter<T>>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Refusal> {
    let (frame, _place) = counter.bodies.read(request).await?;
    let (worker, counter) = (enter(&counter.workers).await?, counter.clone());
    let answer = move || {
        let (call, mut out) = (Call::parse(&frame), Vec::new());
        let status = status_of(&call);
        reply(&counter.desk, call, &mut out);
        counter.bodies.respond(status, out, caller.seat)
    };
    on_thread(worker, answer).await
}
