//! A climate chamber on Modbus TCP, through `Vendor` and `tokio-modbus`. Its registers come from
//! its package. It has not met real hardware.

mod modbus;

use mhp::client::Builder;
use mhp::{Control, Device, Fault, Reader, Setting, Signal, Vendor};
use modbus::Modbus;

type Bus = Vendor<Modbus>;

// It has no stop: switching a chamber off would spoil what is in it.
#[derive(Device, Default)]
#[device(class = "environmental_chamber", link = Bus)]
struct Chamber {
    #[signal(unit = "Cel", read = |_, bus| number(bus, "temperature"))]
    temperature: Signal<f32>,
    #[signal(unit = "%", read = |_, bus| number(bus, "humidity"))]
    humidity: Signal<f32>,
    #[signal(unit = "Cel", read = |_, bus| number(bus, "temperature_setpoint_actual"))]
    temperature_setpoint_actual: Signal<f32>,
    #[signal(unit = "%", read = |_, bus| number(bus, "humidity_setpoint_actual"))]
    humidity_setpoint_actual: Signal<f32>,
    #[signal(read = |_, bus| flag(bus, "door_closed"))]
    door_closed: Signal<bool>,
    #[signal(read = |_, bus| flag(bus, "alarm_active"))]
    alarm_active: Signal<bool>,
    #[signal(read = |_, bus| flag(bus, "light_on"))]
    light_on: Signal<bool>,
    #[setting(unit = "Cel", min = 0, max = 70, resolution = 0.1)]
    #[setting(write = |_, bus, value| set(bus, "temperature_setpoint", value))]
    temperature_setpoint: Setting<f32>,
    #[setting(unit = "%", min = 10, max = 80, resolution = 0.1)]
    #[setting(write = |_, bus, value| set(bus, "humidity_setpoint", value))]
    humidity_setpoint: Setting<f32>,
}

fn number(bus: &Reader<Bus>, name: &str) -> Result<f32, Fault> {
    bus.observe(|modbus| modbus.read_number(modbus.readable(name)?))
}

fn flag(bus: &Reader<Bus>, name: &str) -> Result<bool, Fault> {
    bus.observe(|modbus| modbus.read_flag(modbus.readable(name)?))
}

fn set(bus: Control<Bus>, name: &str, value: f32) -> Result<(), Fault> {
    let register = bus.observe(|modbus| modbus.writable(name))?;
    let (bus, ()) = bus
        .effect(|modbus| modbus.write_number(register, value))
        .run()?;
    match bus.observe(|modbus| modbus.read_number(register))? {
        held if (held - value).abs() < 0.05 => Ok(()),
        held => Err(Fault::new(format!(
            "the chamber holds {held}, and not {value}"
        ))),
    }
}

fn device() -> Builder<Chamber> {
    let package = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/examples/climate_chamber/package"
    );
    Device::builder(Chamber::default()).package_at(package)
}

fn main() -> std::process::ExitCode {
    device().main()
}

#[cfg(test)]
mod tests;
