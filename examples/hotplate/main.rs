//! A stirring hotplate that speaks NAMUR, by templates alone. It has not met real hardware.

use mhp::{Action, Device, Line, Setting, Signal, client::Builder};

// No NAMUR query shows whether the heater is on, so the stop cannot be observed.
#[derive(Device, Default)]
#[device(class = "hotplate", link = Line, sync = "IN_NAME")]
#[device(estop = ["STOP_1", "STOP_4"], stopped = unobservable)]
struct Hotplate {
    #[signal(unit = "Cel", query = "IN_PV_1", reply = "{} 1")]
    plate_temperature: Signal<f64>,
    #[signal(unit = "Cel", query = "IN_SP_1", reply = "{} 1")]
    temperature_setpoint_actual: Signal<f64>,
    #[signal(unit = "rpm", query = "IN_PV_4", reply = "{} 4")]
    stir_rpm_actual: Signal<f64>,
    #[setting(unit = "Cel", min = 0, max = 500, command = "OUT_SP_1 {:.1}")]
    #[setting(query = "IN_SP_1", reply = "{} 1")]
    target_temperature: Setting<f64>,
    #[setting(unit = "rpm", min = 0, max = 1500, command = "OUT_SP_4 {:.0}")]
    stir_rpm: Setting<f64>,
    #[action(command = "START_1")]
    start_heating: Action,
    #[action(command = "STOP_1")]
    stop_heating: Action,
    #[action(command = "START_4")]
    start_stirring: Action,
    #[action(command = "STOP_4")]
    stop_stirring: Action,
    #[action(command = ["STOP_1", "STOP_4"])]
    shutdown: Action,
}

fn device() -> Builder<Hotplate> {
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hotplate/package");
    Device::builder(Hotplate::default()).package_at(package)
}

fn main() -> std::process::ExitCode {
    device().main()
}

#[cfg(test)]
mod tests;
