//! Turns a scope's raw samples into volts, seconds and statistics.
//!
//! The numbers equal those of the `rigol-dho-mcp` server, rounding and negative zeros included.
//!
//! ```
//! use mhp_fixtures::rigol::waveform::{Mode, Preamble, Waveform};
//!
//! let preamble: Preamble = "0,0,3,1,1.0E-03,0,0,4.0E-03,0,128".parse()?;
//! let waveform = Waveform::new(1, Mode::Screen, &preamble, &[28, 128, 228], Some(1000))?;
//! assert_eq!(waveform.voltage_v, Some(vec![-0.4, 0.0, 0.4]));
//! assert_eq!(waveform.stats.vpp, 0.8);
//! # Ok::<(), mhp_fixtures::rigol::waveform::WaveformError>(())
//! ```

use std::str::FromStr;

use mhp::Schema;
use serde::{Deserialize, Serialize};

/// Volts are rounded to six decimals, and seconds to twelve.
const STEPS_PER_VOLT: f64 = 1e6;
const STEPS_PER_SECOND: f64 = 1e12;

/// Why there is no waveform.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WaveformError {
    /// The answer to `:WAVeform:PREamble?` could not be read.
    #[error("the preamble is not ten finite numbers with a whole point count; ask for it again")]
    Preamble,
    /// The scope sent no samples.
    #[error("the scope sent no samples; enable the channel and acquire first")]
    Empty,
}

/// Which samples are read.
#[derive(Schema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The points on the display.
    #[default]
    Screen,
    /// The whole memory, which only a stopped scope gives.
    Memory,
}

/// The scaling of a capture: the answer to `:WAVeform:PREamble?`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preamble {
    /// How many samples the scope holds.
    pub points: usize,
    /// Seconds between samples.
    pub x_increment: f64,
    /// The time of the first sample, in seconds.
    pub x_origin: f64,
    /// Volts per code.
    pub y_increment: f64,
    /// The vertical offset, in codes.
    pub y_origin: f64,
    /// The code at the middle of the display.
    pub y_reference: f64,
}

impl Preamble {
    fn volts(&self, code: u8) -> f64 {
        (f64::from(code) - self.y_origin - self.y_reference) * self.y_increment
    }

    fn seconds(&self, index: usize) -> f64 {
        self.x_origin + index as f64 * self.x_increment
    }
}

impl FromStr for Preamble {
    type Err = WaveformError;

    fn from_str(text: &str) -> Result<Self, WaveformError> {
        let finite = |field: &str| field.trim().parse().ok().filter(|n: &f64| n.is_finite());
        let fields: Option<Vec<f64>> = text.split(',').take(11).map(finite).collect();
        let is_count = |n: f64| n.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&n);
        match fields.as_deref() {
            Some(&[_, _, points, _, dx, x0, _, dy, y0, y_reference]) if is_count(points) => {
                Ok(Self {
                    points: points as usize,
                    x_increment: dx,
                    x_origin: x0,
                    y_increment: dy,
                    y_origin: y0,
                    y_reference,
                })
            }
            _ => Err(WaveformError::Preamble),
        }
    }
}

/// A capture in volts and seconds. Its last four fields are all present or all absent.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Waveform {
    /// The channel that was read.
    pub channel: u8,
    /// Which samples were read.
    pub mode: Mode,
    /// How many samples the statistics cover.
    pub points_captured: usize,
    /// Seconds between captured samples.
    pub dt_s: f64,
    /// The time of the first sample.
    pub t0_s: f64,
    /// Null if `dt_s` is zero.
    #[serde(rename = "sample_rate_Sa_per_s")]
    pub sample_rate: Option<f64>,
    /// Over every captured sample.
    pub stats: Statistics,
    /// One sample in this many is returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimation_factor: Option<usize>,
    /// The length of both arrays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points_returned: Option<usize>,
    /// The time of each returned sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(unit = "s", max_len = 20000)]
    pub time_s: Option<Vec<f64>>,
    /// The voltage of each returned sample.
    #[serde(rename = "voltage_V", skip_serializing_if = "Option::is_none")]
    #[schema(unit = "V", max_len = 20000)]
    pub voltage_v: Option<Vec<f64>>,
}

impl Waveform {
    /// Scales `samples`, one byte each. Without `max_points` there are only statistics.
    ///
    /// The decimation factor is rounded down, so up to `2 * max_points - 1` points come back.
    pub fn new(
        channel: u8,
        mode: Mode,
        preamble: &Preamble,
        samples: &[u8],
        max_points: Option<usize>,
    ) -> Result<Self, WaveformError> {
        let factor = max_points.map(|most| (samples.len() / most.max(1)).max(1));
        let kept = factor.map(|factor| (0..samples.len()).step_by(factor));
        let time = |index| round(preamble.seconds(index), STEPS_PER_SECOND);
        let voltage = |index| round(preamble.volts(samples[index]), STEPS_PER_VOLT);
        Ok(Self {
            channel,
            mode,
            points_captured: samples.len(),
            dt_s: preamble.x_increment,
            t0_s: preamble.x_origin,
            sample_rate: (preamble.x_increment != 0.0).then(|| preamble.x_increment.recip()),
            stats: Statistics::new(preamble, samples)?,
            decimation_factor: factor,
            points_returned: kept.as_ref().map(ExactSizeIterator::len),
            time_s: kept.clone().map(|kept| kept.map(time).collect()),
            voltage_v: kept.map(|kept| kept.map(voltage).collect()),
        })
    }
}

