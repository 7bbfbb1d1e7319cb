use mhp::Schema;

#[derive(Schema)]
struct Low {
    #[schema(min = 1, default = 0)]
    cycles: u8,
}

#[derive(Schema)]
struct High {
    #[schema(max = 5_000_000_000, default = 6_000_000_000)]
    count: u64,
}

#[derive(Schema)]
struct Unlisted {
    #[schema(one_of("slow", "fast"), default = "off")]
    speed: String,
}

fn main() {}
