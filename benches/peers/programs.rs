//! The programs that are measured, and children that answer a line with a line.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

pub const AS_ECHO: &str = "as-echo";

/// Naming this benchmark too keeps the features as they are, so the library is not built again.
pub fn build() -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args("build --quiet --release --workspace --all-features --bins --bench peers".split(' '));
    // `cargo bench` sets these for us. `ring` watches them, and its rebuild would replace this program.
    for (name, _) in env::vars_os() {
        if (name.to_str())
            .is_some_and(|it| it.starts_with("CARGO_PKG_") || it.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    ensure!(cargo.status()?.success(), "the programs do not build");
    Ok(())
}

pub fn path(name: &str) -> Result<PathBuf> {
    let benchmark = env::current_exe()?;
    Ok(benchmark
        .ancestors()
        .nth(2)
        .context("no target folder")?
        .join(name))
}

/// `mhp-sim thermocycler` on this package.
pub fn thermocycler(package: &Path) -> Result<Command> {
    let mut server = Command::new(path("mhp-sim")?);
    server.args(["thermocycler", "--package"]).arg(package);
    Ok(server)
}

/// The `stdio:` target that runs a command.
pub fn target(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words: Vec<String> = words.map(|word| format!("'{}'", word.display())).collect();
    format!("stdio:{}", words.join(" "))
}

/// It ends with its input.
pub struct Lines {
    child: Child,
    output: BufReader<ChildStdout>,
    line: String,
}

impl Lines {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().context("no stdout")?);
        let line = String::new();
        Ok(Self {
            child,
            output,
            line,
        })
    }

    /// The floor of a round trip: one blocking write and one blocking read at each end.
    pub fn echo() -> Result<Self> {
        Self::start(Command::new(env::current_exe()?).arg(AS_ECHO))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `line` has its newline.
    pub fn send(&mut self, line: &str) -> Result<&mut Self> {
        let input = self.child.stdin.as_mut().context("no stdin")?;
        input.write_all(line.as_bytes())?;
        Ok(self)
    }

    pub fn receive(&mut self) -> Result<&str> {
        self.line.clear();
        ensure!(self.output.read_line(&mut self.line)? > 0, "it has ended");
        Ok(self.last())
    }

    pub fn last(&self) -> &str {
        &self.line
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}
