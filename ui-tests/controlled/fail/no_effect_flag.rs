use mhp::controlled::{Declaration, Text, Tool};

const HALT: Tool<(), Text, bool> = Tool::new("halt", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.tool(HALT);
}

fn main() {}
