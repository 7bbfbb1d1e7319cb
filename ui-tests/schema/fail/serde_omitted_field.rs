use mhp::Schema;

#[derive(Schema)]
struct Omitted {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wells: Vec<u8>,
}

fn main() {}
