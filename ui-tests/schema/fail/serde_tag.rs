use mhp::Schema;

#[derive(Schema)]
#[serde(tag = "kind")]
struct TaggedStruct {
    volume: f64,
}

#[derive(Schema)]
#[serde(tag = "kind")]
enum TaggedNewtype {
    Heat(f64),
}

fn main() {}
