//! What devices have announced, kept until a model asks.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{Device, Events, Untyped};
use crate::codec::json;
use crate::record::{Error, Event};
use crate::sync::Mutex;

/// For each device, beside those in its subscription.
const MOST_KEPT: usize = 500;
const LARGEST_KEPT: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Updates(Mutex<BTreeMap<String, Feed>>);

struct Feed {
    events: Events,
    /// Each has its `seq`.
    kept: VecDeque<Value>,
    next: u64,
}

impl Updates {
    pub(super) fn listen(&self, id: &str, device: &Device<Untyped>) -> Result<(), Error> {
        if !self.0.lock().contains_key(id) {
            let feed = Feed {
                events: device.subscribe()?,
                kept: VecDeque::new(),
                next: 0,
            };
            self.0.lock().entry(id.to_owned()).or_insert(feed);
        }
        Ok(())
    }

    /// The connection that was listened to has closed.
    pub(super) fn forget(&self, id: &str) {
        self.0.lock().remove(id);
    }

    /// The latest `limit` from `since` on, perhaps of one signal.
    pub(super) fn latest(&self, id: &str, signal: Option<&str>, since: u64, limit: usize) -> Value {
        let mut feeds = self.0.lock();
        let Some(feed) = feeds.get_mut(id) else {
            return json!({"updates": [], "next": 0});
        };
        while let Some(event) = feed.events.next_within(Duration::ZERO) {
            feed.keep(&event);
        }
        let is_wanted = |it: &&Value| {
            it["seq"].as_u64() >= Some(since) && signal.is_none_or(|signal| it["name"] == signal)
        };
        let mut updates: Vec<_> = (feed.kept.iter().rev().filter(is_wanted).take(limit)).collect();
        updates.reverse();
        json!({"updates": updates, "next": feed.next})
    }
}

impl Feed {
    fn keep(&mut self, event: &Event) {
        let mut frame = json!(event);
        let mut update = frame["params"].take();
        if json::size(&update) > LARGEST_KEPT {
            update = json!({"note": "too long to keep", "job": update["job"]["id"]});
        }
        let method = frame["method"].as_str().unwrap_or_default();
        update["event"] = method.trim_start_matches("notifications/").into();
        update["seq"] = self.next.into();
        self.next += 1;
        if self.kept.len() == MOST_KEPT {
            self.kept.pop_front();
        }
        self.kept.push_back(update);
    }
}
