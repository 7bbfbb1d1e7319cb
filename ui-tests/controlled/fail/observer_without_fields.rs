use mhp::controlled::{Declaration, ReadOnly, Text, Tool};

const STATUS: Tool<(), Text, ReadOnly> = Tool::new("status", 1..=9);

pub fn declare(scope: &mut Declaration) {
    scope.read(
        mhp::driver::SignalKey::<_, String>::new("state"),
        STATUS.at("state"),
    );
}

fn main() {}
