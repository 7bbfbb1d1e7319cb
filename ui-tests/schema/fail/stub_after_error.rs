use mhp::Schema;

#[derive(Schema)]
struct Dose {
    #[schema(maximum = 10)]
    volume: f64,
}

#[derive(Schema)]
struct Plan {
    doses: Vec<Dose>,
}

fn main() {}
