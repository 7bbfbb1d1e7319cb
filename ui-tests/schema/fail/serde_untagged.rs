use mhp::Schema;

#[derive(Schema)]
#[serde(untagged)]
enum Target {
    Well { row: u8 },
    Tube { row: u8, depth: u8 },
}

fn main() {}