/// A summary of a capture, in volts.
#[derive(Schema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    /// The lowest sample.
    #[serde(rename = "vmin_V")]
    pub vmin: f64,
    /// The highest sample.
    #[serde(rename = "vmax_V")]
    pub vmax: f64,
    /// Peak to peak.
    #[serde(rename = "vpp_V")]
    pub vpp: f64,
    /// The mean.
    #[serde(rename = "vavg_V")]
    pub vavg: f64,
    /// The root mean square.
    #[serde(rename = "vrms_V")]
    pub vrms: f64,
}

impl Statistics {
    fn new(preamble: &Preamble, samples: &[u8]) -> Result<Self, WaveformError> {
        if samples.is_empty() {
            return Err(WaveformError::Empty);
        }
        let sums = Sums::of(samples);
        let [first, last] = [sums.least, sums.most].map(|code| preamble.volts(code));
        let (min, max) = (first.min(last), first.max(last));
        let [vavg, vrms] =
            (sums.averages(preamble)).unwrap_or_else(|| exact_averages(preamble, samples));
        Ok(Self {
            vmin: round(min, STEPS_PER_VOLT),
            vmax: round(max, STEPS_PER_VOLT),
            vpp: round(max - min, STEPS_PER_VOLT),
            vavg,
            vrms,
        })
    }
}

/// What one pass over the codes gives.
struct Sums {
    count: u64,
    least: u8,
    most: u8,
    codes: u64,
    squares: u64,
}

impl Sums {
    /// A block stays in the nearest cache, and its sums fit 32 bits, so each loop vectorizes.
    fn of(samples: &[u8]) -> Self {
        let (mut least, mut most, mut codes, mut squares) = (u8::MAX, 0, 0, 0);
        for block in samples.chunks(8192) {
            let block = || block.iter().copied();
            (least, most) = block().fold((least, most), |(least, most), code| {
                (code.min(least), code.max(most))
            });
            codes += u64::from(block().map(u32::from).sum::<u32>());
            squares += u64::from(block().map(|code| u32::from(code).pow(2)).sum::<u32>());
        }
        Self {
            count: samples.len() as u64,
            least,
            most,
            codes,
            squares,
        }
    }

    /// The mean and the root mean square, rounded. None if either lies so near a tie, or zero, that
    /// the rounding of each sample's volts could decide it.
    fn averages(&self, preamble: &Preamble) -> Option<[f64; 2]> {
        let Preamble {
            y_increment,
            y_origin,
            y_reference,
            ..
        } = *preamble;
        let count = self.count as f64;
        let spread =
            u128::from(self.count) * u128::from(self.squares) - u128::from(self.codes).pow(2);
        let mean = self.codes as f64 / count - y_origin - y_reference;
        let rms = mean.hypot((spread as f64).sqrt() / count);
        let largest = (255.0 + y_origin.abs() + y_reference.abs()) * y_increment.abs();
        let slack = 32.0 * f64::EPSILON * largest + f64::MIN_POSITIVE;
        let settled = |volts: f64| {
            let [low, high] = [volts - slack, volts + slack].map(|it| round(it, STEPS_PER_VOLT));
            (low.to_bits() == high.to_bits()).then_some(low)
        };
        Some([
            settled(mean * y_increment)?,
            settled(rms * y_increment.abs())?,
        ])
    }
}

/// The mean and the root mean square of each sample's own volts, rounded.
fn exact_averages(preamble: &Preamble, samples: &[u8]) -> [f64; 2] {
    let mut counts = [0_u64; 256];
    for &code in samples {
        counts[usize::from(code)] += 1;
    }
    let levels = (0..=u8::MAX)
        .zip(counts)
        .filter(|&(_, count)| count > 0)
        .map(|(code, count)| (preamble.volts(code), count as f64));
    let squares = levels.clone().map(|(volts, count)| (volts * volts, count));
    let total = samples.len() as f64;
    [
        weighted_sum(levels) / total,
        (weighted_sum(squares) / total).sqrt(),
    ]
    .map(|volts| round(volts, STEPS_PER_VOLT))
}

/// Carries every rounding error along, so the order of the terms does not show in the result.
fn weighted_sum(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    for (value, weight) in terms {
        let term = value * weight;
        let next = sum + term;
        let added = next - sum;
        lost += value.mul_add(weight, -term) + (sum - (next - added)) + (term - added);
        sum = next;
    }
    sum + lost
}

/// Rounds the exact value, as Python does: only a true tie goes to the even step.
fn round(value: f64, steps_per_unit: f64) -> f64 {
    let steps = value * steps_per_unit;
    if steps.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        return value;
    }
    let mut whole = steps.round_ties_even();
    if (steps - whole).abs() == 0.5 {
        // The product may have been rounded onto the tie.
        let lost = value.mul_add(steps_per_unit, -steps);
        if lost != 0.0 {
            whole = steps + 0.5_f64.copysign(lost);
        }
    }
    (whole / steps_per_unit).copysign(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sums_give_the_exact_averages_or_none() {
        let (mut given, mut withheld) = (0, 0);
        for scale in [
            "4E-03,0,128",
            "1.3333E-04,-37,127",
            "-0.5,0.1,97",
            "1E-06,0,128",
            "0,0,0",
            "1E200,0,1",
        ] {
            let preamble = format!("0,0,0,1,1,0,0,{scale}").parse().unwrap();
            for count in (1..400_usize).chain([8000, 20_000]) {
                let samples = Vec::from_iter((0..count).map(|i| (i * i * count / 7 + 128) as u8));
                let exact = exact_averages(&preamble, &samples).map(f64::to_bits);
                match Sums::of(&samples).averages(&preamble) {
                    Some(quick) => {
                        assert_eq!(quick.map(f64::to_bits), exact, "{scale}, {count}");
                        given += 1;
                    }
                    None => withheld += 1,
                }
            }
        }
        assert!(given > 1500 && withheld > 800, "{given}, {withheld}");
    }
}
