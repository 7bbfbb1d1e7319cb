use mhp::Schema;

#[derive(Schema)]
enum Mode {}

fn main() {}
