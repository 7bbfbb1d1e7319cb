//! A mistake never switches a safeguard off.

use std::fs;

use mhp::package::Package;

use crate::{CARD, DESCRIPTOR, edited, folder, refusal};

/// Each edit of the sample, the line that it is reported on, and words from the report.
const MISTAKES: &[(&str, &str, usize, &str)] = &[
    ("limits: {min", "limts: {min", 11, "did you mean `limits`?"),
    ("limits: {min", "Limits: {min", 11, "did you mean `limits`?"),
    (
        "interlocks:",
        "interlock:",
        18,
        "did you mean `interlocks`?",
    ),
    ("safety:", "saftey:", 27, "did you mean `safety`?"),
    ("watchdog_s:", "watchdog:", 29, "did you mean `watchdog_s`?"),
    (
        "resolution:",
        "resolutoin:",
        20,
        "did you mean `resolution`?",
    ),
    ("max: 100", "maximum: 100", 11, "did you mean `max"),
    ("max: 100", "max:100", 11, "did you mean `max: VALUE`?"),
    (
        "name: fan,",
        "name: fan, approval:confirm,",
        14,
        "space after the colon",
    ),
    (
        "name: fan,",
        "name: fan, notes: Loud, approval confirm,",
        14,
        "space after the colon",
    ),
    (
        "limits: {min: 20, max: 100}",
        "limits:\n    max: 100",
        12,
        "put it under `limits`",
    ),
    ("watchdog_s:", "watchdog_seconds:", 29, "as `watchdog_s`"),
    ("  watchdog_s", "Watchdog", 29, "as `watchdog_s`"),
    ("during_job: true", "Max: 90", 13, "put it under `limits`"),
    ("  watchdog_s", "watchdog_s", 29, "put it under `safety`"),
    (
        "during_job: true",
        "approval: auto",
        13,
        "`approval` is given twice",
    ),
    (
        "name: fan",
        "name: target",
        14,
        "two settings are named `target`",
    ),
    ("name: fan", "title: fan", 14, "no `name`"),
    ("watchdog_s: 10", "watchdog_s: 10s", 29, "without a unit"),
    (
        "watchdog_s: 10",
        "watchdog_s: 0",
        29,
        "null for no watchdog",
    ),
    (
        "watchdog_s: 10",
        "watchdog_s: 1e300",
        29,
        "null for no watchdog",
    ),
    ("max: 100", "max: .nan", 11, "not a finite number"),
    ("max: 100", "max: .inf", 11, "not a finite number"),
    ("max: 100", "max: 10", 11, "min 20 is above max 10"),
    ("max: 100", "max: 99,5", 11, "decimal point"),
    ("max: 100", "max: 100 C", 11, "without a unit"),
    ("max: 100", "max: '100'", 11, "remove the quotes"),
    ("max: 100", "max: 0100", 11, "octal"),
    ("resolution: 0.5", "resolution: 1,5", 20, "decimal point"),
    ("[1, 1000]", "[1, 99,5]", 24, "decimal point"),
    ("seconds: [1", "secnds: [1", 24, "did you mean `seconds`?"),
    (
        "required: [seconds]",
        "required: [second]",
        22,
        "did you mean `seconds`?",
    ),
    (
        "resolution: 0.5",
        "default: soon",
        20,
        "the default is refused",
    ),
    (
        "{enum: [\"off\", \"on\"]}",
        "{max: 1}",
        14,
        "cannot limit type string",
    ),
    ("[lid_closed]", "[temperature]", 18, "not a boolean signal"),
    ("[lid_closed]", "lid_closed", 18, "expected a list"),
    (
        "approval: confirm",
        "approval: ask",
        12,
        "auto, confirm, forbid",
    ),
    (
        "approval: confirm",
        "approval:",
        12,
        "auto, confirm, forbid",
    ),
    ("during_job: true", "during_job: 'no'", 13, "true or false"),
    ("type: number\n", "type: float\n", 9, "number, integer"),
    (
        "\"text, for the record\"",
        "array of {temp: degC}",
        21,
        "quote the value",
    ),
    ("\"text, for the record\"", "%RH", 21, "starts with `%`"),
    ("\"text, for the record\"", "& more", 21, "starts with `%`"),
    ("\"text, for the record\"", "*IDN?", 21, "starts with `*`"),
    ("    type: number", "\ttype: number", 9, "not tabs"),
];

#[test]
fn each_mistake_fails_the_load_with_its_place_and_fix() {
    for (from, to, line, words) in MISTAKES {
        let findings = refusal(&[("descriptor.yaml", &edited(DESCRIPTOR, from, to))]);
        let shown = findings.to_string();
        assert!(shown.contains(words), "{to}: {shown}");
        assert!(
            shown.contains(&format!("descriptor.yaml:{line}: ")),
            "{to}: {shown}"
        );
    }
}

#[test]
fn all_mistakes_of_all_files_come_in_one_pass() {
    let descriptor = edited(
        &edited(DESCRIPTOR, "safety", "saftey"),
        "max: 100",
        "max: 1, max: 2",
    );
    let findings = refusal(&[
        ("DEVICE.md", &edited(CARD, "class", "kind")),
        ("config.json", "{\n'port': 1}"),
        ("descriptor.yaml", &descriptor),
    ]);
    let lines: Vec<_> = findings
        .iter()
        .map(|finding| finding.line.unwrap())
        .collect();
    assert_eq!(lines, [2, 2, 11, 11, 27], "{findings}");
}

