use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "BUZ {}", max = 1)]
    buzzer: Setting<bool>,
}

fn main() {}
