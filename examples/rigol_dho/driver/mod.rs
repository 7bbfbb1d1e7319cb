//! The scope's actions. Their names, parameters and results are those of the Rigol fixture.

mod acquire;
mod configure;
mod cursors;

use std::fmt::Display;

use acquire::{Compared, Measured};
use mhp::client::Builder;
use mhp::{Action, ArtifactRef, Control, Device, Fault, ImageRef, Reader, Scpi, Signal};
use mhp_fixtures::rigol::reports::{self, Readback};
use mhp_fixtures::rigol::tools;
use mhp_fixtures::rigol::waveform::Waveform;

#[derive(Device, Default)]
#[device(class = "oscilloscope", link = Scpi)]
#[device(sync_reply = "RIGOL TECHNOLOGIES,DHO")]
#[device(estop = ":STOP", stopped = (query = ":TRIGger:STATus?", reply = "STOP"))]
pub struct Scope {
    /// TD, WAIT, RUN, AUTO or STOP.
    #[signal(query = ":TRIGger:STATus?")]
    trigger_status: Signal<String>,
    /// Gives the maker, model, serial number and firmware.
    #[action(run = |_, scope, _| scope.query("*IDN?"))]
    identify: Action<(), String>,
    /// Gives the acquisition, timebase, trigger and channel settings.
    #[action(run = Self::status)]
    get_status: Action<(), reports::Status>,
    /// Presses a key of the front panel.
    #[action(run = Self::press)]
    run_control: Action<tools::RunControl, String>,
    #[action(run = Self::set_channel)]
    configure_channel: Action<tools::ConfigureChannel, reports::Channel>,
    #[action(run = Self::set_timebase)]
    configure_timebase: Action<tools::ConfigureTimebase, reports::Timebase>,
    #[action(run = Self::set_trigger)]
    configure_trigger_edge: Action<tools::ConfigureTriggerEdge, reports::Trigger>,
    #[action(run = Self::set_acquisition)]
    configure_acquisition: Action<tools::ConfigureAcquisition, reports::Acquisition>,
    /// Chooses the cursors' mode and sources, and leaves their positions.
    #[action(run = Self::set_cursors)]
    configure_cursors: Action<reports::Cursors, reports::CursorStatus>,
    /// Places the manual cursors in time.
    #[action(run = Self::set_time_cursors)]
    configure_cursors_time: Action<reports::TimeCursors, reports::CursorStatus>,
    /// Places the manual cursors in voltage.
    #[action(run = Self::set_amplitude_cursors)]
    configure_cursors_amplitude: Action<reports::AmplitudeCursors, reports::CursorStatus>,
    /// Places the manual cursors with the pair of positions that suits their present type.
    #[action(run = Self::set_current_cursors)]
    configure_cursors_current: Action<reports::CurrentCursors, reports::CursorStatus>,
    #[action(run = Self::cursor_values)]
    get_cursor_values: Action<(), ArtifactRef<reports::CursorValues>>,
    /// Adds a measurement to the display, and reads it.
    #[action(run = Self::measure)]
    get_measurement: Action<tools::GetMeasurement, Measured>,
    /// Measures a delay or a phase between two channels.
    #[action(run = Self::compare)]
    measure_between: Action<tools::MeasureBetween, Compared>,
    /// Reads a channel's samples. The whole memory can be read only while the scope is stopped.
    #[action(run = Self::waveform, long, cancellable)]
    get_waveform: Action<tools::GetWaveform, ArtifactRef<Waveform>>,
    #[action(run = Self::screenshot, long, cancellable)]
    get_screenshot: Action<(), ImageRef>,
}

pub fn device() -> Builder<Scope> {
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/rigol_dho/package");
    Device::builder(Scope::default()).package_at(package)
}

/// The setting with this header, as the scope spells it.
fn get(scope: &Reader<Scpi>, header: impl Display) -> Result<Readback, Fault> {
    scope.query(format_args!("{header}?"))
}

/// Sends each setting that has a value, in order.
fn set<const N: usize>(
    mut scope: Control<Scpi>,
    group: impl Display,
    settings: [(&str, Option<String>); N],
) -> Result<Control<Scpi>, Fault> {
    for (name, value) in settings {
        if let Some(value) = value {
            scope = scope
                .command(format_args!("{group}:{name} {value}"))
                .run()?;
        }
    }
    Ok(scope)
}

fn number(value: Option<impl Display>) -> Option<String> {
    value.map(|number| number.to_string())
}
