use mhp::Schema;

#[derive(Schema)]
struct Twice {
    #[schema(max = 1, max = 2)]
    volume: f64,
}

fn main() {}
