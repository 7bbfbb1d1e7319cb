use mhp::Schema;

#[derive(Schema)]
struct Slip {
    #[schema(mni = 1)]
    volume: f64,
}

#[derive(Schema)]
struct Stranger {
    #[schema(colour = "mL")]
    volume: f64,
}

fn main() {}
