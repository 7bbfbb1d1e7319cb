use mhp::Schema;

#[derive(Schema)]
#[serde(rename_all = "kebab_case")]
struct Cased {
    well_volume: f64,
}

fn main() {}
