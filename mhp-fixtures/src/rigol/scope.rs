//! The fake oscilloscope: what each tool changes and reports.

use serde_json::{Map, Value, json};

use super::Scenario;
use super::tools::{
    ConfigureAcquisition, ConfigureChannel, ConfigureCursors, ConfigureTimebase,
    ConfigureTriggerEdge, CursorMode, CursorType, GetMeasurement, GetWaveform, MeasureBetween,
    RunAction, RunControl,
};
use super::waveform::{Mode, Preamble, Waveform, WaveformError};

/// Neither is a multiple of a round `max_points`, so the floor in the decimation shows.
const SCREEN_SAMPLES: usize = 1031;
const MEMORY_SAMPLES: usize = 20001;
const SAMPLE_RATE: f64 = 1e8;

/// What the scope reports for a measurement that it cannot make.
const UNMEASURABLE: f64 = 9.9e37;

/// Settings are kept as the scope spells them, under the names that the tools report.
pub(super) struct Scope {
    status: &'static str,
    ignores_stop: bool,
    channels: Vec<Value>,
    timebase: Value,
    trigger: Value,
    acquisition: Value,
    cursor_mode: CursorMode,
    cursor_type: CursorType,
    /// The manual source, then the two tracked ones.
    cursor_sources: [String; 3],
    cursor_seconds: [f64; 2],
    cursor_volts: [f64; 2],
}

