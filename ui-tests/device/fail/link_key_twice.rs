use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, sync = "VER?", link_config(sync = "ID?"))]
struct Pump;

fn main() {}
