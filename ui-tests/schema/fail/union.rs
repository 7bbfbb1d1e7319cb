use mhp::Schema;

#[derive(Schema)]
union Raw {
    whole: u32,
    float: f32,
}

fn main() {}
