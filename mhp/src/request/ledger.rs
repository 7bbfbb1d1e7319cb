//! Which effects may leave, and when a stop counts as proved. No I/O, no clock and no lock.

/// Why a device takes no effects, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Latch {
    /// A cancel or an exit is running the stop. It lifts itself on proof.
    Cancel,
    Fault,
    Estop,
}

/// One effect that is in flight, until it is settled.
#[derive(Debug)]
#[must_use = "no stop is proved until this is settled"]
pub(crate) struct Ticket {
    epoch: u64,
}

/// How an exchange ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Settled {
    /// It never left, or the instrument definitely refused it.
    NoEffect,
    Known,
    Unknown,
}

/// Taken before an observation. The observation counts only if nothing has happened since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Witness {
    generation: u64,
}

/// One device's account of its effects and stops.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Counts stops. Work begun in an older epoch can neither send nor commit.
    epoch: u64,
    /// Counts everything that outdates an observation.
    generation: u64,
    in_flight: usize,
    latch: Option<Latch>,
    /// Why an effect may yet land, or an answer be stale. Only a person's word clears it.
    doubt: Option<String>,
    proof: Option<Witness>,
}

impl Ledger {
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn latch(&self) -> Option<Latch> {
        self.latch
    }

    pub(crate) fn doubt(&self) -> Option<&str> {
        self.doubt.as_deref()
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.in_flight == 0
    }

    /// Names the observed stop that still stands.
    pub(crate) fn proof(&self) -> Option<u64> {
        self.proof.map(|witness| witness.generation)
    }

    /// Lets an effect leave, unless there has been a stop since `epoch`.
    pub(crate) fn admit(&mut self, epoch: u64) -> Option<Ticket> {
        if epoch != self.epoch || self.latch.is_some() {
            return None;
        }
        Some(self.hold())
    }

    /// Counts a request as in flight, whatever the latch. Only the controlled client's reads do.
    pub(crate) fn hold(&mut self) -> Ticket {
        self.outdate();
        self.in_flight += 1;
        Ticket { epoch: self.epoch }
    }

    /// Whether a stop passed this effect, and so must be sent again behind it.
    pub(crate) fn overtook(&self, ticket: &Ticket) -> bool {
        ticket.epoch != self.epoch
    }

    pub(crate) fn settle(&mut self, _: Ticket) {
        self.in_flight -= 1;
    }

    /// Begins a stop. A weaker latch never replaces a stronger one.
    pub(crate) fn engage(&mut self, latch: Latch) {
        self.epoch += 1;
        self.latch = self.latch.max(Some(latch));
    }

    pub(crate) fn cast_doubt(&mut self, why: String) {
        self.outdate();
        self.doubt.get_or_insert(why);
    }

    /// Ends the standing proof, and any observation that is under way.
    pub(crate) fn outdate(&mut self) {
        self.generation += 1;
        self.proof = None;
    }

    /// Opens an observation, or says why none could count.
    pub(crate) fn watch(&self) -> Result<Witness, &str> {
        if let Some(doubt) = &self.doubt {
            Err(doubt)
        } else if !self.is_quiet() {
            Err("an effect is still in flight; the stop will be sent again behind it")
        } else if self.latch.is_none() {
            Err("the device is not stopped; stop it first")
        } else {
            Ok(Witness {
                generation: self.generation,
            })
        }
    }

    /// Closes an observation. One that read "not stopped" outdates the proof, and slower readings.
    pub(crate) fn observed(&mut self, witness: Witness, stopped: bool) -> Result<u64, &str> {
        if !stopped {
            self.outdate();
            return Err("the instrument does not read as stopped");
        }
        if witness.generation != self.generation {
            return Err(self.doubt().unwrap_or("the observation was overtaken"));
        }
        self.proof = Some(witness);
        Ok(witness.generation)
    }

    /// Lifts the latch, on a proof or a person's word. Effects may follow, so no proof outlasts it.
    pub(crate) fn release(&mut self) {
        self.outdate();
        self.latch = None;
        self.doubt = None;
    }
}

#[cfg(test)]
mod tests {
    use super::{Latch, Ledger};

    #[test]
    fn work_from_before_a_stop_is_not_admitted_after_its_reset() {
        let mut ledger = Ledger::default();
        let before = ledger.epoch();
        ledger.engage(Latch::Estop);
        assert!(ledger.admit(ledger.epoch()).is_none());
        ledger.release();
        assert!(ledger.admit(before).is_none());
        assert!(ledger.admit(ledger.epoch()).is_some());
    }

    #[test]
    fn a_slow_reading_does_not_outlive_a_later_one_that_saw_movement() {
        let mut ledger = Ledger::default();
        ledger.engage(Latch::Estop);
        let (slow, later) = (ledger.watch().unwrap(), ledger.watch().unwrap());
        assert!(ledger.observed(later, false).is_err());
        assert!(ledger.observed(slow, true).is_err());
        assert_eq!(ledger.proof(), None);
    }
}
