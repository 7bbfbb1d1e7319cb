//! The bounds on the bodies of calls and of their replies.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::routes::{Refusal, json_response};
use super::seats::Seat;
use super::unread::Unread;
use crate::codec::Quoting;
use crate::codec::json::Bounds;
use crate::rpc::Call;

/// A longer body waits for one of a few places.
const SMALL_BODY: usize = 16 << 10;
const MOST_LARGE_BODIES: usize = 8;
/// Five bytes can take 650 once parsed, so bodies with more values share an allowance of them.
const FEW_VALUES: usize = 128;
const MOST_VALUES: usize = Bounds::WIRE.max_nodes;

pub(super) struct Bodies {
    unread: Unread,
    large: Arc<Semaphore>,
    values: Arc<Semaphore>,
    patience: Duration,
}

/// A whole body.
#[derive(Default)]
pub(super) struct Frame {
    bytes: Vec<u8>,
    room: Room,
}

/// A body's share of the bounds. Keep it until its call is answered.
#[derive(Default)]
pub(super) struct Room {
    place: Option<OwnedSemaphorePermit>,
    _values: Option<OwnedSemaphorePermit>,
}

/// Counts no fewer values than a parser would find, as the text arrives.
#[derive(Default)]
struct Tally {
    /// Each value but the outermost follows a bracket or comma of its own.
    marks: usize,
    quoting: Quoting,
}

impl Bodies {
    pub(super) fn new(patience: Duration) -> Self {
        Self {
            unread: Unread::default(),
            large: Semaphore::new(MOST_LARGE_BODIES).into(),
            values: Semaphore::new(MOST_VALUES).into(),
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

    pub(super) async fn read(&self, request: Request) -> Result<Frame, Refusal> {
        if !is_json(request.headers()) {
            let why = "send `Content-Type: application/json`";
            return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, why));
        }
        let why = "the body did not come in time, or other large ones left it no room";
        let read = timeout(self.patience, self.gather(request.into_body())).await;
        read.map_err(|_| Refusal(StatusCode::REQUEST_TIMEOUT, why))?
    }

    async fn gather(&self, body: Body) -> Result<Frame, Refusal> {
        let (mut frame, mut tally) = (Frame::default(), Tally::default());
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal(StatusCode::BAD_REQUEST, "the body was cut"))?;
            if frame.bytes.len() + chunk.len() > Bounds::WIRE.max_bytes {
                let why = "a request holds at most 4 MiB";
                return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, why));
            }
            frame.bytes.extend_from_slice(&chunk);
            tally.add(&chunk);
            if frame.bytes.len() > SMALL_BODY && !frame.is_large() {
                frame.room.place = self.large.clone().acquire_owned().await.ok();
            }
        }
        // The parser gives up at the most.
        let values = (tally.marks + 1).min(MOST_VALUES);
        if values > FEW_VALUES {
            let share = self.values.clone().acquire_many_owned(values as u32);
            frame.room._values = share.await.ok();
        }
        Ok(frame)
    }
}

impl Frame {
    /// Whether parsing it could keep the executor from a stop for too long.
    pub(super) fn is_large(&self) -> bool {
        self.room.place.is_some()
    }

    pub(super) fn parse(self) -> (Call, Room) {
        (Call::parse(&self.bytes), self.room)
    }
}

impl Tally {
    fn add(&mut self, text: &[u8]) {
        for &byte in text {
            let is_mark = matches!(byte, b'[' | b'{' | b',') && !self.quoting.is_quoted();
            self.marks += usize::from(is_mark);
            self.quoting.pass(byte);
        }
    }
}

/// No web page can send this type to another origin without asking first.
fn is_json(headers: &HeaderMap) -> bool {
    let media = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    (media.and_then(|media| media.split(';').next()))
        .is_some_and(|media| media.trim().eq_ignore_ascii_case("application/json"))
}
