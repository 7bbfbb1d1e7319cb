//! The fields of a driver's struct.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::codec::json;
use crate::sync::{Instant, Mutex};

type Announce = Box<dyn Fn(&Value) + Send + Sync>;

/// A last known value, or why it cannot be served.
#[derive(Default)]
pub(crate) struct Cell {
    last: Mutex<Option<(Result<Value, String>, Instant)>>,
    announce: OnceLock<Announce>,
}

impl Cell {
    pub(crate) fn store(&self, value: Result<Value, String>) {
        let news = (self.announce.get()).and_then(|announce| Some((announce, value.clone().ok()?)));
        *self.last.lock() = Some((value, Instant::now()));
        // Only now, or a subscriber that reads at once would get the old value.
        if let Some((announce, value)) = news {
            announce(&value);
        }
    }

    /// As [`Self::store`], for a setting, whose age nobody asks and whose writes the runtime announces.
    pub(crate) fn overwrite(&self, value: Value) {
        match &mut *self.last.lock() {
            Some((last, _)) => *last = Ok(value),
            empty => *empty = Some((Ok(value), Instant::now())),
        }
    }

    pub(crate) fn load(&self) -> Option<(Result<Value, String>, Instant)> {
        self.last.lock().clone()
    }

    pub(crate) fn announce_to(&self, announce: impl Fn(&Value) + Send + Sync + 'static) {
        self.announce.get_or_init(|| Box::new(announce));
    }

    fn set(&self, value: &impl Serialize) {
        self.store(json::to_value(value).map_err(|error| error.to_string()));
    }

    fn get<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.load()?.0.ok()?).ok()
    }
}

/// Something that can be read. Clones share its cell, so a thread of the driver's can feed it.
///
/// [`driver`](crate::driver) has an example.
pub struct Signal<T>(pub(super) Arc<Cell>, PhantomData<fn(T) -> T>);

/// Something that can be written. It remembers the last value that was.
///
/// [`driver`](crate::driver) has an example.
pub struct Setting<T>(pub(super) Arc<Cell>, PhantomData<fn(T) -> T>);

/// Something that can be invoked with an `I`, and runs as a job that gives an `O`.
///
/// [`driver`](crate::driver) has an example.
pub struct Action<I = (), O = ()>(PhantomData<fn(I) -> O>);

impl<T: Serialize + DeserializeOwned> Signal<T> {
    /// Stores a reading, which a `cell` signal then serves, and tells subscribers.
    pub fn set(&self, value: T) {
        self.0.set(&value);
    }

    /// The last reading that was stored or polled, however old.
    pub fn get(&self) -> Option<T> {
        self.0.get()
    }
}

impl<T: Serialize + DeserializeOwned> Setting<T> {
    /// The value last written, or else its `initial` one.
    pub fn get(&self) -> Option<T> {
        self.0.get()
    }

    /// Notes a value that the instrument has come to hold by other means, such as a stop.
    /// Nothing is sent.
    pub fn set(&self, value: T) {
        self.0.set(&value);
    }
}

macro_rules! cell_field {
    ($field:ident) => {
        impl<T> Default for $field<T> {
            fn default() -> Self {
                Self(Arc::default(), PhantomData)
            }
        }

        impl<T> Clone for $field<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), PhantomData)
            }
        }

        impl<T> fmt::Debug for $field<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let last = self.0.load().map(|(value, _)| value);
                f.debug_tuple(stringify!($field)).field(&last).finish()
            }
        }
    };
}

cell_field!(Signal);
cell_field!(Setting);

impl<I, O> Default for Action<I, O> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<I, O> fmt::Debug for Action<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Action")
    }
}
