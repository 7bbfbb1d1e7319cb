use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(read = |pump, _| Ok(pump.count.get()))]
    strokes: Signal<u32>,
    count: std::cell::Cell<u32>,
}

fn main() {}
