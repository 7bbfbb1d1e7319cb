use mhp::{Control, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}")]
    rate: f64,
}

fn slow(pump: Control<Pump>) -> anyhow::Result<Control<Pump>> {
    Ok(pump.write(Pump::RATE, 2.5).run()?)
}

fn main() {}
