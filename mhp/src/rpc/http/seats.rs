//! The bound on connections. A newcomer always gets a seat, since it may bring a stop.

use std::sync::{Arc, Weak};

use tokio::sync::Notify;

use crate::sync::{Instant, Mutex};

/// Half the usual limit on open files.
pub(super) const MOST_CONNECTIONS: usize = 512;

#[derive(Default)]
pub(super) struct Seats(Vec<Weak<Seat>>);

/// One connection's place.
pub(super) struct Seat {
    /// None while the device has its call.
    quiet_since: Mutex<Option<Instant>>,
    evicted: Notify,
}

/// Keeps a seat from being taken.
pub(super) struct Occupied<'a>(&'a Seat);

impl Seats {
    pub(super) fn take(&mut self) -> Arc<Seat> {
        if self.0.len() >= MOST_CONNECTIONS {
            self.0.retain(|seat| seat.strong_count() > 0);
        }
        if self.0.len() >= MOST_CONNECTIONS {
            self.evict();
        }
        let seat = Arc::new(Seat {
            quiet_since: Mutex::new(Some(Instant::now())),
            evicted: Notify::new(),
        });
        self.0.push(Arc::downgrade(&seat));
        seat
    }

    /// Closes the connection that has been quiet for longest.
    pub(super) fn evict(&mut self) {
        let quiet = self.0.iter().enumerate().filter_map(|(place, seat)| {
            let since = (*seat.upgrade()?.quiet_since.lock())?;
            Some((since, place))
        });
        if let Some((_, place)) = quiet.min()
            && let Some(seat) = self.0.swap_remove(place).upgrade()
        {
            seat.evict();
        }
    }
}

impl Seat {
    pub(super) fn touch(&self) {
        *self.quiet_since.lock() = Some(Instant::now());
    }

    pub(super) fn occupy(&self) -> Occupied<'_> {
        *self.quiet_since.lock() = None;
        Occupied(self)
    }

    pub(super) fn evict(&self) {
        self.evicted.notify_one();
    }

    pub(super) async fn evicted(&self) {
        self.evicted.notified().await;
    }
}

impl Drop for Occupied<'_> {
    fn drop(&mut self) {
        self.0.touch();
    }
}