#[test]
fn a_wrong_card_or_record_fails_the_load() {
    for (file, text, words) in [
        ("DEVICE.md", "# Heater\n", "no frontmatter"),
        ("DEVICE.md", "---\n---\n", "no `id`"),
        (
            "DEVICE.md",
            "---\nid: ../up\nclass: c\n---\n",
            "cannot be an id",
        ),
        (
            "DEVICE.md",
            "---\nid: a\nclass: c\nreviewed_by: me\n---\n",
            "`reviewer`, `date` and `scope`",
        ),
        (
            "DEVICE.md",
            "---\nid: a\nclass: c\nrisk: high\n---\n",
            "R0, R1, R2, R3",
        ),
        (
            "config.json",
            r#"{"self_state": {"calibration_due": "01/02/2027"}}"#,
            "YYYY-MM-DD",
        ),
        (
            "config.json",
            r#"{"self_state": {"calibration_due": "2027-02-30"}}"#,
            "YYYY-MM-DD",
        ),
        ("config.json", r#"{"port": 1, "port": 2}"#, "port"),
    ] {
        let shown = refusal(&[(file, text)]).to_string();
        assert!(
            shown.contains(file) && shown.contains(words),
            "{text}: {shown}"
        );
    }
}

#[test]
fn a_misnamed_descriptor_is_not_skipped() {
    let folder = folder(&[]);
    let path = folder.path();
    fs::rename(
        path.join("descriptor.yaml"),
        path.join("descriptor.yaml.txt"),
    )
    .unwrap();
    assert!(
        Package::open(path)
            .unwrap_err()
            .to_string()
            .contains("rename it to descriptor.yaml")
    );
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let mut bomb = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n");
    for level in 1..12 {
        let aliases = vec![format!("*a{}", level - 1); 10].join(", ");
        bomb += &format!("a{level}: &a{level} [{aliases}]\n");
    }
    for (text, words) in [
        (bomb, "aliases expanded"),
        ("a: &a [*a]".to_owned(), "deep"),
        (format!("a: {}", r#"["]","#.repeat(150_000)), "64 deep"),
        (
            format!("a: &a 0.{}\nb: [{}]", "0".repeat(9999), "*a,".repeat(999)),
            "aliases expanded",
        ),
        (format!("a: {}", "[".repeat(500_000)), "more than 64 deep"),
        (
            format!("a: {}{}", "[".repeat(70), "]".repeat(70)),
            "more than 64 deep",
        ),
        (format!("a: [{}]", "1,".repeat(5000)), "4096 members"),
        (format!("# {}", "x".repeat(1 << 20)), "limit of 1 MiB"),
    ] {
        let shown = refusal(&[("descriptor.yaml", &text)]).to_string();
        assert!(shown.contains(words), "{words}: {shown:.300}");
    }
}

#[test]
fn yaml_that_parsers_disagree_on_is_refused_at_its_line() {
    for (text, line, words) in [
        (
            "a: &a hot!,x\nb: &a 2\nc: *a\nd: &d 999\n",
            2,
            "`&a` is defined twice",
        ),
        ("a: 1\nb: {<<: {max: 9}, <<: {max: 1}}\n", 2, "given twice"),
        ("a: 1\nb: 2\n---\nc: 3\n", 3, "second YAML document"),
        ("# a\n%TAG ! tag:a\n---\na: 1\n", 2, "`%TAG`"),
        ("a: 1\nb: !include c.yaml\n", 2, "remove the tag"),
        ("a: &a [!!str, b]\nc:\n\td: 1", 3, "not tabs"),
        ("a: &a 1\nb: \u{7}", 2, "invisible"),
        ("a: 1\nb: 2\nc: x\u{c}", 3, "invisible"),
    ] {
        let findings = refusal(&[("descriptor.yaml", text)]);
        let shown = findings.to_string();
        assert!(shown.contains(words), "{words}: {shown}");
        assert_eq!(findings[0].line, Some(line), "{shown}");
    }
}

#[test]
fn no_small_edit_causes_a_panic() {
    let inserts = [
        "", "é", ",", ": ", "\n", "{", "]", "'", "- ", "~", "*a", "&a ", "<<: ", "? ", "!t ",
    ];
    let mut refused = 0;
    for (step, (at, c)) in DESCRIPTOR.char_indices().enumerate() {
        for insert in [
            inserts[step % inserts.len()],
            inserts[step / 3 % inserts.len()],
        ] {
            let text = [&DESCRIPTOR[..at], insert, &DESCRIPTOR[at + c.len_utf8()..]].concat();
            if let Err(findings) =
                Package::embedded(&[("DEVICE.md", CARD), ("descriptor.yaml", &text)])
            {
                assert!(
                    findings.iter().all(|finding| finding.line.is_some()),
                    "{findings}"
                );
                refused += 1;
            }
        }
    }
    assert!(refused > DESCRIPTOR.len() / 2);
}

#[test]
fn what_only_looks_like_a_rule_loads_with_a_warning() {
    let setting = |keys| format!("settings: [{{name: a, type: number, {keys}}}]");
    let result = "{type: object, required: [a, b], properties: {a: text}}";
    for (file, text, words) in [
        ("descriptor.yaml", setting("range: [0, 5]"), "`limits`"),
        ("descriptor.yaml", setting("confirm: true"), "`approval`"),
        ("descriptor.yaml", setting("limits: {max: }"), "no bound"),
        (
            "descriptor.yaml",
            format!("actions: [{{name: a, returns: {result}}}]"),
            "declare",
        ),
        ("descriptor.yaml", "\n".into(), "is empty"),
        ("config.json", String::new(), "is empty"),
    ] {
        let package = Package::open(folder(&[(file, &text)])).unwrap();
        let shown = package.warnings().to_string();
        assert!(shown.contains(words), "{text}: {shown}");
    }
}
