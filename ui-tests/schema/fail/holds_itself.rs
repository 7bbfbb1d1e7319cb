use mhp::Schema;

#[derive(Schema)]
struct Protocol {
    parts: Vec<Protocol>,
}

fn main() {}
