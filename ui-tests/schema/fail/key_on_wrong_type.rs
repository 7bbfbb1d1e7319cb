use mhp::Schema;

#[derive(Schema)]
struct MinOnText {
    #[schema(min = 1, max = 2)]
    labels: Option<Vec<String>>,
}

#[derive(Schema)]
struct ChoicesOnJson {
    #[schema(one_of(1, 2))]
    extra: mhp::Json,
}

#[derive(Schema)]
struct LengthOnNumber {
    #[schema(max_len = 2)]
    volume: f64,
}

#[derive(Schema)]
struct LengthOnArray {
    #[schema(max_len = 2)]
    wells: [u8; 4],
}

#[derive(Schema)]
struct BytesOnText {
    #[schema(max_bytes = 2)]
    label: String,
}

fn main() {}
