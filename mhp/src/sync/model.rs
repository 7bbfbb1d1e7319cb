//! parking_lot's interface over shuttle's locks, with a clock that the schedule drives.
//!
//! Shuttle's own timed waits never time out. Here each may, whenever its thread has a turn, and
//! the clock then jumps to its deadline. So any thread can be too slow for any timeout.

use std::cell::Cell;
use std::ops::{Add, Deref, DerefMut, Sub};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::thread::yield_now;

/// How many turns a timed wait lasts on average, if nothing wakes it.
const TURNS_TO_TIME_OUT: u32 = 32;

thread_local! {
    /// All the threads of one schedule share one real thread.
    static NOW: Cell<Instant> = const { Cell::new(Instant(Duration::ZERO)) };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Instant(Duration);

impl Instant {
    pub(crate) fn now() -> Self {
        NOW.get()
    }

    pub(crate) fn elapsed(&self) -> Duration {
        Self::now() - *self
    }

    pub(crate) fn checked_add(&self, time: Duration) -> Option<Self> {
        self.0.checked_add(time).map(Self)
    }

    pub(crate) fn checked_duration_since(&self, earlier: Self) -> Option<Duration> {
        (*self > earlier).then(|| *self - earlier)
    }

    pub(crate) fn saturating_duration_since(&self, earlier: Self) -> Duration {
        *self - earlier
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0 + time)
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

pub(crate) fn sleep(time: Duration) {
    NOW.set(Instant::now() + time);
    yield_now();
}

#[derive(Debug, Default)]
pub(crate) struct Mutex<T: ?Sized>(shuttle::sync::Mutex<T>);

pub(crate) struct MutexGuard<'a, T: ?Sized> {
    mutex: &'a Mutex<T>,
    /// None only while its thread waits.
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

impl<T> Mutex<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }
}

impl<T: ?Sized> Mutex<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        let held = self.0.lock().unwrap_or_else(|poison| poison.into_inner());
        MutexGuard {
            mutex: self,
            held: Some(held),
        }
    }
}

impl<T: ?Sized> MutexGuard<'_, T> {
    pub(crate) fn unlock_fair(guard: Self) {
        drop(guard);
    }

    pub(crate) fn unlocked<U>(guard: &mut Self, work: impl FnOnce() -> U) -> U {
        guard.held = None;
        let result = work();
        *guard = guard.mutex.lock();
        result
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Condvar {
    untimed: shuttle::sync::Condvar,
    /// What timed waits watch. Any notice wakes them all, as a spurious wake may.
    notices: AtomicU64,
}

pub(crate) struct Waited(bool);

impl Waited {
    pub(crate) fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    pub(crate) fn new() -> Self {
        Self::default()
    }

    pub(crate) fn notify_one(&self) {
        self.notices.fetch_add(1, Relaxed);
        self.untimed.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.notices.fetch_add(1, Relaxed);
        self.untimed.notify_all();
    }

    pub(crate) fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.held = self.untimed.wait(guard.held.take().unwrap()).ok();
    }

    pub(crate) fn wait_for<T>(&self, guard: &mut MutexGuard<'_, T>, time: Duration) -> Waited {
        self.wait_until(guard, Instant::now() + time)
    }

    pub(crate) fn wait_until<T>(&self, guard: &mut MutexGuard<'_, T>, deadline: Instant) -> Waited {
        let seen = self.notices.load(Relaxed);
        MutexGuard::unlocked(guard, || {
            while self.notices.load(Relaxed) == seen {
                if Instant::now() >= deadline || thread_rng().gen_ratio(1, TURNS_TO_TIME_OUT) {
                    NOW.set(deadline.max(Instant::now()));
                    return Waited(true);
                }
                yield_now();
            }
            Waited(false)
        })
    }
}
