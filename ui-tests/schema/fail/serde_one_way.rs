use mhp::Schema;

#[derive(Schema)]
struct NeverWritten {
    #[serde(skip_serializing)]
    note: String,
}

#[derive(Schema)]
struct NeverRead {
    #[serde(skip_deserializing)]
    note: String,
}

#[derive(Schema)]
struct TwoNames {
    #[serde(rename(serialize = "out"))]
    note: String,
}

fn main() {}
