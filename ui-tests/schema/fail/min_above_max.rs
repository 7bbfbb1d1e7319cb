use mhp::Schema;

#[derive(Schema)]
struct Limits {
    #[schema(min = -1, max = -2.5)]
    offset: f64,
}

#[derive(Schema)]
struct Lengths {
    #[schema(min_len = 9, max_len = 2)]
    label: String,
}

fn main() {}
