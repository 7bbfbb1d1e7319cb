//! A centrifuge that a person works by hand. Its signals are what they last acknowledged.

use mhp::client::Builder;
use mhp::{Action, Control, Device, Fault, Job, Operator, Setting, Signal};

#[derive(Device, Default)]
#[device(class = "centrifuge", link = Operator)]
struct Centrifuge {
    /// True from `load` until the door is opened. After 15 minutes, load it again.
    #[signal(cell, initial = false, max_age_s = 900)]
    balanced: Signal<bool>,
    /// Null until the operator has done something with the door.
    #[signal(cell, initial = None, max_age_s = forever)]
    door_open: Signal<Option<bool>>,
    /// What the operator read off the display in the last run, if they said.
    #[signal(unit = "rpm", cell, initial = None, max_age_s = forever)]
    actual_speed: Signal<Option<f64>>,
    #[setting(unit = "rpm", min = 100, max = 15000, resolution = 1, cell)]
    speed: Setting<f64>,
    #[setting(unit = "s", min = 5, max = 3600, resolution = 1, cell)]
    duration_s: Setting<f64>,
    #[action(run = Self::load, long)]
    load: Action,
    #[action(run = Self::spin, validate = |it: &Self| it.program().map(drop))]
    #[action(long, interlocks(balanced))]
    spin: Action,
    #[action(run = Self::open_door)]
    open_door: Action,
}

impl Centrifuge {
    fn load(&self, operator: Control<Operator>, _: &Job) -> Result<(), Fault> {
        self.balanced.set(false);
        self.door_open.set(None);
        operator
            .ask("Load the tubes in pairs of equal weight, facing each other, and shut the door.")
            .run()?;
        self.balanced.set(true);
        self.door_open.set(Some(false));
        Ok(())
    }

    fn spin(&self, operator: Control<Operator>, _: &Job) -> Result<(), Fault> {
        let (speed, seconds) = self.program()?;
        self.actual_speed.set(None);
        let instruction = format!(
            "Spin at {speed} rpm for {seconds} s. When the rotor is still, acknowledge with the \
             speed that the display showed as your note."
        );
        let (_, notes) = operator.ask(instruction).run()?;
        let shown = notes.and_then(|notes| notes.trim().parse().ok());
        self.actual_speed
            .set(shown.filter(|speed: &f64| speed.is_finite()));
        Ok(())
    }

    fn open_door(&self, operator: Control<Operator>, _: &Job) -> Result<(), Fault> {
        self.balanced.set(false);
        self.door_open.set(None);
        operator
            .ask("Check that the rotor is still, then open the door.")
            .run()?;
        self.door_open.set(Some(true));
        Ok(())
    }

    fn program(&self) -> Result<(f64, f64), Fault> {
        (self.speed.get().zip(self.duration_s.get()))
            .ok_or_else(|| Fault::invalid("write `speed` and `duration_s` first"))
    }
}

fn device() -> Builder<Centrifuge> {
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/centrifuge/package");
    Device::builder(Centrifuge::default()).package_at(package)
}

fn main() -> std::process::ExitCode {
    device().main()
}

#[cfg(test)]
mod tests;
