//! A request to a device, before it is issued.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Issued;
use super::device::{Shared, decode};
use crate::codec::json::{self, JsonError};
use crate::driver::Rules;
use crate::methods::{MethodRef, Selection};
use crate::record::{Error, ErrorKind, Operation, Preview};
use crate::request::{Gives, NotIssued, Nothing, Request, Unissued, Yield};
use crate::runtime::{Consent, Order, Pace};

/// A request to device `D` that would yield `Y`, under [`Rules`] `R`. It is the middle parameter of
/// an [`Unissued`].
pub struct Asked<D, Y, R = Rules> {
    shared: Arc<Shared>,
    /// Boxed, since errors carry the request back and must stay small.
    order: Box<Order>,
    /// Why its value is not JSON.
    flaw: Option<Error>,
    pace: Pace,
    types: PhantomData<fn(D, Y, R)>,
}

opaque_debug!(Asked<D, Y, R>);

/// Reads what a finished request gives.
pub trait Decode: Yield {
    fn decode(result: &Value) -> Result<Self::Output, Error>;
}

impl Decode for Nothing {
    fn decode(_: &Value) -> Result<(), Error> {
        Ok(())
    }
}

impl<T: DeserializeOwned> Decode for Gives<T> {
    fn decode(result: &Value) -> Result<T, Error> {
        // Other people's devices answer with a note where the action is declared to give nothing.
        decode(result).or_else(|error| match size_of::<T>() {
            0 => decode(&Value::Null),
            _ => Err(error),
        })
    }
}

impl<D, Y, R> Asked<D, Y, R> {
    pub(super) fn new(
        shared: &Arc<Shared>,
        operation: Operation,
        name: impl Into<Cow<'static, str>>,
        input: &impl Serialize,
    ) -> Self {
        Self::of_json(shared, operation, name, json::to_value(input))
    }

    pub(super) fn of_json(
        shared: &Arc<Shared>,
        operation: Operation,
        name: impl Into<Cow<'static, str>>,
        input: Result<Value, JsonError>,
    ) -> Self {
        let mut order = Box::new(Order::new(operation, name, Value::Null));
        let flaw = input.map(|input| order.input = input).err();
        let flaw =
            flaw.map(|why| Error::new(ErrorKind::InvalidValue, format!("{}: {why}", order.name)));
        Self {
            shared: shared.clone(),
            order,
            flaw,
            pace: Pace::Background,
            types: PhantomData,
        }
    }

    pub(super) fn omit_nulls(&mut self) {
        if let Value::Object(params) = &mut self.order.input {
            params.retain(|_, value| !value.is_null());
        }
    }

    pub(super) fn selection(&mut self) -> &mut Selection {
        self.order.selection.get_or_insert_default()
    }

    fn order(&self) -> Result<&Order, Error> {
        self.flaw.clone().map_or(Ok(&self.order), Err)
    }
}

impl<H, D, Y: Decode, R> Request<H> for Asked<D, Y, R> {
    type Flight = Issued<D, Y, R>;

    fn will_be_awaited(&mut self) {
        self.pace = Pace::Awaited;
    }

    fn send(self, _: &mut H) -> Result<Self::Flight, (Self, Error)> {
        let backend = &self.shared.backend;
        match (self.order()).and_then(|order| backend.issue(order, self.pace)) {
            Ok(trail) => Ok(Issued::new(self.shared, trail)),
            Err(error) => Err((self, error)),
        }
    }
}

type Approved<H, R, A> = Result<Unissued<H, R>, NotIssued<H, R, A>>;

impl<H, D, Y: Decode, R, A> Unissued<H, Asked<D, Y, R>, A> {
    /// Passes the request through the device's gate, and actuates nothing.
    pub fn dry_run(&self) -> Result<Preview, Error> {
        let asked = &self.request;
        asked.shared.backend.preview(asked.order()?, false)
    }

    /// Shows a person the request as the device would run it. Their yes covers that request and no
    /// other, once, until it expires or the device is stopped.
    ///
    /// # Errors
    /// The request comes back if they say no, or if the device would refuse it anyway.
    pub fn approve(mut self, ask: impl FnOnce(&Preview) -> bool) -> Approved<H, Asked<D, Y, R>, A> {
        let asked = &mut self.request;
        asked.order.consent = Consent::None;
        let backend = &asked.shared.backend;
        let preview = (asked.order()).and_then(|order| backend.preview(order, true));
        let answered = preview.map(|preview| {
            let agrees = backend.confirm(&preview, Box::new(|| ask(&preview)));
            (preview, agrees)
        });
        let error = match answered {
            Ok((preview, true)) => {
                asked.order.consent = preview
                    .approval_id
                    .map_or(Consent::Given, Consent::Proposed);
                return Ok(Unissued::new(self.holder, self.request));
            }
            Ok((preview, false)) => {
                let message = format!("the person declined to {preview}");
                Error::new(ErrorKind::ApprovalRequired, message)
            }
            Err(error) => error,
        };
        let request = self;
        Err(NotIssued { request, error })
    }
}

impl<H, D, O, R, A> Unissued<H, Asked<D, Gives<O>, R>, A> {
    /// Runs a saved method, with the parameters that were given as its overrides.
    pub fn method(mut self, method: impl Into<MethodRef>) -> Self {
        self.request.selection().method = Some(method.into());
        self
    }

    /// Records the run under this project.
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.request.selection().project = Some(project.into());
        self
    }

    /// Says what the run is for, so that the device can suggest a method.
    pub fn compound(mut self, compound: impl Into<String>) -> Self {
        self.request.selection().compound = Some(compound.into());
        self
    }
}