impl Scope {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let channel = |number| {
            json!({
                "enabled": number <= 2, "scale_V_per_div": real(1.0), "offset_V": real(0.0),
                "coupling": "DC", "probe_ratio": "1", "bandwidth_limit": "OFF",
            })
        };
        let count = if scenario.two_channels { 2 } else { 4 };
        Self {
            status: "STOP",
            ignores_stop: scenario.ignores_stop,
            channels: (1..=count).map(channel).collect(),
            timebase: json!({"scale_s_per_div": real(1e-6), "offset_s": real(0.0)}),
            trigger: json!({
                "mode": "EDGE", "source": "CHAN1", "slope": "POS", "level_V": real(0.0),
                "sweep": "AUTO",
            }),
            acquisition: json!({
                "memory_depth": "AUTO", "type": "NORM", "averages": "2",
                "sample_rate_Sa_per_s": real(SAMPLE_RATE),
            }),
            cursor_mode: CursorMode::Off,
            cursor_type: scenario.cursor_type,
            cursor_sources: ["CHAN1", "CHAN1", "CHAN2"].map(String::from),
            cursor_seconds: [0.0; 2],
            cursor_volts: [0.0; 2],
        }
    }

    pub(super) fn status(&self) -> Value {
        let report = |(channel, number): (&Value, u8)| {
            let shown = (channel["enabled"] == true).then(|| channel.clone());
            let shown = shown.unwrap_or_else(|| json!({"enabled": false}));
            (format!("CH{number}"), shown)
        };
        json!({
            "trigger_status": self.status,
            "sample_rate_Sa_per_s": self.acquisition["sample_rate_Sa_per_s"],
            "memory_depth": self.acquisition["memory_depth"],
            "acquisition_type": self.acquisition["type"],
            "timebase_scale_s_per_div": self.timebase["scale_s_per_div"],
            "timebase_offset_s": self.timebase["offset_s"],
            "trigger": {"mode": self.trigger["mode"], "sweep": self.trigger["sweep"]},
            "channels": self.channels.iter().zip(1..).map(report).collect::<Map<_, _>>(),
        })
    }

    pub(super) fn run_control(&mut self, with: RunControl) -> String {
        let (command, status) = match with.action {
            RunAction::Run => (":RUN", "RUN"),
            RunAction::Stop if self.ignores_stop => (":STOP", self.status),
            RunAction::Stop => (":STOP", "STOP"),
            RunAction::Single => (":SINGle", "WAIT"),
            RunAction::Autoset => (":AUToset", "RUN"),
            RunAction::Clear => (":CLEar", self.status),
            RunAction::ForceTrigger => (":TFORce", self.status),
        };
        self.status = status;
        format!("Sent {command}. Trigger status: {status}")
    }

    /// `invert` is accepted, but no tool reads it back.
    pub(super) fn configure_channel(&mut self, with: ConfigureChannel) -> Result<Value, String> {
        let channel = self.channel(with.channel)?;
        if let Some(enabled) = with.enabled {
            channel["enabled"] = enabled.into();
        }
        let changes = [
            ("scale_V_per_div", with.scale.map(real)),
            ("offset_V", with.offset.map(real)),
            ("coupling", with.coupling.map(|word| word.0)),
            ("probe_ratio", with.probe_ratio.map(|n| n.to_string())),
            ("bandwidth_limit", with.bandwidth_limit.map(|word| word.0)),
        ];
        let mut report = apply(channel, changes);
        report["channel"] = with.channel.into();
        Ok(report)
    }

    pub(super) fn configure_timebase(&mut self, with: ConfigureTimebase) -> Value {
        let changes = [("scale_s_per_div", with.scale), ("offset_s", with.offset)];
        let changes = changes.map(|(name, seconds)| (name, seconds.map(real)));
        apply(&mut self.timebase, changes)
    }

    pub(super) fn configure_trigger(&mut self, with: ConfigureTriggerEdge) -> Value {
        let changes = [
            ("source", with.source.map(|word| word.0)),
            ("slope", with.slope.map(|word| short(&word.0))),
            ("level_V", with.level.map(real)),
            ("sweep", with.sweep.map(|word| short(&word.0))),
            ("status", Some(self.status.into())),
        ];
        apply(&mut self.trigger, changes)
    }

    pub(super) fn configure_acquisition(&mut self, with: ConfigureAcquisition) -> Value {
        let depth = |word: String| {
            let points = word.replace('k', "e3").replace('M', "e6").parse();
            points.map_or(word, real)
        };
        let changes = [
            ("memory_depth", with.memory_depth.map(|word| depth(word.0))),
            ("type", with.acq_type.map(|word| short(&word.0))),
            ("averages", with.averages.map(|count| count.to_string())),
        ];
        apply(&mut self.acquisition, changes)
    }

    pub(super) fn configure_cursors(&mut self, with: ConfigureCursors) -> Value {
        self.cursor_mode = with.mode;
        let sources = match with.mode {
            CursorMode::Off => [None, None, None],
            CursorMode::Track => [None, with.track_source_a, with.track_source_b],
            CursorMode::Manual => {
                self.cursor_type = with.cursor_type.unwrap_or(self.cursor_type);
                let [a, b] = match self.cursor_type {
                    CursorType::Time => &mut self.cursor_seconds,
                    CursorType::Amplitude => &mut self.cursor_volts,
                };
                *a = with.position_a.unwrap_or(*a);
                *b = with.position_b.unwrap_or(*b);
                [with.source, None, None]
            }
        };
        for (kept, given) in self.cursor_sources.iter_mut().zip(sources) {
            if let Some(given) = given {
                *kept = given.0;
            }
        }
        json!({"mode": self.cursor_values()["mode"]})
    }

    pub(super) fn cursor_values(&self) -> Value {
        let [source, a, b] = &self.cursor_sources;
        let mut report = match self.cursor_mode {
            CursorMode::Off => return json!({"mode": "OFF", "note": "No cursor is shown."}),
            CursorMode::Manual => {
                json!({"mode": "MAN", "type": self.cursor_type, "source": source})
            }
            CursorMode::Track => json!({"mode": "TRAC", "source_a": a, "source_b": b}),
        };
        let ([ax, bx], [ay, by]) = (self.cursor_seconds, self.cursor_volts);
        let inverse = Some((bx - ax).recip()).filter(|inverse| inverse.is_finite());
        let readings = [
            ("ax", ax),
            ("ay", ay),
            ("bx", bx),
            ("by", by),
            ("delta_x", bx - ax),
            ("delta_y", by - ay),
            ("inverse_delta_x", inverse.unwrap_or(UNMEASURABLE)),
        ];
        apply(&mut report, readings.map(|(name, n)| (name, Some(real(n)))))
    }

    /// The fake measures what its waveform's statistics hold, and nothing else.
    pub(super) fn measure(&mut self, with: GetMeasurement) -> Result<Value, String> {
        let is_on = self.channel(with.channel)?["enabled"] == true;
        let capture = capture(with.channel, Mode::Screen, None).ok();
        let value = match (with.item.0.as_str(), capture.filter(|_| is_on)) {
            ("VMAX", Some(capture)) => capture.stats.vmax,
            ("VMIN", Some(capture)) => capture.stats.vmin,
            ("VPP", Some(capture)) => capture.stats.vpp,
            ("VAVG", Some(capture)) => capture.stats.vavg,
            ("VRMS", Some(capture)) => capture.stats.vrms,
            _ => UNMEASURABLE,
        };
        Ok(measured(json!(with), value))
    }

    /// Every channel carries the same signal, so there is no delay or phase between two.
    pub(super) fn measure_between(&mut self, with: MeasureBetween) -> Result<Value, String> {
        let a_is_on = self.channel(with.source_a)?["enabled"] == true;
        let b_is_on = self.channel(with.source_b)?["enabled"] == true;
        let like_edges = with.item.0.starts_with("RR") || with.item.0.starts_with("FF");
        let value = (a_is_on && b_is_on && like_edges).then_some(0.0);
        Ok(measured(json!(with), value.unwrap_or(UNMEASURABLE)))
    }

    /// Like the real server, this reads the memory without checking that the scope is stopped.
    pub(super) fn waveform(&mut self, with: GetWaveform) -> Result<Value, String> {
        self.channel(with.channel)?;
        let max_points = with.include_data.then_some(with.max_points);
        let waveform = capture(with.channel, with.mode, max_points);
        Ok(json!(waveform.map_err(|error| error.to_string())?))
    }

    fn channel(&mut self, number: u8) -> Result<&mut Value, String> {
        let index = usize::from(number).checked_sub(1);
        let channel = index.and_then(|index| self.channels.get_mut(index));
        channel.ok_or_else(|| format!("this scope has no channel {number}"))
    }
}

