use mhp::controlled::{Declaration, Inline, ReadOnly, Text, Tool};

#[derive(mhp::Schema)]
struct Status {
    state: String,
}

const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);
const HALT: Tool<(), Text, ReadOnly> = Tool::new("halt", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.stop(HALT.with([("now", true)]), STATUS.at("state"), "STOP");
}

fn main() {}
