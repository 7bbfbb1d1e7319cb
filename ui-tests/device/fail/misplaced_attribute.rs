use mhp::Device;

#[derive(Device)]
#[device(class = "pump")]
#[signal(cell)]
struct Pump {
    #[device(make = "Acme")]
    strokes: u32,
}

fn main() {}
