use mhp::{Action, Device, Line, Schema};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = ["HLD {holdS}", "DOS {volum:.2}"])]
    dose: Action<Dose>,
}

#[derive(Schema, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dose {
    volume: f64,
    hold_s: f64,
}

fn main() {}
