use mhp::Schema;

#[derive(Schema)]
#[schema(max = 10)]
struct OnStruct {
    volume: f64,
}

#[derive(Schema)]
enum OnVariant {
    #[schema(max = 105)]
    Heat(f64),
}

fn main() {}
