use mhp::Schema;

#[derive(Schema)]
struct WithCode {
    #[serde(with = "f64")]
    volume: f64,
}

#[derive(Schema)]
#[serde(try_from = "u8", into = "u8")]
struct Converted(u8);

fn main() {}
