use mhp::{Device, Signal, Vendor};

struct Library;

#[derive(Device)]
#[device(class = "pump", link = Vendor<Library>)]
struct Pump {
    #[signal(read = |_, sdk| sdk.observe(|_| Ok(1.5)))]
    level: Signal<f64>,
}

fn main() {}
