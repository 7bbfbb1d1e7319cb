//! The simulated pump.

use crate::simulation::{Model, Refusal, Words, approach, fixed, flag};

/// The state of a simulated pump.
#[derive(Clone, Debug, PartialEq)]
pub struct Syringe {
    /// The syringe is clamped.
    pub clamped: bool,
    /// The motor turns.
    pub running: bool,
    /// In mL/min.
    pub rate: f64,
    /// How many doses have begun, whether or not they were finished.
    pub doses: u32,
    /// The mL of all of them, as far as each got.
    pub delivered: f64,
    /// How often it has been purged.
    pub purges: u32,
    /// The mL asked for in the latest dose.
    dose: f64,
    /// How much of that is out.
    dispensed: f64,
    /// The mL of the doses before it.
    earlier: f64,
}

impl Default for Syringe {
    fn default() -> Self {
        Self {
            clamped: true,
            running: false,
            rate: 2.0,
            doses: 0,
            delivered: 0.0,
            purges: 0,
            dose: 0.0,
            dispensed: 0.0,
            earlier: 0.0,
        }
    }
}

impl Model for Syringe {
    fn advance(&mut self, seconds: f64) {
        if self.running {
            self.dispensed = approach(self.dispensed, self.dose, self.rate / 60.0 * seconds);
            self.delivered = self.earlier + self.dispensed;
            self.running = self.dispensed < self.dose;
        }
    }

    fn answer(&self, query: &str, _: Words<'_>) -> Result<String, Refusal> {
        Ok(match query {
            "VER?" => "SP-10 1.0".to_owned(),
            "CLP?" => flag(self.clamped),
            "RUN?" => flag(self.running),
            "RAT?" => fixed(self.rate, 4),
            "CNT?" => self.doses.to_string(),
            "DIS?" => fixed(self.dispensed, 4),
            "TOT?" => fixed(self.delivered, 4),
            _ => return Err("unknown query"),
        })
    }

    fn obey(&mut self, command: &str, mut words: Words<'_>) -> Result<(), Refusal> {
        match command {
            "STP" => self.running = false,
            "RAT" => self.rate = words.parse()?,
            "RUN" | "PUR" if self.running => return Err("a dose is under way"),
            "RUN" => {
                self.dose = words.parse()?;
                (self.dispensed, self.earlier) = (0.0, self.delivered);
                self.doses += 1;
                self.running = true;
            }
            "PUR" => self.purges += 1,
            _ => return Err("unknown command"),
        }
        Ok(())
    }
}
