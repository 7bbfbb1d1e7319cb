//! The handle that reads, subscribes and gives out the one `Control`.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::issued::Record;
use super::{Backend, Events, Issued};
use crate::driver::{Driver, SignalKey};
use crate::package::Tier;
use crate::record::{Error, ErrorKind, JobRecord, Operation, STOP, Status};
use crate::request::{Control, Gives, Pending, Target};
use crate::runtime::Runtime;
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

/// A handle to a running device of type `D`. Clone it to read, subscribe and stop from any thread.
///
/// When the last handle to a device in this process goes, the device shuts down, and stops any job
/// that is still running.
///
/// [`client`](crate::client) has an example.
pub struct Device<D> {
    pub(crate) shared: Arc<Shared>,
    driver: PhantomData<fn() -> D>,
}

pub(crate) struct Shared {
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) custody: Arc<Custody>,
}

/// Who may cause an effect, and what is owed. Handles over different backends may share one.
#[derive(Default)]
pub(crate) struct Custody {
    /// A `Control` lives.
    pub(super) lent: AtomicBool,
    /// How many requests have ever been issued.
    pub(super) issued: AtomicU64,
    /// How many of them have an outcome that nobody has taken.
    pub(super) uncollected: AtomicUsize,
    /// Those of them that were dropped.
    pub(super) dropped: Mutex<Vec<Record>>,
    pub(crate) loses_next_reply: AtomicBool,
}

/// What a device's `Control` holds.
pub struct Right<D>(pub(super) Device<D>);

opaque_debug!(Right<D>);

impl<D: Driver> Target for D {
    type Right = Right<D>;
}

impl<D> Drop for Right<D> {
    fn drop(&mut self) {
        let Shared {
            backend, custody, ..
        } = &*self.0.shared;
        let has_deserted = custody.dropped.lock().iter().any(Record::is_running);
        match has_deserted {
            true => backend.desert(),
            false => backend.release(),
        }
        custody.lent.store(false, SeqCst);
    }
}

impl<D> Device<D> {
    pub(crate) fn over(backend: impl Backend + 'static) -> Self {
        Self::in_custody(backend, Arc::default())
    }

    pub(crate) fn in_custody(backend: impl Backend + 'static, custody: Arc<Custody>) -> Self {
        Self::sharing(Arc::new(Shared {
            backend: Box::new(backend),
            custody,
        }))
    }

    pub(crate) fn sharing(shared: Arc<Shared>) -> Self {
        let driver = PhantomData;
        Self { shared, driver }
    }

    /// Takes on another process's request, as if it had been dropped here.
    pub(crate) fn inherit(&self, trail: super::Trail) {
        drop(Issued::<D, ()>::new(self.shared.clone(), trail));
    }

    pub(crate) fn runtime(&self) -> Result<&Arc<Runtime>, &'static str> {
        (self.shared.backend.runtime()).ok_or("only a device in this process can be served")
    }

    /// Reads a signal.
    #[rustfmt::skip]
    pub fn read<T: for<'de> Deserialize<'de>>( // Give the key of a signal of this device.
        &self,
        key: SignalKey<D, T>,
    ) -> Result<T, Error> {
        decode(&self.shared.backend.read(key.name())?)
    }

    /// Its state, why it faulted, and who holds its lease.
    pub fn status(&self) -> Result<Status, Error> {
        self.shared.query("ping", json!({}))
    }

    /// What it says of itself to an agent.
    pub fn describe(&self, tier: Tier) -> Result<Value, Error> {
        self.query("device/describe", json!({"detail": tier}))
    }

    /// Its running jobs and its latest finished ones, oldest first.
    pub fn jobs(&self) -> Result<Vec<JobRecord>, Error> {
        decode(&self.query("jobs/list", json!({}))?["jobs"])
    }

    /// The job with this id.
    pub fn job(&self, id: &str) -> Result<JobRecord, Error> {
        self.shared.job("jobs/status", id)
    }

    /// Everything that it announces from now on.
    pub fn subscribe(&self) -> Result<Events, Error> {
        self.shared.backend.subscribe()
    }

    /// Calls any method of the protocol that starts no effect, such as `safety/limits`.
    pub fn query(&self, method: &str, params: Value) -> Result<Value, Error> {
        if Operation::of_method(method).is_some() || method == STOP {
            let message = format!("{method} is no query; go through `control()` or `estop()`");
            return Err(Error::new(ErrorKind::UnknownMethod, message));
        }
        self.shared.backend.query(method, params)
    }

    /// A request that was dropped before its outcome was taken, oldest first.
    pub fn collect(&self) -> Option<Pending<(), Issued<D, Gives<Value>>>> {
        let mut dropped = self.shared.custody.dropped.lock();
        let record = (!dropped.is_empty()).then(|| dropped.remove(0))?;
        let flight = Issued::resume(self.shared.clone(), record);
        Some(Pending { flight, holder: () })
    }
}

impl<D: Driver> Device<D> {
    /// The right to cause effects. There is one at a time.
    ///
    /// # Errors
    /// While another lives, or the outcome of an earlier request has not been
    /// [collected](Self::collect).
    pub fn control(&self) -> Result<Control<D>, Error> {
        let refuse = |message| Err(Error::new(ErrorKind::DeviceBusy, message));
        if self.shared.custody.lent.swap(true, SeqCst) {
            return refuse(
                "this device's `Control` is in use, perhaps inside a request or an error that is \
                 still alive; use that one, or drop it",
            );
        }
        if self.shared.custody.uncollected.load(SeqCst) > 0 {
            self.shared.custody.lent.store(false, SeqCst);
            return refuse(
                "an earlier request was dropped before its outcome was known; take it with \
                 `device.collect()`, then wait for it, reconcile it or recover it",
            );
        }
        let right = Right(self.clone());
        Ok(Control { right })
    }
}

impl Shared {
    pub(super) fn query<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
    ) -> Result<T, Error> {
        decode(&self.backend.query(method, params)?)
    }

    pub(super) fn job(&self, method: &str, id: &str) -> Result<JobRecord, Error> {
        decode(&self.backend.query(method, json!({"id": id}))?["job"])
    }
}

pub(super) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    T::deserialize(value).map_err(|error| {
        let message = format!("the device's answer is no `{}`: {error}", type_name::<T>());
        Error::new(ErrorKind::Failed, message)
    })
}

impl<D> Clone for Device<D> {
    fn clone(&self) -> Self {
        Self::sharing(self.shared.clone())
    }
}

impl<D> fmt::Debug for Device<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device<{}>", type_name::<D>())
    }
}
