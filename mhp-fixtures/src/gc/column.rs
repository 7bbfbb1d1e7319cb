//! How compounds travel through the column.
//!
//! A compound moves at the carrier's speed over `1 + k`, where its retention factor `k` falls
//! exponentially as the oven warms. The constants are chosen to be plausible, not measured.

use super::{OvenStep, Peak};

/// Boiling points in degC.
const COMPOUNDS: [(&str, f64); 9] = [
    ("acetone", 56.1),
    ("methanol", 64.7),
    ("hexane", 68.7),
    ("ethanol", 78.4),
    ("benzene", 80.1),
    ("isopropanol", 82.6),
    ("toluene", 110.6),
    ("butanol", 117.7),
    ("xylene", 139.0),
];
/// What a vial holds if its label names none of them.
const TEST_MIX: [&str; 4] = ["acetone", "ethanol", "isopropanol", "toluene"];

const COLUMN_ML: f64 = 0.5;
/// The column has this many plates at its best flow, in mL/min, and fewer on either side.
const BEST_PLATES: f64 = 6000.0;
const BEST_FLOW: f64 = 0.5;
/// The most uL that the column takes without broadening the peaks.
const CAPACITY_UL: f64 = 2.0;
const TIME_STEP_S: f64 = 0.1;

/// The oven's temperature over time: straight lines between corners of seconds and degC.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Program(Vec<(f64, f64)>);

impl Program {
    pub(super) fn new(steps: &[OvenStep]) -> Self {
        let mut corners: Vec<(f64, f64)> = Vec::new();
        for step in steps {
            let ramp_s = |from: f64| (step.temp - from).abs() / step.ramp_c_min * 60.0;
            let arrival = (corners.last()).map_or(0.0, |&(time, from)| time + ramp_s(from));
            corners.extend([(arrival, step.temp), (arrival + step.hold_s, step.temp)]);
        }
        Self(corners)
    }

    pub(super) fn seconds(&self) -> f64 {
        self.0.last().map_or(0.0, |&(time, _)| time)
    }

    /// After its end, the oven stays at its last temperature.
    pub(super) fn temperature(&self, time: f64) -> f64 {
        match self.0.array_windows().find(|[_, (end, _)]| time < *end) {
            Some([(start, from), (end, to)]) => from + (to - from) * (time - start) / (end - start),
            None => self.0.last().map_or(0.0, |&(_, last)| last),
        }
    }
}

/// The peaks of the compounds that `label` names, earliest first.
pub(super) fn separate(label: &[&str], program: &Program, flow: f64, volume: f64) -> Vec<Peak> {
    let named_in = |words: &[&str]| -> Vec<_> {
        let is_named = |name: &str| words.iter().any(|word| word.eq_ignore_ascii_case(name));
        (COMPOUNDS.into_iter().filter(|(name, _)| is_named(name))).collect()
    };
    let mut compounds = named_in(label);
    if compounds.is_empty() {
        compounds = named_in(&TEST_MIX);
    }
    let plates = BEST_PLATES * 2.0 / (flow / BEST_FLOW + BEST_FLOW / flow);
    let overload = (volume / CAPACITY_UL).max(1.0);
    let peak = |(name, boiling_point): (&str, f64)| {
        let (rt_s, transit_s) = elute(boiling_point, program, flow);
        Peak {
            name: name.to_owned(),
            rt_s,
            width_s: 4.0 * transit_s / plates.sqrt() * overload,
            area: 12.0 * boiling_point * volume,
        }
    };
    compounds.into_iter().map(peak).collect()
}

/// When a compound comes out, and how long the whole column would take at the pace it then has.
fn elute(boiling_point: f64, program: &Program, flow: f64) -> (f64, f64) {
    let hold_up_s = COLUMN_ML / flow * 60.0;
    let (mut time, mut way_left) = (0.0, 1.0);
    loop {
        let retention = ((boiling_point + 15.0 - program.temperature(time)) / 30.0).exp();
        let transit_s = hold_up_s * (1.0 + retention);
        if way_left * transit_s <= TIME_STEP_S {
            return (time + way_left * transit_s, transit_s);
        }
        way_left -= TIME_STEP_S / transit_s;
        time += TIME_STEP_S;
    }
}

/// The detector's mean signal over `span` seconds about `time`, so that no peak falls between points.
pub(super) fn signal(peaks: &[Peak], time: f64, span: f64) -> f64 {
    let mean = |peak: &Peak| {
        // A logistic curve stands in for the Gaussian's integral.
        let share_out = |at: f64| 1.0 / (1.0 + (-6.8 * (at - peak.rt_s) / peak.width_s).exp());
        peak.area * (share_out(time + span / 2.0) - share_out(time - span / 2.0)) / span
    };
    peaks.iter().map(mean).sum()
}
