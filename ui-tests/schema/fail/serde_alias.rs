use mhp::Schema;

#[derive(Schema)]
struct Aliased {
    #[serde(alias = "vol")]
    volume: f64,
}

fn main() {}
