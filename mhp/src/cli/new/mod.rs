//! `mhp new`: writes a driver crate for a package.

mod block;
mod body;
mod capability;
mod dialect;
mod driver;
mod handler;
mod infer;
mod simulator;
mod source;
mod types;

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use serde_json::Value;

use crate::package::Package;

const STARTER: [(&str, &str); 2] = [
    ("DEVICE.md", include_str!("starter/DEVICE.md")),
    ("descriptor.yaml", include_str!("starter/descriptor.yaml")),
];

/// Cargo or the crate's own dependencies have these names.
const TAKEN_NAMES: [&str; 7] = [
    "build",
    "deps",
    "examples",
    "incremental",
    "mhp",
    "serde",
    "test",
];

type Failure = Box<dyn Error + Send + Sync>;

#[derive(clap::Args)]
pub(super) struct New {
    /// The folder to write, which must be new or empty
    dir: PathBuf,
    /// The package to write a driver for [default: a small heater]
    #[arg(long, value_name = "PACKAGE")]
    from: Option<PathBuf>,
    /// Where the crate finds mhp [default: the checkout that this command was built from]
    #[arg(long, value_name = "PATH|GIT_URL")]
    sdk: Option<String>,
}

impl New {
    pub(super) fn run(self) -> io::Result<ExitCode> {
        let package = match &self.from {
            Some(dir) => Package::open(dir),
            None => Package::embedded(&STARTER),
        };
        match package {
            Ok(package) => self.write(&package).map_err(io::Error::other)?,
            Err(findings) => {
                eprintln!("{findings}");
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn write(&self, package: &Package) -> Result<(), Failure> {
        let dir = &self.dir;
        if dir.exists() && !fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(format!("{} is not an empty folder; name a new one", dir.display()).into());
        }
        let sdk = dependency(self.sdk.as_deref())?;
        let driver = driver::generate(package)?;
        let name = crate_name(&std::path::absolute(dir)?);
        // Listed before anything is written, since `dir` may lie inside the package.
        let paths = package.paths()?;
        let mut notes = driver.notes;
        let mut formatted = |source: String| {
            rustfmt(&source).unwrap_or_else(|_| {
                notes.push("rustfmt did not run; install it, then run `cargo fmt`.".into());
                source
            })
        };
        create(&dir.join("src/main.rs"), formatted(driver.main))?;
        create(&dir.join("src/tests.rs"), formatted(driver.tests))?;
        create(&dir.join("Cargo.toml"), manifest(&name, &sdk))?;
        create(&dir.join(".gitignore"), "/target\n")?;
        for path in &paths {
            let copy = dir.join("package").join(path);
            match (package.dir(), STARTER.iter().find(|file| file.0 == path)) {
                (Some(from), _) => create(&copy, fs::read(from.join(path))?)?,
                (None, file) => create(&copy, file.map_or("", |file| file.1))?,
            }
        }
        notes.dedup();
        let mut out = io::stdout().lock();
        writeln!(out, "Wrote the driver `{name}` in {}.\n", dir.display())?;
        notes
            .iter()
            .try_for_each(|note| writeln!(out, "- {note}"))?;
        writeln!(
            out,
            "\nIn that folder, run `cargo test`, then `cargo run -- --link ADDRESS`."
        )?;
        Ok(())
    }
}

fn create(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Failure> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| fs::write(path, content));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

fn crate_name(dir: &Path) -> String {
    let folder = dir.file_name().unwrap_or_default().to_string_lossy();
    let name = source::words(&folder).join("-");
    match name.starts_with(char::is_alphabetic) && !TAKEN_NAMES.contains(&&*name) {
        true if !source::is_keyword(&name) => name,
        _ => format!("driver-{name}").trim_end_matches('-').to_owned(),
    }
}

/// The keys of the dependency on mhp. The published crate of that name is someone else's.
fn dependency(sdk: Option<&str>) -> Result<String, Failure> {
    // A JSON string is a TOML string.
    if let Some(url) = sdk.filter(|sdk| sdk.contains("://")) {
        return Ok(format!("git = {}", Value::from(url)));
    }
    let given = Path::new(sdk.unwrap_or(env!("CARGO_MANIFEST_DIR")));
    let is_sdk = |dir: &PathBuf| {
        let manifest = fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
        manifest.lines().any(|line| line == "name = \"mhp\"")
    };
    let found = [given.join("mhp"), given.to_owned()]
        .into_iter()
        .find(is_sdk);
    let found = found.ok_or_else(|| {
        format!(
            "{} is no checkout of mhp; give --sdk its folder, or a URL that starts with https:// or ssh://",
            given.display()
        )
    })?;
    let path = found.canonicalize()?;
    let path = path
        .to_str()
        .ok_or("the path of mhp is not UTF-8, so Cargo.toml cannot hold it")?;
    Ok(format!("path = {}", Value::from(path)))
}

fn manifest(name: &str, sdk: &str) -> String {
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
publish = false

[dependencies]
mhp = {{ {sdk} }}
serde = {{ version = "1", features = ["derive"] }}

[dev-dependencies]
mhp = {{ {sdk}, features = ["testing"] }}

# Remove this to join the workspace of a folder above.
[workspace]
"#
    )
}

fn rustfmt(source: &str) -> Result<String, Failure> {
    let mut command = Command::new("rustfmt");
    command.args(["--edition", "2024"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    // It reads all of its input before it writes.
    (child.stdin.take().ok_or("it has no input")?).write_all(source.as_bytes())?;
    let output = child.wait_with_output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err("it failed".into()),
    }
}
