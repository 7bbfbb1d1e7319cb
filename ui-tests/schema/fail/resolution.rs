use mhp::Schema;

#[derive(Schema)]
struct ZeroStep {
    #[schema(resolution = 0)]
    volume: f64,
}

#[derive(Schema)]
struct FractionalStep {
    #[schema(resolution = 0.5)]
    cycles: u32,
}

fn main() {}
