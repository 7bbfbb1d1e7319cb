//! Measurements, waveforms and screenshots.

use mhp::{ArtifactRef, Control, Fault, ImageRef, Job, Schema, Scpi};
use mhp_fixtures::rigol::tools::{
    Comparison, GetMeasurement, GetWaveform, MeasureBetween, Measurement,
};
use mhp_fixtures::rigol::waveform::{Mode, Preamble, Waveform};
use serde::{Deserialize, Serialize};

use super::{Scope, get};

/// The scope says 9.9e37 for what it cannot measure.
const LARGEST_MEASUREMENT: f64 = 9e37;
/// The most samples in one block, and in the deepest memory.
const CHUNK_POINTS: usize = 250_000;
const MOST_POINTS: usize = 50_000_000;
/// Room for 20,000 times and as many voltages.
const MOST_WAVEFORM_BYTES: usize = 1 << 20;
const MOST_PNG_BYTES: usize = 2 << 20;

#[derive(Schema, Serialize, Deserialize)]
pub struct Measured {
    item: Measurement,
    channel: u8,
    /// Null if it is `invalid`.
    value: Option<f64>,
    /// The scope could not measure it.
    invalid: bool,
}

#[derive(Schema, Serialize, Deserialize)]
pub struct Compared {
    item: Comparison,
    source_a: u8,
    source_b: u8,
    /// Null if it is `invalid`.
    value: Option<f64>,
    /// The scope could not measure it.
    invalid: bool,
}

impl Scope {
    pub(super) fn measure(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: GetMeasurement,
    ) -> Result<Measured, Fault> {
        let GetMeasurement { item, channel } = with;
        let value = measurement(scope, &format!("{},CHANnel{channel}", item.0))?;
        Ok(Measured {
            item,
            channel,
            value,
            invalid: value.is_none(),
        })
    }

    pub(super) fn compare(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: MeasureBetween,
    ) -> Result<Compared, Fault> {
        let MeasureBetween {
            item,
            source_a,
            source_b,
        } = with;
        let value = measurement(
            scope,
            &format!("{},CHANnel{source_a},CHANnel{source_b}", item.0),
        )?;
        Ok(Compared {
            item,
            source_a,
            source_b,
            value,
            invalid: value.is_none(),
        })
    }

    pub(super) fn waveform(
        &self,
        scope: Control<Scpi>,
        job: &Job,
        with: GetWaveform,
    ) -> Result<ArtifactRef<Waveform>, Fault> {
        let room = job.room_for_json(MOST_WAVEFORM_BYTES)?;
        if with.mode == Mode::Memory {
            require_stopped(&scope)?;
        }
        // By itself, so that a channel which the scope lacks is a clean refusal.
        let source = format!(":WAVeform:SOURce CHANnel{}", with.channel);
        let scope = scope.command(source).run()?;
        let mode = match with.mode {
            Mode::Screen => ":WAVeform:MODE NORMal",
            Mode::Memory => ":WAVeform:MODE RAW",
        };
        let scope = scope.batch([mode, ":WAVeform:FORMat BYTE"]).run()?;
        let preamble: Preamble = scope.query::<String>(":WAVeform:PREamble?")?.parse()?;
        let samples = match with.mode {
            Mode::Screen => scope.query_block(":WAVeform:DATA?", CHUNK_POINTS)?,
            Mode::Memory => read_memory(scope, job, preamble.points)?,
        };
        let max_points = with.include_data.then_some(with.max_points);
        room.publish(&Waveform::new(
            with.channel,
            with.mode,
            &preamble,
            &samples,
            max_points,
        )?)
    }

    pub(super) fn screenshot(&self, scope: Control<Scpi>, job: &Job) -> Result<ImageRef, Fault> {
        let room = job.room_for_png(MOST_PNG_BYTES, 2 << 20)?;
        room.publish(scope.query_block(":DISPlay:DATA? PNG", MOST_PNG_BYTES)?)
    }
}

/// None if the scope's answer is over range, or is no number.
fn measurement(scope: Control<Scpi>, item: &str) -> Result<Option<f64>, Fault> {
    let scope = scope.command(format_args!(":MEASure:ITEM {item}")).run()?;
    let reply: String = scope.query(format_args!(":MEASure:ITEM? {item}"))?;
    Ok(reply
        .parse()
        .ok()
        .filter(|value: &f64| value.abs() <= LARGEST_MEASUREMENT))
}

/// A running scope overwrites its memory between two blocks.
fn require_stopped(scope: &Control<Scpi>) -> Result<(), Fault> {
    match get(scope, ":TRIGger:STATus")?.0.as_str() {
        "STOP" => Ok(()),
        status => Err(Fault::new(format!(
            "the memory is read from a stopped scope, and this one says {status}; use run_control"
        ))),
    }
}

fn read_memory(mut scope: Control<Scpi>, job: &Job, points: usize) -> Result<Vec<u8>, Fault> {
    if points > MOST_POINTS {
        return Err(Fault::new(format!(
            "the scope claims {points} points, and the most is {MOST_POINTS}"
        )));
    }
    let mut samples = Vec::with_capacity(points);
    for start in (0..points).step_by(CHUNK_POINTS) {
        job.checkpoint()?;
        let end = points.min(start + CHUNK_POINTS);
        let window = [
            format!(":WAVeform:STARt {}", start + 1),
            format!(":WAVeform:STOP {end}"),
        ];
        scope = scope.batch(window).run()?;
        scope.query_block_into(":WAVeform:DATA?", end - start, &mut samples)?;
        if samples.len() < end {
            return Err(Fault::new(format!(
                "the scope sent {} of its {points} points; check that the channel is on",
                samples.len()
            )));
        }
        job.progress(end as f64 / points as f64);
    }
    // Someone may have pressed RUN meanwhile.
    require_stopped(&scope).map(|()| samples)
}
