use std::fs;
use std::process::Command;

use serde_json::Value;

/// The exit code and output of `mhp check` on a package with this descriptor.
fn check(descriptor: &str, flags: &[&str]) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("lamp");
    fs::create_dir(&dir).unwrap();
    let card = "---\nid: lamp-01\nclass: lamp\ntags: [light]\ndescription: A lamp.\n---\n";
    fs::write(dir.join("DEVICE.md"), card).unwrap();
    fs::write(dir.join("descriptor.yaml"), descriptor).unwrap();
    let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
    let output = mhp
        .current_dir(&folder)
        .env("NO_COLOR", "1")
        .arg("check")
        .args(flags)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn a_finding_shows_its_file_line_text_and_fix() {
    let (code, shown) = check(
        "settings:\n  - {name: °on, type: boolean, aproval: confirm}\n",
        &["lamp"],
    );
    let expected = "\
error: unknown key `aproval` is too like one that is enforced
 --> lamp/descriptor.yaml:2:32
  |
2 |   - {name: °on, type: boolean, aproval: confirm}
  |                                ^^^^^^^^^^^^^^^^ settings.°on.aproval
  |
  = help: did you mean `approval`?

lamp: 1 error, 0 warnings
";
    assert_eq!((code, shown.as_str()), (Some(1), expected));
}

#[test]
fn warnings_alone_exit_with_zero() {
    let (code, shown) = check(
        "settings: [{name: level, type: number}]",
        &["lamp", "--json"],
    );
    let report: Value = serde_json::from_str(&shown).unwrap();
    assert_eq!((code, &report["ok"]), (Some(0), &Value::Bool(true)));
    assert_eq!(report["descriptor"]["device"]["id"], "lamp-01");
    assert_eq!(report["findings"][0]["severity"], "warning");
    assert_eq!(report["findings"][0]["key"], "settings.level");
}

#[test]
fn what_cannot_be_read_is_still_a_report() {
    for (descriptor, dir) in [("", "absent"), ("a: [", "lamp")] {
        assert_eq!(check(descriptor, &[dir]).0, Some(1));
        let (code, shown) = check(descriptor, &[dir, "--json"]);
        let report: Value = serde_json::from_str(&shown).unwrap();
        assert_eq!((code, &report["ok"]), (Some(1), &Value::Bool(false)));
        assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    }
}
