//! `sim/fault`: failures that a simulated device stages on request.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Params, Runtime};
use crate::link::Rehearsal;
use crate::record::{Error, ErrorKind, Operation};

const LONGEST_HANG_S: f64 = 3600.0;

/// The kind of capability that a failure is staged on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    Signal,
    Setting,
    Action,
}

impl From<Operation> for Stage {
    fn from(operation: Operation) -> Self {
        match operation {
            Operation::Write => Self::Setting,
            _ => Self::Action,
        }
    }
}

/// At most one for each capability, with how many times it has yet to happen.
#[derive(Default)]
pub(super) struct Rehearsals(HashMap<(Stage, usize), (Rehearsal, u64)>);

impl Rehearsals {
    pub(super) fn is_staged(&self, stage: Stage, index: usize) -> bool {
        (self.0.get(&(stage, index))).is_some_and(|(_, times)| *times > 0)
    }

    pub(super) fn take(&mut self, stage: Stage, index: usize) -> Option<Rehearsal> {
        let (rehearsal, times) = self.0.get_mut(&(stage, index))?;
        *times = times.checked_sub(1)?;
        Some(*rehearsal)
    }
}

impl Runtime {
    pub(super) fn stage_fault(&self, params: &mut Params) -> Result<Value, Error> {
        if !self.options.simulated {
            let message = "only a simulated device answers sim/fault";
            return Err(Error::new(ErrorKind::UnknownMethod, message));
        }
        params.expect(&["on", "mode", "times", "hang_s"])?;
        let (on, mode): (String, String) = (params.required("on")?, params.required("mode")?);
        let times = params.optional("times")?.unwrap_or(1);
        let hang_s = params.optional("hang_s")?.unwrap_or(1.0);
        let invalid = |message| Err(Error::new(ErrorKind::InvalidParams, message));
        let rehearsal = match mode.as_str() {
            "refuse" => Rehearsal::Refuse,
            "raise" => Rehearsal::LoseReply,
            "hang" if (0.0..=LONGEST_HANG_S).contains(&hang_s) => {
                Rehearsal::Hang(Duration::from_secs_f64(hang_s))
            }
            "hang" => return invalid(format!("`hang_s` must be from 0 to {LONGEST_HANG_S}")),
            _ => return invalid("`mode` must be `refuse`, `raise` or `hang`".to_owned()),
        };
        let stages = [
            (Stage::Setting, &self.settings),
            (Stage::Action, &self.actions),
            (Stage::Signal, &self.signals),
        ];
        let found = |(stage, names): &(Stage, &super::Names)| Some((*stage, names.find(&on).ok()?));
        let place = stages.iter().find_map(found).ok_or_else(|| {
            let message = "`on` must name a setting, an action or a signal";
            Error::new(ErrorKind::UnknownName, message)
        })?;
        (self.state.lock().rehearsals.0).insert(place, (rehearsal, times));
        Ok(json!({"ok": true, "on": on, "mode": mode, "times": times}))
    }
}
