use mhp::controlled::{CommandKey, Declaration, Effectful, Inline, ReadOnly, Text, Tool};

#[derive(mhp::Schema)]
struct Status {
    state: String,
}

const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);
const SET: Tool<(), Text, Effectful> = Tool::new("set", 1..=9);
const KEY: CommandKey<(), String> = CommandKey::new("set");

pub fn declare(scope: &mut Declaration) {
    let maps = [("TIME", &[][..]); 9];
    let prepare = SET.with([("mode", "manual")]);
    scope
        .command(KEY, SET)
        .selects(prepare, STATUS.at("state"), maps, 1..=9);
}

fn main() {}
