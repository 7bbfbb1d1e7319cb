//! The simulated thermocycler.

use crate::simulation::{Model, Refusal, Words, approach, fixed, flag};

const ROOM: f64 = 22.0;
const HOT_LID: f64 = 105.0;
// In degrees a second.
const BLOCK_RAMP: f64 = 4.0;
const LID_RAMP: f64 = 2.0;
const PASSIVE_COOLING: f64 = 1.0;

/// The state of a simulated thermocycler. Temperatures are in degC.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The block's temperature.
    pub temperature: f64,
    /// Where the block is driven to, or `None` while its power is off.
    pub target: Option<f64>,
    /// The lid's temperature.
    pub lid_temperature: f64,
    /// The lid's heater is on.
    pub lid_heater: bool,
    /// The lid is latched.
    pub lid_closed: bool,
    /// How many steps of any program have begun.
    pub steps: u64,
    /// The seconds until the step's ramp and hold are over.
    step_left: f64,
}

impl Block {
    /// Whether the block or the lid draws power.
    pub fn is_powered(&self) -> bool {
        self.target.is_some() || self.lid_heater
    }
}

impl Default for Block {
    fn default() -> Self {
        Self {
            temperature: ROOM,
            target: None,
            lid_temperature: ROOM,
            lid_heater: false,
            lid_closed: true,
            steps: 0,
            step_left: 0.0,
        }
    }
}

impl Model for Block {
    fn advance(&mut self, seconds: f64) {
        let drift = |now, driven: Option<f64>, ramp: f64| match driven {
            Some(goal) => approach(now, goal, ramp * seconds),
            None => approach(now, ROOM, PASSIVE_COOLING * seconds),
        };
        let lid_target = self.lid_heater.then_some(HOT_LID);
        self.temperature = drift(self.temperature, self.target, BLOCK_RAMP);
        self.lid_temperature = drift(self.lid_temperature, lid_target, LID_RAMP);
        self.step_left = approach(self.step_left, 0.0, seconds);
    }

    fn answer(&self, query: &str, _: Words<'_>) -> Result<String, Refusal> {
        Ok(match query {
            "ID?" => "TC-96 1.0".to_owned(),
            "BLOCK?" => fixed(self.temperature, 2),
            "LID?" => fixed(self.lid_temperature, 2),
            "CLOSED?" => flag(self.lid_closed),
            "STEPPING?" => flag(self.step_left > 0.0),
            "POWER?" => flag(self.is_powered()),
            _ => return Err("unknown query"),
        })
    }

    fn obey(&mut self, command: &str, mut words: Words<'_>) -> Result<(), Refusal> {
        match command {
            "OFF" => (self.target, self.lid_heater, self.step_left) = (None, false, 0.0),
            "TARGET" => self.target = Some(words.parse()?),
            "HEATER" => self.lid_heater = words.parse::<u8>()? == 1,
            "OPEN" => self.lid_closed = false,
            "CLOSE" => self.lid_closed = true,
            "STEP" if !self.lid_closed => return Err("the lid is open"),
            "STEP" => {
                let (target, hold): (f64, f64) = (words.parse()?, words.parse()?);
                self.target = Some(target);
                self.step_left = (target - self.temperature).abs() / BLOCK_RAMP + hold;
                self.steps += 1;
            }
            _ => return Err("unknown command"),
        }
        Ok(())
    }
}
