//! The three paths, from a request's head and body to its response.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde_json::json;

use super::bodies::Bodies;
use super::calls::{Caller, Calls};
use super::feed::Feed;
use crate::record::ErrorKind;
use crate::rpc::Call;

struct Routes {
    calls: Calls,
    feed: Feed,
    bodies: Bodies,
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
    let frame = routes.bodies.read(request).await?;
    let (call, _room) = match frame.is_large() {
        false => frame.parse(),
        true => routes.calls.aside(|_| frame.parse()).await?,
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
        described.map(|descriptor| serde_json::Value::from(descriptor).to_string())
    });
    let descriptor = described.await?.map_err(|_| Refusal::BROKEN)?;
    Ok((routes.bodies).respond(StatusCode::OK, descriptor.into(), caller.seat))
}

pub(super) fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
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
