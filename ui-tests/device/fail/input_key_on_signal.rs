use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "LVL?", initial = 0)]
    level: Signal<f64>,
    #[signal(query = "FLW?", operator_required)]
    flow: Signal<f64>,
}

fn main() {}
