use mhp::Schema;

#[derive(Schema)]
struct Timed {
    hold: std::time::Duration,
}

#[derive(Schema)]
#[serde(transparent)]
struct Initial(char);

fn main() {}
