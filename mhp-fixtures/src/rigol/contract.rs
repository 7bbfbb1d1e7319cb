//! The thirteen tools of the pinned server, and the sixteen actions that call them.

use mhp::controlled::{
    Argument, CommandKey, Declaration, Effectful, Inline, McpClientDriver, Png, ReadOnly,
    SourcePin, Stored, Text, Tool,
};
use mhp::driver::SignalKey;
use mhp::{ArtifactRef, ImageRef};

use super::Rigol;
use super::reports::*;
use super::tools::*;
use super::waveform::Waveform;

const IDENTIFY: Tool<(), Text, ReadOnly> = Tool::new("identify", 147..=154);
const GET_STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("get_status", 157..=190);
const RUN_CONTROL: Tool<RunControl, Text, Effectful> = Tool::new("run_control", 198..=220);
const CONFIGURE_CHANNEL: Tool<ConfigureChannel, Inline<Channel>, Effectful> =
    Tool::new("configure_channel", 228..=265);
const CONFIGURE_TIMEBASE: Tool<ConfigureTimebase, Inline<Timebase>, Effectful> =
    Tool::new("configure_timebase", 268..=283);
const CONFIGURE_TRIGGER_EDGE: Tool<ConfigureTriggerEdge, Inline<Trigger>, Effectful> =
    Tool::new("configure_trigger_edge", 286..=312);
const CONFIGURE_ACQUISITION: Tool<ConfigureAcquisition, Inline<Acquisition>, Effectful> =
    Tool::new("configure_acquisition", 315..=334);
const CONFIGURE_CURSORS: Tool<ConfigureCursors, Inline<CursorStatus>, Effectful> =
    Tool::new("configure_cursors", 344..=392);
const GET_CURSOR_VALUES: Tool<(), Stored<CursorValues>, ReadOnly> =
    Tool::new("get_cursor_values", 395..=432);
const GET_MEASUREMENT: Tool<GetMeasurement, Inline<Measured>, Effectful> =
    Tool::new("get_measurement", 440..=461);
const MEASURE_BETWEEN: Tool<MeasureBetween, Inline<Compared>, Effectful> =
    Tool::new("measure_between", 475..=500);
const GET_WAVEFORM: Tool<GetWaveform, Stored<Waveform>, Effectful> =
    Tool::new("get_waveform", 510..=584);
const GET_SCREENSHOT: Tool<(), Png, ReadOnly> = Tool::new("get_screenshot", 592..=600);

