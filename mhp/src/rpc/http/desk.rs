//! `POST /rpc` alone, for something that only answers questions.

use std::io;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use axum::{Extension, Router};

use super::bodies::Bodies;
use super::calls::Caller;
use super::routes::{Refusal, status_of};
use super::workers::Workers;
use super::{Listener, Server};
use crate::rpc::desk::{Desk, reply};

struct Counter<T> {
    desk: T,
    bodies: Bodies,
    workers: Workers,
}

impl Server {
    pub(crate) fn of_desk<T: Desk + Send + Sync + 'static>(
        desk: T,
        listener: Listener,
    ) -> io::Result<Self> {
        const PATHS: &str = "this server has POST /rpc";
        Self::start(listener, (), |workers, _, patience| {
            Router::new()
                .route("/rpc", post(rpc::<T>))
                .method_not_allowed_fallback(async || {
                    Refusal(StatusCode::METHOD_NOT_ALLOWED, PATHS)
                })
                .fallback(async || Refusal(StatusCode::NOT_FOUND, PATHS))
                .with_state(Arc::new(Counter {
                    desk,
                    bodies: Bodies::new(patience),
                    workers,
                }))
        })
    }
}

async fn rpc<T: Desk + Send + Sync + 'static>(
    State(counter): State<Arc<Counter<T>>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Refusal> {
    let frame = counter.bodies.read(request).await?;
    let (worker, shared) = (counter.workers.enter().await?, counter.clone());
    let answer = move || {
        let ((call, _room), mut out) = (frame.parse(), Vec::new());
        let status = status_of(&call);
        reply(&shared.desk, call, &mut out);
        shared.bodies.respond(status, out, caller.seat)
    };
    counter.workers.run(worker, answer).await
}
