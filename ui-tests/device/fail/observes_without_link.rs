use mhp::Device;

#[derive(Device)]
#[device(class = "pump", estop = |_, _| Ok(()), stopped = |_, _| Ok(true))]
struct Pump;

fn main() {}
