//! The device's events as server-sent events.
//!
//! Each is written once, into a backlog that all subscribers share. A subscriber is only a place
//! in it, so one that stalls costs nothing and holds nobody up.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::sleep;

use super::seats::Seat;
use crate::record::Event;
use crate::rpc::message::write_event;
use crate::runtime::{Runtime, Sink};

const MOST_KEPT: usize = 1024;
const MOST_KEPT_BYTES: usize = 16 << 20;
/// Events are sent together up to this size.
const BATCH_BYTES: usize = 32 << 10;
/// Python's client cannot close its stream until a line comes.
const KEEPALIVE_EVERY: Duration = Duration::from_secs(1);
const KEEPALIVE: Bytes = Bytes::from_static(b": keepalive\n\n");

#[derive(Clone)]
pub(super) struct Feed {
    backlog: watch::Receiver<Backlog>,
    closing: watch::Receiver<bool>,
}

#[derive(Default)]
struct Backlog {
    frames: VecDeque<Bytes>,
    bytes: usize,
    /// How many frames came before the first of these.
    dropped: u64,
}

struct Subscriber {
    feed: Feed,
    seat: Arc<Seat>,
    /// The number of the frame that it gets next.
    place: u64,
}

impl Feed {
    pub(super) fn of(runtime: &Runtime, closing: watch::Receiver<bool>) -> Self {
        let (sink, backlog) = watch::channel(Backlog::default());
        runtime.subscribe(Box::new(sink));
        Self { backlog, closing }
    }

    /// Every event from now on, until the device or the server closes.
    pub(super) fn subscribe(&self, seat: Arc<Seat>) -> Body {
        let feed = self.clone();
        let place = feed.backlog.borrow().end();
        let subscriber = Subscriber { feed, seat, place };
        let chunks = stream::unfold(subscriber, async |mut subscriber| {
            Some((subscriber.next().await?, subscriber))
        });
        let chunks = stream::iter([KEEPALIVE]).chain(chunks);
        Body::from_stream(chunks.map(Ok::<_, Infallible>))
    }
}

impl Subscriber {
    async fn next(&mut self) -> Option<Bytes> {
        self.seat.touch();
        let Feed { backlog, closing } = &mut self.feed;
        let place = self.place;
        tokio::select! {
            biased;
            backlog = backlog.wait_for(|backlog| backlog.end() > place) => {
                Some(backlog.ok()?.take(&mut self.place))
            }
            _ = closing.wait_for(|closing| *closing) => None,
            () = sleep(KEEPALIVE_EVERY) => Some(KEEPALIVE),
        }
    }
}

impl Backlog {
    fn end(&self) -> u64 {
        self.dropped + self.frames.len() as u64
    }

    fn push(&mut self, frame: Bytes) {
        self.bytes += frame.len();
        while (self.frames.len() >= MOST_KEPT || self.bytes > MOST_KEPT_BYTES)
            && let Some(oldest) = self.frames.pop_front()
        {
            self.bytes -= oldest.len();
            self.dropped += 1;
        }
        self.frames.push_back(frame);
    }

    /// What comes next for a subscriber at `place`, which moves past it.
    fn take(&self, place: &mut u64) -> Bytes {
        let Some(first) = place.checked_sub(self.dropped) else {
            let missed = self.dropped - std::mem::replace(place, self.dropped);
            return frame(&Event::Gap { missed });
        };
        let mut batch = Vec::new();
        for frame in self.frames.range(first as usize..) {
            if batch.len() + frame.len() > BATCH_BYTES {
                if !batch.is_empty() {
                    break;
                }
                *place += 1;
                return frame.clone();
            }
            batch.extend_from_slice(frame);
            *place += 1;
        }
        batch.into()
    }
}

impl Sink for watch::Sender<Backlog> {
    fn deliver(&mut self, event: &Event) -> bool {
        // The server holds one receiver, and each subscriber another.
        if self.receiver_count() > 1 {
            let frame = frame(event);
            self.send_modify(|backlog| backlog.push(frame));
        }
        !self.is_closed()
    }
}

fn frame(event: &Event) -> Bytes {
    let mut frame = b"data: ".to_vec();
    write_event(&mut frame, event);
    frame.extend(b"\n\n");
    frame.into_boxed_slice().into()
}
