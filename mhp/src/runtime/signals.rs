//! Reading. It changes nothing, so it passes no gate and latches nothing.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::rehearsals::Stage;
use super::{Runtime, Session};
use crate::driver::Source;
use crate::link::Rehearsal;
use crate::record::{self, DeviceState, Error, ErrorKind, Event};
use crate::sync;

impl Runtime {
    pub(crate) fn read(&self, name: &str) -> Result<Value, Error> {
        self.read_latest(self.signals.find(name)?)
    }

    fn read_latest(&self, index: usize) -> Result<Value, Error> {
        let is_polled = self.bound.descriptor.signals[index].poll.is_some();
        match is_polled.then(|| self.kept(index)).flatten() {
            Some(kept) => kept,
            None => self.read_fresh(index),
        }
    }

    /// The reply to `signals/read`. Among all signals, one that fails does not hide the others.
    pub(super) fn read_many(&self, session: &Session, names: &[String]) -> Result<Value, Error> {
        drop(self.enter(session));
        // Reading a signal may clear it, so a misspelt name is refused first.
        let found = names.iter().map(|name| self.signals.find(name));
        let named = found.collect::<Result<Vec<_>, _>>()?;
        let (mut values, mut errors) = (Map::new(), Map::new());
        for (name, index) in names.iter().zip(named) {
            if !values.contains_key(name) {
                values.insert(name.clone(), self.read_latest(index)?);
            }
        }
        let all = self.bound.descriptor.signals.iter().enumerate();
        for (index, signal) in all.filter(|(_, signal)| names.is_empty() && !signal.consumes) {
            match self.read_latest(index) {
                Ok(value) => values.insert(signal.name.clone(), value),
                Err(error) => errors.insert(signal.name.clone(), error.to_string().into()),
            };
        }
        let mut reply = json!({"ts": record::now()});
        reply["values"] = values.into();
        if !errors.is_empty() {
            reply["errors"] = errors.into();
        }
        Ok(reply)
    }

    /// Whether reading this signal now would wait for neither the link nor a driver's code.
    pub(crate) fn is_at_hand(&self, name: &str) -> bool {
        let Some(&index) = self.signals.index.get(name) else {
            return false;
        };
        let signal = &self.bound.descriptor.signals[index];
        if signal.source != Source::Instrument {
            return name != "connected";
        }
        match self.instrument.cell(index) {
            (cell, _) if signal.poll.is_some() => cell.load().is_some(),
            (_, is_cell) => {
                is_cell && !self.state.lock().rehearsals.is_staged(Stage::Signal, index)
            }
        }
    }

    /// A link opens on first use, and needing it to be `connected` is a use.
    pub(super) fn read_interlock(&self, index: usize) -> Result<Value, Error> {
        let signal = &self.bound.descriptor.signals[index];
        if (signal.source, signal.name.as_str()) == (Source::Runtime, "connected") {
            (self.instrument.reach(self.loan())).map_err(|fault| self.unreadable(index, fault))?;
        }
        self.read_fresh(index)
    }

    /// Asks the instrument now, unless only a cell serves the signal.
    pub(super) fn read_fresh(&self, index: usize) -> Result<Value, Error> {
        let signal = &self.bound.descriptor.signals[index];
        match (signal.source, signal.name.as_str()) {
            (Source::Instrument, _) => {}
            (Source::Runtime, "busy") => {
                return Ok((self.device_state() == DeviceState::Busy).into());
            }
            (Source::Runtime, "connected") => return Ok(self.instrument.is_connected().into()),
            (Source::Runtime, _) => return Ok(self.device_state().as_str().into()),
            (Source::Record, name) => {
                let finished_jobs = self.state.lock().jobs_ever_finished;
                return Ok(self.bound.record(name, finished_jobs));
            }
        }
        if self.options.simulated {
            let rehearsal = self.state.lock().rehearsals.take(Stage::Signal, index);
            match rehearsal {
                Some(Rehearsal::Hang(time)) => sync::sleep(time),
                Some(_) => return Err(self.unreadable(index, "it failed, as sim/fault asked")),
                None => {}
            }
        }
        if self.instrument.cell(index).1 {
            let unset = || Err(self.unreadable(index, "it has no value yet"));
            return self.kept(index).unwrap_or_else(unset);
        }
        let read = self.instrument.read(index, self.loan());
        self.checked(index, read.map_err(|fault| fault.to_string()))
    }

    /// The cell's value, if it has ever had one.
    fn kept(&self, index: usize) -> Option<Result<Value, Error>> {
        let (value, stored) = self.instrument.cell(index).0.load()?;
        let max_age = self.bound.descriptor.signals[index].max_age;
        Some(
            match max_age.filter(|max_age| stored.elapsed() > *max_age) {
                Some(max_age) => {
                    let why = format_args!("its last value is more than {max_age:?} old");
                    Err(self.unreadable(index, why))
                }
                None => self.checked(index, value),
            },
        )
    }

    fn checked(&self, index: usize, read: Result<Value, String>) -> Result<Value, Error> {
        let signal = &self.bound.descriptor.signals[index];
        let value = read.map_err(|why| self.unreadable(index, why))?;
        match signal.shape.check(&signal.name, &value) {
            Ok(()) => Ok(value),
            Err(violation) => Err(self.unreadable(index, violation)),
        }
    }

    fn unreadable(&self, index: usize, why: impl std::fmt::Display) -> Error {
        let name = &self.signals.all[index];
        Error::new(ErrorKind::Failed, format!("cannot read `{name}`: {why}"))
    }

    /// A failed poll leaves the last value to grow stale.
    pub(super) fn poll(&self, index: usize) {
        let Ok(value) = self.read_fresh(index) else {
            return;
        };
        let (cell, _) = self.instrument.cell(index);
        let is_news = cell
            .load()
            .is_none_or(|(last, _)| last.as_ref() != Ok(&value));
        cell.store(Ok(value.clone()));
        if is_news {
            self.announce(index, &value);
        }
    }

    pub(super) fn announce_cells(self: &Arc<Self>) {
        for (index, signal) in self.bound.descriptor.signals.iter().enumerate() {
            if signal.source == Source::Instrument && signal.poll.is_none() {
                let runtime = Arc::downgrade(self);
                self.instrument.cell(index).0.announce_to(move |value| {
                    runtime.upgrade().inspect(|it| it.announce(index, value));
                });
            }
        }
    }

    fn announce(&self, index: usize, value: &Value) {
        self.state.lock().emit(|| Event::Signal {
            name: self.signals.all[index].clone(),
            value: value.clone(),
            ts: record::now(),
        });
    }
}
