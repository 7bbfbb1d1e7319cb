use mhp::Schema;

#[derive(Schema)]
#[serde(tag = "kind")]
enum State {
    Idle,
    #[serde(other)]
    Unknown,
}

fn main() {}
