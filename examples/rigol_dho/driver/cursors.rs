//! The cursors.

use mhp::{ArtifactRef, Control, Fault, Job, Scpi};
use mhp_fixtures::rigol::reports::{
    AmplitudeCursors, CurrentCursors, CursorStatus, CursorValues, Cursors, Readback, TimeCursors,
};
use mhp_fixtures::rigol::tools::{CursorMode, CursorSource, CursorType};

use super::{Scope, get, number, set};

const MOST_REPORT_BYTES: usize = 16 << 10;

impl Scope {
    pub(super) fn set_cursors(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: Cursors,
    ) -> Result<CursorStatus, Fault> {
        let scope = match with.mode {
            CursorMode::Off => scope.command(":CURSor:MODE OFF").run()?,
            CursorMode::Manual => manual(scope, with.cursor_type, with.source)?,
            CursorMode::Track => {
                let settings = [
                    ("MODE", Some("TRACk".into())),
                    ("TRACk:SOURce1", with.track_source_a.map(|word| word.0)),
                    ("TRACk:SOURce2", with.track_source_b.map(|word| word.0)),
                ];
                set(scope, ":CURSor", settings)?
            }
        };
        status(&scope)
    }

    pub(super) fn set_time_cursors(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: TimeCursors,
    ) -> Result<CursorStatus, Fault> {
        let scope = manual(scope, Some(CursorType::Time), with.source)?;
        place(scope, CursorType::Time, [with.position_a, with.position_b])
    }

    pub(super) fn set_amplitude_cursors(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: AmplitudeCursors,
    ) -> Result<CursorStatus, Fault> {
        let scope = manual(scope, Some(CursorType::Amplitude), with.source)?;
        place(
            scope,
            CursorType::Amplitude,
            [with.position_a, with.position_b],
        )
    }

    pub(super) fn set_current_cursors(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: CurrentCursors,
    ) -> Result<CursorStatus, Fault> {
        let scope = manual(scope, None, with.source)?;
        let (axis, positions) = match get(&scope, ":CURSor:MANual:TYPE")?.0.as_str() {
            "TIME" => (
                CursorType::Time,
                [with.time_position_a, with.time_position_b],
            ),
            "AMPL" => (
                CursorType::Amplitude,
                [with.voltage_position_a, with.voltage_position_b],
            ),
            other => {
                return Err(Fault::new(format!(
                    "cursors of type {other:?} have no known unit"
                )));
            }
        };
        place(scope, axis, positions)
    }

    pub(super) fn cursor_values(
        &self,
        scope: Control<Scpi>,
        job: &Job,
    ) -> Result<ArtifactRef<CursorValues>, Fault> {
        let room = job.room_for_json(MOST_REPORT_BYTES)?;
        let manual = |name| get(&scope, format_args!(":CURSor:MANual:{name}"));
        let track = |name| get(&scope, format_args!(":CURSor:TRACk:{name}"));
        room.publish(&match status(&scope)?.mode.0.as_str() {
            "OFF" => CursorValues::Off {
                note: Readback("Cursors are off. Call configure_cursors first.".into()),
            },
            "MAN" => CursorValues::Manual {
                r#type: manual("TYPE")?,
                source: manual("SOURce")?,
                ax: manual("AXValue")?,
                ay: manual("AYValue")?,
                bx: manual("BXValue")?,
                by: manual("BYValue")?,
                delta_x: manual("XDELta")?,
                delta_y: manual("YDELta")?,
                inverse_delta_x: manual("IXDelta")?,
            },
            "TRAC" => CursorValues::Track {
                source_a: track("SOURce1")?,
                source_b: track("SOURce2")?,
                ax: track("AXValue")?,
                ay: track("AYValue")?,
                bx: track("BXValue")?,
                by: track("BYValue")?,
                delta_x: track("XDELta")?,
                delta_y: track("YDELta")?,
                inverse_delta_x: track("IXDelta")?,
            },
            other => {
                return Err(Fault::new(format!(
                    "cursors in mode {other:?} cannot be read; use configure_cursors"
                )));
            }
        })
    }
}

fn manual(
    scope: Control<Scpi>,
    axis: Option<CursorType>,
    source: Option<CursorSource>,
) -> Result<Control<Scpi>, Fault> {
    let axis = axis.map(|axis| match axis {
        CursorType::Time => "TIME".into(),
        CursorType::Amplitude => "AMPLitude".into(),
    });
    let settings = [
        ("MODE", Some("MANual".into())),
        ("MANual:TYPE", axis),
        ("MANual:SOURce", source.map(|word| word.0)),
    ];
    set(scope, ":CURSor", settings)
}

fn place(
    scope: Control<Scpi>,
    axis: CursorType,
    [a, b]: [Option<f64>; 2],
) -> Result<CursorStatus, Fault> {
    let settings = match axis {
        CursorType::Time => [("CAX", number(a)), ("CBX", number(b))],
        CursorType::Amplitude => [("CAY", number(a)), ("CBY", number(b))],
    };
    status(&set(scope, ":CURSor:MANual", settings)?)
}

fn status(scope: &Control<Scpi>) -> Result<CursorStatus, Fault> {
    get(scope, ":CURSor:MODE").map(|mode| CursorStatus { mode })
}
