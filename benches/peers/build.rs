//! What a driver's author waits for: debug builds, with the sources already fetched.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::python::Python;
use crate::race::{medians, print_cost, time};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// The packages that any implementation was bound to use.
const REQUIRED: &str = r#"
parking_lot = "0.13"
png = "0.18"
proc-macro2 = "1"
quote = "1"
serde = { version = "1", features = ["derive"] }
serde_json = { version = "1", features = ["float_roundtrip"] }
serde_yaml = "0.9"
syn = { version = "3", features = ["full"] }
thiserror = "2"
"#;

pub fn run(_: &Python) -> Result<()> {
    let (floor, ours) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mhp = format!("mhp = {{ path = {:?} }}", Path::new(CHECKOUT).join("mhp"));
    for (folder, dependencies) in [(floor.path(), REQUIRED), (ours.path(), &mhp)] {
        let package = "[package]\nname = \"driver\"\nedition = \"2024\"\n\n[dependencies]";
        // As Cargo builds a git dependency. Only a path makes it keep an incremental cache.
        let profile = "[profile.dev.package.\"*\"]\nincremental = false";
        fs::create_dir(folder.join("src"))?;
        fs::write(
            folder.join("Cargo.toml"),
            format!("{package}\n{dependencies}\n{profile}"),
        )?;
        fs::copy(
            Path::new(CHECKOUT).join("Cargo.lock"),
            folder.join("Cargo.lock"),
        )?;
    }
    let least = compile(floor.path(), "fn main() {}")?;
    let clean = compile(ours.path(), &driver(1))?;
    let case = "A clean build of a minimal driver";
    print_cost(
        case,
        clean,
        ("the required packages", least),
        "1.5x as long",
    );

    let of = |capabilities| compile(ours.path(), &driver(capabilities));
    let [few, many, more] = medians(3, [&mut || of(50), &mut || of(200), &mut || of(800)])?;
    print_cost(
        "A driver of 200 capabilities",
        many,
        ("50", few),
        "4x as long",
    );
    print_cost(
        "A driver of 800 capabilities",
        more,
        ("200", many),
        "4x as long",
    );
    Ok(())
}

fn driver(capabilities: usize) -> String {
    let field = |n| match n % 2 {
        0 => format!("#[signal(query = \"S{n}?\")] s{n}: mhp::Signal<f64>,\n"),
        _ => format!("#[setting(command = \"S{n} {{}}\", max = {n})] s{n}: mhp::Setting<f64>,\n"),
    };
    let fields: String = (0..capabilities).map(field).collect();
    format!(
        "#[derive(mhp::Device, Default)] #[device(class = \"rig\", link = mhp::Line)]
         struct Rig {{ {fields} }}
         fn main() -> std::process::ExitCode {{ mhp::Device::builder(Rig::default()).main() }}"
    )
}

fn compile(folder: &Path, program: &str) -> Result<f64> {
    fs::write(folder.join("src/main.rs"), program)?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--offline"])
        .current_dir(folder);
    cargo.env("CARGO_TARGET_DIR", folder.join("target"));
    time(1, |_| {
        ensure!(cargo.status()?.success(), "it does not build");
        Ok(())
    })
}
