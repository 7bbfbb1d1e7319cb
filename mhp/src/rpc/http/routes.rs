//! The three paths, from a request's head and body to its response.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::StreamExt;
use serde_json::json;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::calls::{Caller, Calls};
use super::feed::Feed;
use super::seats::Seat;
use super::unread::Unread;
use crate::codec::json::Bounds;
use crate::record::ErrorKind;
use crate::rpc::Call;

/// A longer body waits for one of a few places, and is parsed off the server's thread.
const SMALL_BODY: usize = 16 << 10;
const MOST_LARGE_BODIES: usize = 8;

struct Routes {
    calls: Calls,
    feed: Feed,
    bodies: Bodies,
}

/// Keeps the bodies of calls and of their replies within their bounds.
pub(super) struct Bodies {
    unread: Unread,
    large: Semaphore,
    patience: Duration,
}

/// Why a request did not reach the device.
pub(super) struct Refusal(pub(super) StatusCode, pub(super) &'static str);

pub(super) fn router(calls: Calls, feed: Feed, patience: Duration) -> Router {
    const PATHS: &str = "this device has POST /rpc, GET /events and GET /mhp.json";
    Router::new()
        .route("/rpc", post(rpc))
        .route("/events", get(events))
        .route("/mhp.json", get(descriptor))
        .method_not_allowed_fallback(async || Refusal(StatusCode::METHOD_NOT_ALLOWED, PATHS))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, PATHS))
        .with_state(Arc::new(Routes {
            calls,
            feed,
            bodies: Bodies::new(patience),
        }))
}

async fn rpc(
    State(routes): State<Arc<Routes>>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Refusal> {
    let (frame, place) = routes.bodies.read(request).await?;
    let call = match place {
        None => Call::parse(&frame),
        Some(_) => routes.calls.aside(move |_| Call::parse(&frame)).await?,
    };
    let status = status_of(&call);
    let reply = routes.calls.answer(call, &caller).await?;
    Ok(routes.bodies.respond(status, reply, caller.seat))
}

pub(super) fn status_of(call: &Call) -> StatusCode {
    match &call.params {
        Err(error) if error.kind() == ErrorKind::Parse => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

async fn events(
    State(routes): State<Arc<Routes>>,
    Extension(caller): Extension<Caller>,
) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, "text/event-stream"),
        (CACHE_CONTROL, "no-cache"),
    ];
    (headers, routes.feed.subscribe(caller.seat))
}

async fn descriptor(
    State(routes): State<Arc<Routes>>,
    Extension(caller): Extension<Caller>,
) -> Result<Response, Refusal> {
    let described = routes.calls.aside(move |runtime| {
        let described = runtime.query(&caller.session, "device/describe", Default::default());
        described.map(|descriptor| descriptor.to_string())
    });
    let descriptor = described.await?.map_err(|_| Refusal::BROKEN)?;
    Ok((routes.bodies).respond(StatusCode::OK, descriptor.into(), caller.seat))
}

/// A whole body, and its place if it is large.
type Frame<'a> = (Vec<u8>, Option<SemaphorePermit<'a>>);

impl Bodies {
    pub(super) fn new(patience: Duration) -> Self {
        let large = Semaphore::new(MOST_LARGE_BODIES);
        let unread = Unread::default();
        Self {
            unread,
            large,
            patience,
        }
    }

    pub(super) fn respond(
        &self,
        status: StatusCode,
        mut reply: Vec<u8>,
        to: Arc<Seat>,
    ) -> Response {
        if reply.is_empty() {
            reply.extend(b"{}");
        }
        json_response(status, self.unread.hold(reply, to))
    }

    pub(super) async fn read(&self, request: Request) -> Result<Frame<'_>, Refusal> {
        if !is_json(request.headers()) {
            let why = "send `Content-Type: application/json`";
            return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
        }
        let too_slow = Refusal(StatusCode::REQUEST_TIMEOUT, "the body did not come in time");
        let read = timeout(self.patience, self.gather(request.into_body())).await;
        read.map_err(|_| too_slow)?
    }

    async fn gather(&self, body: Body) -> Result<Frame<'_>, Refusal> {
        let (mut frame, mut place) = (Vec::new(), None);
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "the body was cut"))?;
            if frame.len() + chunk.len() > Bounds::WIRE.max_bytes {
                let why = "a request holds at most 4 MiB";
                return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, why));
            }
            frame.extend_from_slice(&chunk);
            if frame.len() > SMALL_BODY && place.is_none() {
                place = self.large.acquire().await.ok();
            }
        }
        Ok((frame, place))
    }
}

/// No web page can send this type to another origin without asking first.
fn is_json(headers: &HeaderMap) -> bool {
    let media = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    (media.and_then(|media| media.split(';').next()))
        .is_some_and(|media| media.trim().eq_ignore_ascii_case("application/json"))
}

fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
    let json = [(CONTENT_TYPE, HeaderValue::from_static("application/json"))];
    (status, json, body.into()).into_response()
}

impl Refusal {
    /// The one status that does not say that nothing happened.
    pub(super) const BROKEN: Self = Self(
        StatusCode::INTERNAL_SERVER_ERROR,
        "the server failed while answering; the request may have run",
    );
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, why) = self;
        let mut response = json_response(status, json!({"error": why}).to_string());
        if status == StatusCode::UNAUTHORIZED {
            (response.headers_mut()).insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
