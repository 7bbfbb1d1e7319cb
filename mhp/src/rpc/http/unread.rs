//! The bound on large replies that their callers have not read yet.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use axum::body::Bytes;

use super::seats::Seat;
use crate::sync::Mutex;

/// The number of connections bounds the replies up to this size.
const SMALL_REPLY: usize = 64 << 10;
const MOST_UNREAD_BYTES: usize = 64 << 20;

/// Oldest first.
#[derive(Default)]
pub(super) struct Unread(Mutex<VecDeque<Weak<Reply>>>);

struct Reply {
    bytes: Box<[u8]>,
    seat: Arc<Seat>,
}

/// hyper holds this until the last byte is written.
struct Writing(Arc<Reply>);

impl Unread {
    /// Makes room for a reply, by closing the connections that have left theirs for longest.
    pub(super) fn hold(&self, bytes: Vec<u8>, seat: Arc<Seat>) -> Bytes {
        if bytes.len() <= SMALL_REPLY {
            return bytes.into();
        }
        let mut room = MOST_UNREAD_BYTES.saturating_sub(bytes.len());
        let mut replies = self.0.lock();
        let mut kept = VecDeque::new();
        for reply in replies.iter().rev().filter_map(Weak::upgrade) {
            room = room.saturating_sub(reply.bytes.len());
            match room {
                0 => reply.seat.evict(),
                _ => kept.push_front(Arc::downgrade(&reply)),
            }
        }
        let bytes = bytes.into();
        let reply = Arc::new(Reply { bytes, seat });
        kept.push_back(Arc::downgrade(&reply));
        *replies = kept;
        Bytes::from_owner(Writing(reply))
    }
}

impl AsRef<[u8]> for Writing {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}
