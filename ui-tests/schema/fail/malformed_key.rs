use mhp::Schema;

#[derive(Schema)]
struct BareMin {
    #[schema(min)]
    volume: f64,
}

#[derive(Schema)]
struct QuotedMin {
    #[schema(min = "1")]
    volume: f64,
}

#[derive(Schema)]
struct UnquotedUnit {
    #[schema(unit = mL)]
    volume: f64,
}

#[derive(Schema)]
struct NegativeLength {
    #[schema(max_len = -1)]
    label: String,
}

#[derive(Schema)]
struct EmptyList {
    #[schema(one_of())]
    tips: u8,
}

#[derive(Schema)]
struct FlagWithValue {
    #[schema(operator_required = true)]
    volume: f64,
}

#[derive(Schema)]
struct BareDefault {
    #[schema(default)]
    volume: f64,
}

fn main() {}
