//! The `mhp` command.

fn main() -> std::process::ExitCode {
    mhp::cli::run()
}
