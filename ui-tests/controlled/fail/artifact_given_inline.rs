use mhp::controlled::{CommandKey, Declaration, ReadOnly, Stored, Tool};

#[derive(mhp::Schema)]
struct Status {
    state: String,
}

const STATUS: Tool<(), Stored<Status>, ReadOnly> = Tool::new("status", 1..=9);
const KEY: CommandKey<(), Status> = CommandKey::new("status");

pub fn declare(scope: &mut Declaration) {
    scope.command(KEY, STATUS);
}

fn main() {}
