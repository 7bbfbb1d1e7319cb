use mhp::Schema;

#[derive(Schema)]
struct Point(f64, f64);

#[derive(Schema)]
enum Move {
    To(f64, f64),
}

fn main() {}
