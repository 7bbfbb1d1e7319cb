//! A driver joined to its link, with its types erased for the runtime.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Bindings, Cell, Descriptor, Driver, Job};
use crate::link::{Fault, Link, Loan, Moment, Reader, Setup, Stopper};
use crate::record::Operation;
use crate::request::Control;

/// A driver's code, by the index of each capability. None of it panics.
pub(crate) trait Instrument: Send + Sync {
    /// The signal's cell, and whether that is all that serves it.
    fn cell(&self, signal: usize) -> (&Cell, bool);
    fn read(&self, signal: usize, loan: Loan) -> Result<Value, Fault>;
    fn validate(&self, operation: Operation, index: usize, input: &Value) -> Result<(), Fault>;
    fn write(&self, setting: usize, loan: Loan, value: &Value) -> Result<(), Fault>;
    /// Notes in the setting's field what the instrument has taken. It runs none of the driver's code.
    fn keep(&self, setting: usize, value: &Value);
    fn invoke(&self, action: usize, loan: Loan, job: &Job, params: &Value) -> Result<Value, Fault>;
    fn stop(&self, loan: Loan) -> Result<(), Fault>;
    /// Whether the instrument, asked now, reads as stopped.
    fn observe(&self, loan: Loan) -> Result<bool, Fault>;
    /// How long it may take to wind down.
    fn stop_patience(&self) -> Duration;
    /// The time for a whole stop, if its link bounds that.
    fn stop_budget(&self) -> Option<Duration>;
    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String>;
    fn close(&self);
    /// Otherwise each whole handler counts as one effect.
    fn sees_effects(&self) -> bool;
    fn is_connected(&self) -> bool;
    /// Opens the link, if it is closed.
    fn reach(&self, loan: Loan) -> Result<(), Fault>;
    fn is_simulated(&self) -> bool;
}

/// A driver whose link is not yet configured.
pub(crate) struct Mount<D: Driver> {
    driver: D,
    bindings: Bindings<D>,
}

struct Mounted<D: Driver> {
    driver: D,
    bindings: Bindings<D>,
    link: Arc<D::Link>,
}

impl<D: Driver> Mount<D> {
    pub(crate) fn new(driver: D) -> Result<Self, String> {
        let mut bindings = driver.bindings();
        bindings.add_acknowledge();
        let declared = &bindings.descriptor;
        if (
            declared.signals.len(),
            declared.settings.len(),
            declared.actions.len(),
        ) != (
            bindings.signals.len(),
            bindings.settings.len(),
            bindings.actions.len(),
        ) {
            let problem =
                "a capability has no code; add each through `Bindings`, not its descriptor";
            bindings.problems.push(problem.into());
        }
        match bindings.problems.is_empty() {
            true => Ok(Self { driver, bindings }),
            false => Err(bindings.problems.join("\n")),
        }
    }

    pub(crate) fn descriptor(&self) -> &Descriptor {
        &self.bindings.descriptor
    }

    pub(crate) fn connect(
        self,
        configured: Map<String, Value>,
        transport: Option<<D::Link as Link>::Transport>,
    ) -> Result<Box<dyn Instrument>, String> {
        let mut config = self.bindings.link_defaults.clone();
        for (key, value) in configured {
            let declared = config.insert(key.clone(), value.clone());
            if let Some(declared) = declared.filter(|declared| key == "sync" && *declared != value)
            {
                return Err(format!(
                    "the link's `sync` is {declared} in the driver; remove {value}"
                ));
            }
        }
        Ok(Box::new(Mounted {
            link: Arc::new(D::Link::build(Setup(config), transport)?),
            driver: self.driver,
            bindings: self.bindings,
        }))
    }
}

impl<D: Driver> Mounted<D> {
    fn reader(&self, loan: Loan) -> Reader<D::Link> {
        Reader::new(self.link.clone(), loan)
    }

    fn lend<T>(
        &self,
        loan: Loan,
        handler: impl FnOnce(Control<D::Link>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let run = |right| Fault::catching(|| handler(Control { right }));
        let tap = loan.tap.clone();
        loan.note(Moment::HandlerBegins);
        let result = match D::Link::SEES_EFFECTS {
            true => run(self.reader(loan)),
            false => {
                let inner = self.reader(loan.for_reads());
                self.reader(loan).cause_unseen(|| run(inner))
            }
        };
        tap.inspect(|tap| tap.note(Moment::HandlerEnded));
        result
    }
}

impl<D: Driver> Instrument for Mounted<D> {
    fn cell(&self, signal: usize) -> (&Cell, bool) {
        let binding = &self.bindings.signals[signal];
        (&binding.cell, binding.read.is_none())
    }

