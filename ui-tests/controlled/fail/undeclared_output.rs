use mhp::controlled::{Declaration, ReadOnly, Tool};

const NAME: Tool<(), String, ReadOnly> = Tool::new("name", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.tool(NAME);
}

fn main() {}
