//! What a setting's field remembers.

use mhp::testing::Transcript;
use mhp::{Device, Fault, Line, Setting, Stopper};

#[derive(Device, Default)]
#[device(class = "heater", link = Line, sync = "ID?", estop = Self::stop, stopped = unobservable)]
struct Heater {
    #[setting(command = "HEAT {}")]
    heating: Setting<bool>,
}

impl Heater {
    fn stop(&self, line: &Stopper<Line>) -> Result<(), Fault> {
        self.heating.set(false);
        line.command("OFF")
    }
}

#[test]
fn a_write_that_a_stop_overtook_is_not_remembered() {
    let instrument = Transcript::new().whenever("ID?", "heater").allow("OFF");
    instrument.command("HEAT 1").hang();
    let heater = Heater::default();
    let field = heater.heating.clone();
    let device = Device::builder(heater)
        .link(instrument.clone())
        .start()
        .unwrap();
    std::thread::scope(|scope| {
        let write = scope.spawn(|| device.control().unwrap().write(Heater::HEATING, true).run());
        instrument.wait_for_hang();
        device.estop("smoke").unwrap();
        instrument.release();
        assert!(write.join().unwrap().is_err());
    });
    assert_eq!(field.get(), Some(false));
}
