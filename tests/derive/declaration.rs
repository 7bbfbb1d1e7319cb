use std::time::Duration;

use mhp::driver::{Approval, Descriptor, Risk, WatchdogAction};
use mhp::{Action, Device, Driver, Json, Line, Setting, Signal};

/// A furnace that
/// cools slowly.
#[derive(Device, Default)]
#[device(class = "furnace", id = "furnace-2", make = "Acme", model = "F9", risk = R1)]
#[device(link = Line, estop = ["OFF", "VENT"], stopped = unobservable)]
#[device(watchdog_s = 2.5, watchdog_action = release)]
struct Furnace {
    /// At the tube's centre.
    #[signal(query = "T?", unit = "degC", poll_s = 0.5, max_age_s = 2)]
    temperature: Signal<f64>,
    #[signal(query = "DOOR?")]
    closed: Signal<bool>,
    #[signal(name = "error", query = "ERR?", consumes)]
    next_error: Signal<String>,
    #[setting(
        command = "SP {}",
        min = 20,
        max = 1200,
        source = "manual p. 4",
        during_job
    )]
    #[setting(approval = confirm, risk = R2, interlocks(closed, "connected"))]
    setpoint: Setting<f64>,
    /// Runs a program.
    #[action(run = |_, _, _, _| Ok(1), long, pausable, cancellable, concurrent, methods)]
    fire: Action<Json, u8>,
    #[action(approval = forbid)]
    calibrate: Action,
    _serial_number: u32,
}

fn declared() -> Descriptor {
    Furnace::default().bindings().descriptor().clone()
}

#[test]
fn the_struct_describes_the_device() {
    let device = declared();
    assert_eq!([device.class, device.id], ["furnace", "furnace-2"]);
    let prose = [device.make, device.model, device.notes].map(Option::unwrap);
    assert_eq!(prose, ["Acme", "F9", "A furnace that cools slowly."]);
    assert_eq!(device.risk, Risk::R1);
    assert!(device.safety.estop);
    assert_eq!(device.safety.commands, ["OFF", "VENT"]);
    assert_eq!(device.safety.watchdog, Some(Duration::from_millis(2500)));
    assert_eq!(device.safety.watchdog_action, WatchdogAction::Release);
}

#[test]
fn signals_carry_their_keys() {
    let [temperature, closed, error] = declared().signals.try_into().unwrap();
    assert_eq!(temperature.shape.notes.unwrap(), "At the tube's centre.");
    assert_eq!(temperature.shape.unit.unwrap(), "degC");
    assert_eq!(temperature.poll, Some(Duration::from_millis(500)));
    assert_eq!(temperature.max_age, Some(Duration::from_secs(2)));
    assert_eq!((&*closed.name, closed.consumes), ("closed", false));
    assert_eq!((&*error.name, error.consumes), ("error", true));
    assert_eq!(Furnace::NEXT_ERROR.name(), "error");
}

#[test]
fn settings_carry_their_limits_and_guard() {
    let [setpoint] = declared().settings.try_into().unwrap();
    let (limits, guard) = (setpoint.shape.limits, setpoint.guard);
    assert_eq!(
        [limits.min, limits.max],
        [Some(20.into()), Some(1200.into())]
    );
    assert_eq!(limits.source.unwrap(), "manual p. 4");
    assert_eq!((guard.approval, guard.risk), (Approval::Confirm, Risk::R2));
    assert_eq!(guard.interlocks, ["closed", "connected"]);
    assert!(guard.during_job);
}

#[test]
fn actions_carry_only_the_flags_that_they_say() {
    let actions = declared().actions;
    let flags: Vec<_> = (actions.iter())
        .map(|it| {
            [
                it.long,
                it.pausable,
                it.cancellable,
                it.guard.during_job,
                it.methods,
            ]
        })
        .collect();
    assert_eq!(flags, [[true; 5], [false; 5]]);
    assert_eq!(actions[0].notes.as_deref(), Some("Runs a program."));
    assert_eq!(actions[0].returns.type_name(), "integer");
    assert_eq!(actions[1].guard.approval, Approval::Forbid);
}