/// Declares each action's key, and makes its doc comment the action's notes too.
macro_rules! actions {
    ($(#[doc = $notes:literal] $key:ident: $type:ty = $name:literal;)+) => {
        impl Rigol {
            $(#[doc = $notes] pub const $key: $type = <$type>::new($name);)+
        }

        const NOTES: &[(&str, &str)] = &[$(($name, $notes)),+];
    };
}

actions! {
    /// Gives the maker, model, serial number and firmware version.
    IDENTIFY: CommandKey<(), String> = "identify";
    /// Reads the trigger, acquisition, timebase and channel settings.
    GET_STATUS: CommandKey<(), Status> = "get_status";
    /// Starts, stops or arms acquisition. Its `stop` is no proof of a stop.
    RUN_CONTROL: CommandKey<RunControl, String> = "run_control";
    /// Changes the given settings of one channel.
    CONFIGURE_CHANNEL: CommandKey<ConfigureChannel, Channel> = "configure_channel";
    /// Changes the seconds per division, or the horizontal offset.
    CONFIGURE_TIMEBASE: CommandKey<ConfigureTimebase, Timebase> = "configure_timebase";
    /// Selects the edge trigger, and changes its given settings.
    CONFIGURE_TRIGGER_EDGE: CommandKey<ConfigureTriggerEdge, Trigger> = "configure_trigger_edge";
    /// Changes the memory depth, the acquisition type or the number of averages.
    CONFIGURE_ACQUISITION: CommandKey<ConfigureAcquisition, Acquisition> = "configure_acquisition";
    /// Sets the cursors to manual, tracking or off. It moves none.
    CONFIGURE_CURSORS: CommandKey<Cursors, CursorStatus> = "configure_cursors";
    /// Reads the cursors, as an artifact.
    GET_CURSOR_VALUES: CommandKey<(), ArtifactRef<CursorValues>> = "get_cursor_values";
    /// Selects one measurement on a channel, and reads it.
    GET_MEASUREMENT: CommandKey<GetMeasurement, Measured> = "get_measurement";
    /// Selects a delay or phase between two channels, and reads it.
    MEASURE_BETWEEN: CommandKey<MeasureBetween, Compared> = "measure_between";
    /// Reads a waveform, as an artifact. It may hold more than `max_points` points.
    GET_WAVEFORM: CommandKey<GetWaveform, ArtifactRef<Waveform>, true> = "get_waveform";
    /// Captures the display, as a PNG.
    GET_SCREENSHOT: CommandKey<(), ImageRef, true> = "get_screenshot";
    /// Shows manual time cursors, at positions in seconds.
    CONFIGURE_CURSORS_TIME: CommandKey<TimeCursors, CursorStatus> = "configure_cursors_time";
    /// Shows manual amplitude cursors, at positions in volts.
    CONFIGURE_CURSORS_AMPLITUDE: CommandKey<AmplitudeCursors, CursorStatus> = "configure_cursors_amplitude";
    /// Shows manual cursors of the retained type. Only that axis takes its positions.
    CONFIGURE_CURSORS_CURRENT: CommandKey<CurrentCursors, CursorStatus> = "configure_cursors_current";
}

impl Rigol {
    /// `STOP` when the scope is not acquiring.
    pub const TRIGGER_STATUS: SignalKey<McpClientDriver, String> = SignalKey::new("trigger_status");

    /// The whole contract, before it is compiled.
    pub fn declaration() -> Declaration {
        let source = SourcePin {
            path: "rigol_dho_mcp/server.py".into(),
            commit: "f9ac7191869845ae46ca714de69a877c388b2530".into(),
            sha256: "c2daec52a875c1eb910606695dab71af6d160d731ac7a14dc1437911e5651190".into(),
            receiver: "mcp".into(),
        };
        let mut scope = Declaration::new("oscilloscope", "sdk-fixture", source);
        (scope.request_timeout_ms, scope.stop_timeout_ms) = (500, 500);
        scope.max_message_bytes = 4 << 20;
        declare_tools(&mut scope);
        declare_commands(&mut scope);
        for command in &mut scope.commands {
            let notes = NOTES.iter().find(|(name, _)| *name == command.name);
            command.notes = notes.map(|(_, notes)| notes.trim().into());
        }
        let status = GET_STATUS.at("trigger_status");
        scope.read(Self::TRIGGER_STATUS, status.clone());
        scope.stop(RUN_CONTROL.with([("action", "stop")]), status, "STOP");
        scope
    }
}

fn declare_tools(scope: &mut Declaration) {
    scope.tool(IDENTIFY);
    let mut status = scope.tool(GET_STATUS);
    for channel in 1..=4 {
        let path = |name| format!("channels.CH{channel}.{name}");
        let settings = [
            "scale_V_per_div",
            "offset_V",
            "coupling",
            "probe_ratio",
            "bandwidth_limit",
        ]
        .map(path);
        status = status.present_if(&path("enabled"), settings.each_ref().map(String::as_str));
    }
    scope.tool(RUN_CONTROL).success_prefixes(["Sent :"]);
    scope.tool(CONFIGURE_CHANNEL).echoes(["channel"]);
    scope.tool(CONFIGURE_TIMEBASE);
    scope.tool(CONFIGURE_TRIGGER_EDGE);
    scope.tool(CONFIGURE_ACQUISITION);
    scope.tool(CONFIGURE_CURSORS);
    scope.tool(GET_CURSOR_VALUES);
    scope.tool(GET_MEASUREMENT).echoes(["item", "channel"]);
    scope
        .tool(MEASURE_BETWEEN)
        .echoes(["item", "source_a", "source_b"]);
    let is_stopped = (GET_STATUS.at("trigger_status"), "STOP");
    let data = [
        "decimation_factor",
        "points_returned",
        "time_s",
        "voltage_V",
    ];
    scope
        .tool(GET_WAVEFORM)
        .max_bytes(1 << 20)
        .echoes(["channel", "mode"])
        .counts("points_returned", ["time_s", "voltage_V"])
        .present_if("include_data", data)
        .always(["sample_rate_Sa_per_s"])
        .requires(("mode", "memory"), is_stopped, 518..=525);
    scope.tool(GET_SCREENSHOT);
}

fn declare_commands(scope: &mut Declaration) {
    scope.command(Rigol::IDENTIFY, IDENTIFY);
    scope.command(Rigol::GET_STATUS, GET_STATUS);
    scope.command(Rigol::RUN_CONTROL, RUN_CONTROL);
    scope.command(Rigol::CONFIGURE_CHANNEL, CONFIGURE_CHANNEL);
    scope.command(Rigol::CONFIGURE_TIMEBASE, CONFIGURE_TIMEBASE);
    scope.command(Rigol::CONFIGURE_TRIGGER_EDGE, CONFIGURE_TRIGGER_EDGE);
    scope.command(Rigol::CONFIGURE_ACQUISITION, CONFIGURE_ACQUISITION);
    scope.command(Rigol::CONFIGURE_CURSORS, CONFIGURE_CURSORS);
    scope.command(Rigol::GET_CURSOR_VALUES, GET_CURSOR_VALUES);
    scope.command(Rigol::GET_MEASUREMENT, GET_MEASUREMENT);
    scope.command(Rigol::MEASURE_BETWEEN, MEASURE_BETWEEN);
    scope.command(Rigol::GET_WAVEFORM, GET_WAVEFORM).long();
    scope.command(Rigol::GET_SCREENSHOT, GET_SCREENSHOT).long();

    let manual = || ("mode", Argument::constant("MANual"));
    let same = |name| (name, Argument::input(name));
    let typed = |axis| {
        let axis = ("cursor_type", Argument::constant(axis));
        [
            manual(),
            axis,
            same("source"),
            same("position_a"),
            same("position_b"),
        ]
    };
    scope
        .command(Rigol::CONFIGURE_CURSORS_TIME, CONFIGURE_CURSORS)
        .maps(typed("TIME"));
    scope
        .command(Rigol::CONFIGURE_CURSORS_AMPLITUDE, CONFIGURE_CURSORS)
        .maps(typed("AMPLitude"));

    let retained = |a, b| {
        let (a, b) = (Argument::input(a), Argument::input(b));
        [
            manual(),
            same("source"),
            ("position_a", a),
            ("position_b", b),
        ]
    };
    let seconds = retained("time_position_a", "time_position_b");
    let volts = retained("voltage_position_a", "voltage_position_b");
    scope
        .command(Rigol::CONFIGURE_CURSORS_CURRENT, CONFIGURE_CURSORS)
        .selects(
            CONFIGURE_CURSORS.with([("mode", "MANual")]),
            GET_CURSOR_VALUES.at("type"),
            // A SCPI instrument may answer with a word's short form.
            [("TIME", &seconds), ("AMPLitude", &volts), ("AMPL", &volts)],
            375..=389,
        );
}
