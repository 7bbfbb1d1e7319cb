use mhp::Schema;

#[derive(Schema)]
struct Fields {
    temp: f64,
    #[serde(rename = "temp")]
    lid_temp: f64,
}

#[derive(Schema)]
#[serde(rename_all = "lowercase")]
enum Variants {
    Setup,
    SetUp,
}

fn main() {}
