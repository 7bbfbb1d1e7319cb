use mhp::Schema;

#[derive(Schema)]
struct Inner {
    volume: f64,
}

#[derive(Schema)]
struct Outer {
    #[serde(flatten)]
    inner: Inner,
}

fn main() {}
