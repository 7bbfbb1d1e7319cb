//! The simulated chromatograph.

use super::column::{self, Program};
use super::{OvenStep, Peak};
use crate::simulation::{Model, Refusal, Words, approach, fixed, flag};

const STANDBY_OVEN: f64 = 40.0;
const TRACE_POINTS: u32 = 100;
const BAKEOUT: OvenStep = OvenStep {
    temp: 300.0,
    ramp_c_min: 50.0,
    hold_s: 1800.0,
};

/// The state of a simulated gas chromatograph.
#[derive(Clone, Debug, PartialEq)]
pub struct Chromatograph {
    /// The detector's flame burns.
    pub flame_lit: bool,
    /// An oven program is under way.
    pub running: bool,
    /// How many injections it has made.
    pub injections: u32,
    /// In mL/min, between runs.
    pub flow: f64,
    /// In degC.
    pub inlet_temperature: f64,
    /// In degC.
    pub detector_temperature: f64,
    /// The one under way, or else the last.
    run: Run,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Run {
    program: Program,
    flow: f64,
    peaks: Vec<Peak>,
    seconds: f64,
    elapsed: f64,
}

impl Default for Chromatograph {
    fn default() -> Self {
        Self {
            flame_lit: true,
            running: false,
            injections: 0,
            flow: 1.5,
            inlet_temperature: 250.0,
            detector_temperature: 300.0,
            run: Run::default(),
        }
    }
}

impl Chromatograph {
    fn start(&mut self, program: Program, flow: f64, peaks: Vec<Peak>) {
        let last_tail = peaks.last().map_or(0.0, |peak| peak.rt_s + peak.width_s);
        self.running = true;
        self.run = Run {
            seconds: program.seconds().max(last_tail),
            elapsed: 0.0,
            program,
            flow,
            peaks,
        };
    }

    /// `INJECT volume flow count (temp ramp hold)... label...`
    fn inject(&mut self, mut words: Words<'_>) -> Result<(), Refusal> {
        let (volume, flow, count): (f64, f64, u8) =
            (words.parse()?, words.parse()?, words.parse()?);
        let steps = (0..count).map(|_| {
            Ok(OvenStep {
                temp: words.parse()?,
                ramp_c_min: words.parse()?,
                hold_s: words.parse()?,
            })
        });
        let program = Program::new(&steps.collect::<Result<Vec<_>, Refusal>>()?);
        let peaks = column::separate(&words.0.collect::<Vec<_>>(), &program, flow, volume);
        self.injections += 1;
        self.start(program, flow, peaks);
        Ok(())
    }
}

impl Run {
    fn peak(&self, name: &str) -> Result<String, Refusal> {
        let peak = self.peaks.iter().find(|peak| peak.name == name);
        let peak = peak.ok_or("no such peak")?;
        Ok(format!(
            "{:.2},{:.2},{:.0}",
            peak.rt_s, peak.width_s, peak.area
        ))
    }

    fn trace(&self) -> String {
        let span = self.seconds / f64::from(TRACE_POINTS - 1);
        let point = |time| format!("{time:.1},{:.1}", column::signal(&self.peaks, time, span));
        let points = (0..TRACE_POINTS).map(|index| point(f64::from(index) * span));
        points.collect::<Vec<_>>().join(",")
    }
}

impl Model for Chromatograph {
    fn advance(&mut self, seconds: f64) {
        if self.running {
            self.run.elapsed = approach(self.run.elapsed, self.run.seconds, seconds);
            self.running = self.run.elapsed < self.run.seconds;
        }
    }

    fn answer(&self, query: &str, mut words: Words<'_>) -> Result<String, Refusal> {
        let run = &self.run;
        let (oven, flow) = match self.running {
            true => (run.program.temperature(run.elapsed), run.flow),
            false => (STANDBY_OVEN, self.flow),
        };
        Ok(match query {
            "ID?" => "GC-1 1.0".to_owned(),
            "OVEN?" => fixed(oven, 1),
            "FLOW?" => flow.to_string(),
            "PRESSURE?" => fixed(flow * (oven + 273.15) / 6.0, 1),
            "FLAME?" => flag(self.flame_lit),
            "INJECTIONS?" => self.injections.to_string(),
            "RUNNING?" => flag(self.running),
            "DONE?" => fixed(run.elapsed / run.seconds, 3),
            "LENGTH?" => fixed(run.seconds, 1),
            "FOUND?" => Vec::from_iter(run.peaks.iter().map(|peak| peak.name.as_str())).join(","),
            "PEAK?" => run.peak(&words.parse::<String>()?)?,
            "TRACE?" => run.trace(),
            _ => return Err("unknown query"),
        })
    }

    fn obey(&mut self, command: &str, mut words: Words<'_>) -> Result<(), Refusal> {
        match command {
            "ABORT" => self.running = false,
            _ if self.running => return Err("a run is under way"),
            "FLOW" => self.flow = words.parse()?,
            "INLET" => self.inlet_temperature = words.parse()?,
            "DETECTOR" => self.detector_temperature = words.parse()?,
            "INJECT" => self.inject(words)?,
            "BAKE" => self.start(Program::new(&[BAKEOUT]), self.flow, Vec::new()),
            _ => return Err("unknown command"),
        }
        Ok(())
    }
}
