//! Each case that must not compile, with its one mistake corrected.

#![allow(dead_code)]

mod observer_with_effect {
    use mhp::controlled::{Declaration, Inline, ReadOnly, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.read(
            mhp::driver::SignalKey::<_, String>::new("state"),
            STATUS.at("state"),
        );
    }
}

mod observer_without_fields {
    use mhp::controlled::{Declaration, Inline, ReadOnly, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.read(
            mhp::driver::SignalKey::<_, String>::new("state"),
            STATUS.at("state"),
        );
    }
}

mod read_only_stop {
    use mhp::controlled::{Declaration, Effectful, Inline, ReadOnly, Text, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);
    const HALT: Tool<(), Text, Effectful> = Tool::new("halt", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.stop(HALT.with([("now", true)]), STATUS.at("state"), "STOP");
    }
}

mod no_effect_flag {
    use mhp::controlled::{Declaration, Effectful, Text, Tool};

    const HALT: Tool<(), Text, Effectful> = Tool::new("halt", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.tool(HALT);
    }
}

mod undeclared_output {
    use mhp::controlled::{Declaration, ReadOnly, Text, Tool};

    const NAME: Tool<(), Text, ReadOnly> = Tool::new("name", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.tool(NAME);
    }
}

mod artifact_given_inline {
    use mhp::controlled::{CommandKey, Declaration, ReadOnly, Stored, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const STATUS: Tool<(), Stored<Status>, ReadOnly> = Tool::new("status", 1..=9);
    const KEY: CommandKey<(), mhp::ArtifactRef<Status>> = CommandKey::new("status");

    pub fn declare(scope: &mut Declaration) {
        scope.command(KEY, STATUS);
    }
}

mod echo_from_an_image {
    use mhp::controlled::{Declaration, ReadOnly, Stored, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const SHOT: Tool<(), Stored<Status>, ReadOnly> = Tool::new("shot", 1..=9);

    pub fn declare(scope: &mut Declaration) {
        scope.tool(SHOT).echoes(["state"]);
    }
}

mod nine_maps {
    use mhp::controlled::{CommandKey, Declaration, Effectful, Inline, ReadOnly, Text, Tool};

    #[derive(mhp::Schema)]
    struct Status {
        state: String,
    }

    const STATUS: Tool<(), Inline<Status>, ReadOnly> = Tool::new("status", 1..=9);
    const SET: Tool<(), Text, Effectful> = Tool::new("set", 1..=9);
    const KEY: CommandKey<(), String> = CommandKey::new("set");

    pub fn declare(scope: &mut Declaration) {
        let maps = [("TIME", &[][..]); 8];
        let prepare = SET.with([("mode", "manual")]);
        scope
            .command(KEY, SET)
            .selects(prepare, STATUS.at("state"), maps, 1..=9);
    }
}

fn main() {}
