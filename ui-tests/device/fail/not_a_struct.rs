use mhp::Device;

#[derive(Device)]
#[device(class = "pump")]
enum Pump {
    Idle,
}

fn main() {}
