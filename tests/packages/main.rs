//! Device packages, read without a driver.

mod checking;
mod corpus;
mod mistakes;
mod spelling;

use std::fs;

use mhp::package::{Findings, Package, Report, check};
use tempfile::TempDir;

const CARD: &str = include_str!("heater/DEVICE.md");
const DESCRIPTOR: &str = include_str!("heater/descriptor.yaml");

/// The sample package, with these files added or replaced.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("DEVICE.md", CARD), ("descriptor.yaml", DESCRIPTOR)]
        .iter()
        .chain(files)
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn report(files: &[(&str, &str)]) -> Report {
    check(folder(files))
}

fn refusal(files: &[(&str, &str)]) -> Findings {
    Package::open(folder(files)).expect_err("the package should not load")
}

fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "the sample lacks {from:?}");
    text.replacen(from, to, 1)
}
