use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, sync_reply = "NE")]
struct Pump;

fn main() {}
