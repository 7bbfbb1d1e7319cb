use mhp::Schema;

#[derive(Schema)]
struct TwoDefaults {
    #[serde(default)]
    #[schema(default = 3)]
    cycles: u8,
}

fn main() {}
