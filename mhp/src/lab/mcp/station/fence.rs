//! After an unknown outcome: no effect until it is reconciled, or a person has cleared it.
//!
//! The fence is the request itself, which the device's handle keeps for as long as it is owed. So
//! one that a script left behind holds here too, and one from here holds for a script.

use std::time::Duration;

use serde_json::{Value, json};

use super::Station;
use crate::client::{Device, Issued, PersonsWord, Untyped};
use crate::lab::mcp::bench::Bench;
use crate::lab::mcp::call::Caller;
use crate::record::{Error, ErrorKind};
use crate::request::{Fenced, Gives, Progress};

type Unknown = Fenced<(), Issued<Untyped, Gives<Value>>>;

const NOT_SENT: &str = "this request was not sent, since ";

impl Station {
    pub(in crate::lab::mcp) fn check_fence(&self, device: &Device<Untyped>) -> Result<(), Error> {
        (self.still_unknown(device)?).map_or(Ok(()), |it| Err(self.fenced(NOT_SENT, it.cause())))
    }

    /// The oldest owed outcome, if it cannot be reconciled. One that can is told by a last refusal,
    /// since this very request may be the model's second try.
    fn still_unknown(&self, device: &Device<Untyped>) -> Result<Option<Unknown>, Error> {
        let Some(owed) = device.collect() else {
            return Ok(None);
        };
        if let unnamed @ None = &mut self.hold.lock().unknown {
            *unnamed = owed.origin();
        }
        let progress = match owed.poll(Duration::ZERO) {
            Progress::Fenced(unknown) => unknown.reconcile(),
            progress => progress,
        };
        let earlier = self.earlier();
        let busy = |news| Error::new(ErrorKind::DeviceBusy, format!("{NOT_SENT}{earlier} {news}"));
        Err(match progress {
            Progress::Fenced(unknown) => return Ok(Some(unknown)),
            Progress::Pending(_) => busy("is still running; wait for it".to_owned()),
            Progress::Retired(retired) => {
                self.hold.lock().unknown = None;
                let outcome = json!(retired.outcome());
                let news = format!(
                    "has only now been reconciled, as {outcome}. Send this again only if it is \
                     still needed"
                );
                let result = retired.finish().map(|((), result)| result).ok();
                busy(news).with("earlier", json!({"outcome": outcome, "result": result}))
            }
        })
    }

    pub(super) fn fenced(&self, preamble: &str, cause: &Error) -> Error {
        let (id, earlier) = (&self.id, self.earlier());
        let message = format!(
            "{preamble}the outcome of {earlier} is unknown ({cause}). It may have happened, so do \
             not repeat it. {id} refuses every effect until that is reconciled or a person clears \
             it: read its signals, tell the user, then call mhp_lab with op \"reset\" and id \"{id}\""
        );
        let error = Error::new(ErrorKind::DeviceFault, message);
        match preamble {
            NOT_SENT => error.with("earlier", json!({"outcome": "unknown"})),
            _ => error.with("outcome", "unknown"),
        }
    }

    /// Gives up on each owed outcome, on a person's word. Says whether there was one.
    pub(in crate::lab::mcp) fn clear_fence(
        &self,
        bench: &Bench,
        caller: &Caller,
    ) -> Result<bool, Error> {
        let _turn = self.take_turn()?;
        let device = bench.lab.device(&self.id)?;
        let mut has_cleared = false;
        while let Some(unknown) = self.still_unknown(&device)? {
            let earlier = self.earlier();
            let deed = format!(
                "go on although the outcome of {earlier} is unknown ({}). It may have happened, in \
                 whole or in part. Confirm only if you have checked the instrument.",
                unknown.cause()
            );
            bench.confirm(caller, &deed, "")?;
            let recovered = unknown.recover_without_outcome(PersonsWord::given());
            recovered.map_err(|still| still.cause().clone())?;
            bench.lab.note(&format!(
                "a person cleared the unknown outcome of {earlier}"
            ));
            self.hold.lock().unknown = None;
            has_cleared = true;
        }
        Ok(has_cleared)
    }

    fn earlier(&self) -> String {
        let known = self.hold.lock().unknown.clone();
        known.unwrap_or_else(|| format!("an earlier request to {}", self.id))
    }
}
