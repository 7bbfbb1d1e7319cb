use mhp::{Action, Device, Line, Schema};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(name = "dose{n}", command = "DOS{n} {volume} {hold_s}")]
    dose: [Action<Dose>; 2],
}

#[derive(Schema, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dose {
    volume: f64,
    hold_s: f64,
}

fn main() {}
