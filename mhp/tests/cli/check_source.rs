use std::fs;
use std::path::Path;
use std::process::Command;

use mhp::controlled::{CommandKey, Declaration, ReadOnly, SourcePin, Text, Tool};
use sha2::{Digest, Sha256};

const SOURCE: &str = "@mcp.tool()\ndef hello(): pass\n@mcp.tool()\ndef raw(text): pass\n";

/// Writes `lamp.py`, and gives the commit that holds it.
fn commit(folder: &Path, source: &str) -> String {
    fs::write(folder.join("lamp.py"), source).unwrap();
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        let output = git
            .current_dir(folder)
            .args(args.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    git("init");
    git("add lamp.py");
    git("commit --allow-empty --no-gpg-sign -m lamp");
    git("rev-parse HEAD")
}

fn declare(folder: &Path, commit: &str) {
    const HELLO: Tool<(), Text, ReadOnly> = Tool::new("hello", 1..=2);
    let digest = Sha256::digest(SOURCE);
    let pin = SourcePin {
        path: "lamp.py".into(),
        commit: commit.into(),
        sha256: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
        receiver: "mcp".into(),
    };
    let mut lamp = Declaration::new("lamp", "tests", pin);
    lamp.tool(HELLO);
    lamp.command(CommandKey::<(), String>::new("hello"), HELLO);
    fs::write(folder.join("lamp.json"), serde_json::to_vec(&lamp).unwrap()).unwrap();
}

/// What it printed if it passed, or else why it failed.
fn check_source(folder: &Path, args: &[&str]) -> Result<String, String> {
    let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
    mhp.current_dir(folder).args(["check-source", "lamp.json"]);
    let output = mhp.args(args).output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[test]
fn a_checkout_passes_only_while_it_is_clean_and_at_the_pin() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let pinned = commit(folder, SOURCE);
    declare(folder, &pinned);
    let passed = format!("G7 passed: lamp.py at {pinned}\nnot exposed: raw\n");
    assert_eq!(check_source(folder, &["."]), Ok(passed));

    fs::write(folder.join("lamp.py"), "").unwrap();
    let failure = check_source(folder, &["."]).unwrap_err();
    assert!(failure.contains("differs from commit"), "{failure}");

    let later = commit(folder, SOURCE);
    let failure = check_source(folder, &["."]).unwrap_err();
    assert!(failure.contains(&format!("commit is {later}")), "{failure}");
}

#[test]
fn a_lone_file_needs_its_commit() {
    let (folder, commit) = (tempfile::tempdir().unwrap(), "a".repeat(40));
    let folder = folder.path();
    fs::write(folder.join("lamp.py"), SOURCE).unwrap();
    declare(folder, &commit);
    check_source(folder, &["lamp.py", "--commit", &commit]).unwrap();
    let failure = check_source(folder, &["lamp.py"]).unwrap_err();
    assert!(failure.contains("with --commit"), "{failure}");
}
