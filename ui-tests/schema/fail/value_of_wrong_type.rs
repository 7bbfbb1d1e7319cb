use mhp::Schema;

#[derive(Schema)]
struct TextChoice {
    #[schema(one_of("a", 2))]
    mode: String,
}

#[derive(Schema)]
struct WholeDefault {
    #[schema(default = 1.5)]
    cycles: u8,
}

#[derive(Schema)]
struct FloatDefault {
    #[schema(default = "1")]
    volume: f64,
}

#[derive(Schema)]
struct FlagDefault {
    #[schema(default = 1)]
    lid: bool,
}

#[derive(Schema)]
struct ListDefault {
    #[schema(default = 1)]
    wells: Vec<u8>,
}

fn main() {}