/// A PNG of three by two pixels.
pub(super) fn screenshot() -> Result<Vec<u8>, png::EncodingError> {
    const YELLOW: [u8; 3] = [255, 255, 0];
    const BLACK: [u8; 3] = [0; 3];
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 3, 2);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data([BLACK, YELLOW, BLACK, YELLOW, BLACK, YELLOW].as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

/// A triangle wave of 400 samples a period.
fn capture(channel: u8, mode: Mode, max_points: Option<usize>) -> Result<Waveform, WaveformError> {
    let preamble = Preamble {
        points: match mode {
            Mode::Screen => SCREEN_SAMPLES,
            Mode::Memory => MEMORY_SAMPLES,
        },
        x_increment: SAMPLE_RATE.recip(),
        x_origin: -5e-6,
        y_increment: 0.004,
        y_origin: 0.0,
        y_reference: 128.0,
    };
    let period = (28..228).chain((29..=228).rev());
    let samples: Vec<u8> = period.cycle().take(preamble.points).collect();
    Waveform::new(channel, mode, &preamble, &samples, max_points)
}

fn measured(mut arguments: Value, value: f64) -> Value {
    arguments["value"] = value.into();
    arguments["invalid"] = (value == UNMEASURABLE).into();
    arguments
}

/// Makes the changes that are given, and reports all the settings.
fn apply<const N: usize>(settings: &mut Value, changes: [(&str, Option<String>); N]) -> Value {
    for (name, value) in changes {
        if let Some(value) = value {
            settings[name] = value.into();
        }
    }
    settings.clone()
}

/// A number as the scope spells it: `-2.500000E-01`.
fn real(number: f64) -> String {
    let text = format!("{number:.6E}");
    let parts = text.split_once('E');
    match parts.map(|(digits, power)| (digits, power.parse::<i32>())) {
        Some((digits, Ok(power))) => format!("{digits}E{power:+03}"),
        _ => text,
    }
}

/// The short form of a SCPI word: `NEG` for `NEGative`.
fn short(word: &str) -> String {
    word.trim_end_matches(char::is_lowercase).into()
}
