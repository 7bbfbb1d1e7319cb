use mhp::controlled::{Declaration, Png, ReadOnly, Tool};

const SHOT: Tool<(), Png, ReadOnly> = Tool::new("shot", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.tool(SHOT).echoes(["state"]);
}

fn main() {}
