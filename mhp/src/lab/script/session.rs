//! The devices that a script has in hand, and its waits.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::effects::Hold;
use super::supervision::{Supervision, TICK};
use super::{Cause, Failure};
use crate::client::{Device, Events, Untyped};
use crate::record::{DeviceState, Event, Preview};
use crate::shape::is_among;
use crate::sync;

const READING_INTERVAL: Duration = Duration::from_millis(100);
/// A checkpoint costs as much as several operations, so plain computing has one for each this many.
const STRIDE: u32 = 64;

pub(super) struct Session {
    pub(super) supervision: Arc<Supervision>,
    devices: RefCell<BTreeMap<String, Rc<Used>>>,
    next_look: Cell<Instant>,
    /// How many operations may pass without a checkpoint.
    leeway: Cell<u32>,
}

/// A device that the script has named.
pub(super) struct Used {
    pub(super) id: String,
    pub(super) device: Device<Untyped>,
    pub(super) hold: Cell<Hold>,
    /// None if they cannot be had, or some were lost.
    events: RefCell<Option<Events>>,
}

impl Used {
    /// Finds a stop that was made at the device itself, of which the lab has not heard.
    fn stop(&self) -> Option<String> {
        let mut events = self.events.borrow_mut();
        while let Some(coming) = &mut *events {
            match coming.next_within(Duration::ZERO)? {
                Event::Estop { reason, by, .. } => return reason.or(Some(format!("by {by}"))),
                Event::Gap { .. } => *events = None,
                _ => {}
            }
        }
        let is_stopped = self.device.status().ok()?.state == DeviceState::Estop;
        is_stopped.then(|| format!("{} is stopped", self.id))
    }
}

impl Session {
    pub(super) fn new(supervision: Arc<Supervision>) -> Self {
        Self {
            supervision,
            devices: RefCell::default(),
            next_look: Cell::new(Instant::now()),
            leeway: Cell::new(0),
        }
    }

    pub(super) fn device(&self, id: &str) -> Result<Rc<Used>, Failure> {
        if let Some(used) = self.devices.borrow().get(id) {
            return Ok(used.clone());
        }
        let device = self.supervision.lab.device(id)?;
        self.supervision.uses(id);
        let used = Rc::new(Used {
            id: id.into(),
            hold: Cell::default(),
            events: RefCell::new(device.subscribe().ok()),
            device,
        });
        self.devices.borrow_mut().insert(id.into(), used.clone());
        Ok(used)
    }

    pub(super) fn devices(&self) -> Vec<Rc<Used>> {
        self.devices.borrow().values().cloned().collect()
    }

    /// Is called at each operation of the interpreter.
    pub(super) fn step(&self) -> Result<(), Failure> {
        match self.leeway.get() {
            leeway @ 1.. if !self.supervision.is_ending() => self.leeway.set(leeway - 1),
            _ => self.checkpoint().map(|()| self.leeway.set(STRIDE))?,
        }
        Ok(())
    }

    /// Fails once the script must end. A call to the lab begins with one, and another follows it.
    pub(super) fn checkpoint(&self) -> Result<(), Failure> {
        self.leeway.set(0);
        match Instant::now() < self.next_look.get() {
            true => self.supervision.check(),
            false => self.look(),
        }
    }

    /// A checkpoint that first hears from every device, of stops and of jobs that have ended.
    pub(super) fn look(&self) -> Result<(), Failure> {
        self.supervision.check()?;
        for used in self.devices() {
            if let Some(reason) = used.stop() {
                self.supervision.lab.run.halt(&reason);
            }
            // A plan's job would end at once, and a real one would not.
            if !self.supervision.lab.is_plan() {
                self.follow(&used, Duration::ZERO);
            }
        }
        self.next_look.set(Instant::now() + TICK);
        self.supervision.check()
    }

    pub(super) fn sleep(&self, time: Duration) -> Result<(), Failure> {
        if self.supervision.lab.is_plan() {
            self.supervision.skip(time);
            return self.checkpoint();
        }
        let began = Instant::now();
        while let Some(left) = time.checked_sub(began.elapsed()) {
            _ = self.supervision.lab.sleep(left.min(TICK));
            self.checkpoint()?;
        }
        Ok(())
    }

    /// Waits until a signal has a value, or lies in a range. A plan reads it once, and goes on.
    pub(super) fn wait_for(
        &self,
        used: &Used,
        signal: &str,
        wanted: &Value,
        patience: Duration,
    ) -> Result<Value, Failure> {
        let began = Instant::now();
        loop {
            let value = used.device.read_named(signal)?;
            if is_met(&value, wanted)? || self.supervision.lab.is_plan() {
                return Ok(value);
            }
            let Some(left) = patience.checked_sub(began.elapsed()) else {
                let message = format!("`{signal}` is {value} after {patience:?}, and not {wanted}");
                return Err(Failure::new(Cause::Uncaught, message));
            };
            self.sleep(left.min(READING_INTERVAL))?;
        }
    }

    /// Asks the host's person, unless the script ends first. Anything but a yes ends it.
    pub(super) fn ask(&self, request: &Preview) -> bool {
        let refuse = |why: &str| {
            let message = format!("a person must agree to {request}, and {why}");
            self.supervision
                .end(Failure::new(Cause::Unapproved, message));
            false
        };
        let Some(approver) = self.supervision.script.approver.clone() else {
            return refuse("none can be asked here");
        };
        let ((sender, answer), shown) = (sync_channel(1), request.clone());
        _ = sync::spawn("mhp-approver", move || _ = sender.send(approver(&shown)));
        while self.checkpoint().is_ok() {
            match answer.recv_timeout(TICK) {
                Ok(true) => return true,
                Ok(false) => return refuse("none did"),
                Err(RecvTimeoutError::Disconnected) => return refuse("asking failed"),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        false
    }
}

/// Where a number is to lie.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    min: Option<f64>,
    max: Option<f64>,
}

fn is_met(value: &Value, wanted: &Value) -> Result<bool, Failure> {
    let (Some(number), true) = (value.as_f64(), wanted.is_object()) else {
        return Ok(is_among(value, std::slice::from_ref(wanted)));
    };
    let unreadable = |why| Failure::new(Cause::Uncaught, format!("in the range: {why}"));
    let Range { min, max } = Range::deserialize(wanted).map_err(unreadable)?;
    Ok(min.is_none_or(|min| min <= number) && max.is_none_or(|max| number <= max))
}
