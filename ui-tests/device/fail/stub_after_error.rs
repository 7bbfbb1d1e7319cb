use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}", during_jbo)]
    rate: Setting<f64>,
}

fn name_of<D: mhp::Driver>(key: mhp::driver::SettingKey<D, f64, impl Sized>) -> &'static str {
    key.name()
}

fn main() {
    name_of(Pump::RATE);
}
