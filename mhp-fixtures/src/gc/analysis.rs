//! The result of a run.

use mhp::{Fault, Line, Reader, Schema};
use serde::{Deserialize, Serialize};

/// The resolution at which the signal returns to the baseline between two peaks.
const BASELINE_RESOLUTION: f64 = 1.5;

/// What came out of the column.
#[derive(Clone, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Analysis {
    /// The compounds that were found.
    pub sample: Vec<String>,
    /// In the order in which they came out.
    pub peaks: Vec<Peak>,
    /// How well each peak stands apart from the next.
    pub resolution: Vec<Resolution>,
    /// The worst of those, or null for a single peak.
    pub resolution_min: Option<f64>,
    /// The pairs whose resolution is below 1.5.
    pub unresolved: Vec<[String; 2]>,
    /// From the injection to the end of the oven program.
    #[schema(unit = "s")]
    pub run_time_s: f64,
    /// The flow that was used.
    #[schema(unit = "mL/min")]
    pub carrier_flow_ml_min: f64,
    /// The volume that was injected.
    #[schema(unit = "uL")]
    pub injection_volume_ul: f64,
    /// Which injection this was, from 1.
    pub injection: u32,
    /// Pairs of a time in seconds and the detector's mean signal about then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub chromatogram: Vec<[f64; 2]>,
}

/// One compound's peak.
#[derive(Clone, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Peak {
    /// The compound.
    pub name: String,
    /// The retention time.
    #[schema(unit = "s")]
    pub rt_s: f64,
    /// The width at the base.
    #[schema(unit = "s")]
    pub width_s: f64,
    /// It grows with the amount injected.
    pub area: f64,
}

/// How well two neighbouring peaks are separated.
#[derive(Clone, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Resolution {
    /// The earlier compound, and the later.
    pub between: [String; 2],
    /// Their distance over their mean width.
    pub resolution: f64,
}

impl Analysis {
    /// Reads the finished run from the instrument.
    pub(super) fn fetch(line: &Reader<Line>, flow: f64, volume: f64) -> Result<Self, Fault> {
        let sample: Vec<String> = line.query("FOUND?")?;
        let peaks = sample.iter().map(|name| {
            let [rt_s, width_s, area] = line.query(format_args!("PEAK? {name}"))?;
            Ok(Peak {
                name: name.clone(),
                rt_s,
                width_s,
                area,
            })
        });
        let peaks = peaks.collect::<Result<Vec<_>, Fault>>()?;
        let resolution: Vec<_> = peaks.array_windows().map(Resolution::of).collect();
        let unresolved = (resolution.iter()).filter(|pair| pair.resolution < BASELINE_RESOLUTION);
        let trace: Vec<f64> = line.query("TRACE?")?;
        Ok(Self {
            unresolved: unresolved.map(|pair| pair.between.clone()).collect(),
            resolution_min: resolution.iter().map(|it| it.resolution).reduce(f64::min),
            resolution,
            sample,
            peaks,
            run_time_s: line.query("LENGTH?")?,
            carrier_flow_ml_min: flow,
            injection_volume_ul: volume,
            injection: line.query("INJECTIONS?")?,
            chromatogram: trace.as_chunks().0.to_vec(),
        })
    }
}

impl Resolution {
    fn of([early, late]: &[Peak; 2]) -> Self {
        let resolution = 2.0 * (late.rt_s - early.rt_s) / (early.width_s + late.width_s);
        Self {
            between: [early.name.clone(), late.name.clone()],
            resolution: (resolution * 100.0).round() / 100.0,
        }
    }
}