    fn read(&self, signal: usize, loan: Loan) -> Result<Value, Fault> {
        let read = self.bindings.signals[signal].read.as_ref();
        let read = read.ok_or_else(|| Fault::new("only its cell serves it"))?;
        Fault::catching(|| read(&self.driver, &self.reader(loan)))
    }

    fn validate(&self, operation: Operation, index: usize, input: &Value) -> Result<(), Fault> {
        let Bindings {
            settings, actions, ..
        } = &self.bindings;
        let (sendable, validate) = match operation {
            Operation::Write => (&settings[index].sendable, &settings[index].validate),
            _ => (&actions[index].sendable, &actions[index].validate),
        };
        if let Some(check) = sendable {
            check(&self.link, input)?;
        }
        (validate.as_ref()).map_or(Ok(()), |check| {
            Fault::catching(|| check(&self.driver, input))
        })
    }

    fn write(&self, index: usize, loan: Loan, value: &Value) -> Result<(), Fault> {
        let setting = &self.bindings.settings[index];
        let Some(write) = &setting.write else {
            return self.reader(loan).cause_unseen(|| {
                setting.hold(value);
                Ok(())
            });
        };
        let read_back = setting
            .read_back
            .as_ref()
            .map(|check| (check, self.reader(loan.for_reads())));
        self.lend(loan, |link| write(&self.driver, link, value))?;
        if let Some((check, link)) = read_back {
            Fault::catching(|| check(&link, value))?;
        }
        Ok(())
    }

    fn keep(&self, setting: usize, value: &Value) {
        let setting = &self.bindings.settings[setting];
        if setting.write.is_some() {
            setting.hold(value);
        }
    }

    fn invoke(&self, action: usize, loan: Loan, job: &Job, params: &Value) -> Result<Value, Fault> {
        let run = &self.bindings.actions[action].run;
        self.lend(loan, |link| run(&self.driver, link, job, params))
    }

    fn stop(&self, loan: Loan) -> Result<(), Fault> {
        loan.note(Moment::Stop);
        let stopper = Stopper::new(self.link.clone(), loan);
        let Some((stop, _)) = &self.bindings.stop else {
            D::Link::lacks_stop(&stopper);
            return Err(Fault::new(
                "this device has no stop; use the instrument's own",
            ));
        };
        Fault::catching(|| stop(&self.driver, &stopper).and(D::Link::confirm_stop(&stopper)))
    }

    fn observe(&self, loan: Loan) -> Result<bool, Fault> {
        let read = self
            .bindings
            .stop
            .as_ref()
            .and_then(|(_, stopped)| stopped.read.as_ref());
        let read =
            read.ok_or_else(|| Fault::new("this device cannot observe a stop; check it by eye"))?;
        loan.note(Moment::Observation);
        let stopper = Stopper::new(self.link.clone(), loan);
        match Fault::catching(|| read(&self.driver, &stopper))? {
            true if !stopper.was_answered() => Err(Fault::new(
                "the driver's `stopped` got no answer from the instrument, so it observed nothing",
            )),
            stopped => Ok(stopped),
        }
    }

    fn stop_patience(&self) -> Duration {
        (self.bindings.stop.as_ref()).map_or(Duration::ZERO, |(_, stopped)| stopped.patience)
    }

    fn stop_budget(&self) -> Option<Duration> {
        D::Link::FINITE_STOP.then(|| self.stop_patience())
    }

    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        self.link.while_live(commit)
    }

    fn close(&self) {
        self.link.close();
    }

    fn sees_effects(&self) -> bool {
        D::Link::SEES_EFFECTS
    }

    fn is_connected(&self) -> bool {
        self.link.is_connected()
    }

    fn reach(&self, loan: Loan) -> Result<(), Fault> {
        Fault::catching(|| D::Link::reach(&self.reader(loan)))
    }

    fn is_simulated(&self) -> bool {
        self.link.is_simulated()
    }
}
