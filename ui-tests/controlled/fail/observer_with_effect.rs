use mhp::controlled::{Declaration, Effectful, Inline, Tool};

#[derive(mhp::Schema)]
struct Status {
    state: String,
}

const STATUS: Tool<(), Inline<Status>, Effectful> = Tool::new("status", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.read(
        mhp::driver::SignalKey::<_, String>::new("state"),
        STATUS.at("state"),
    );
}

fn main() {}
