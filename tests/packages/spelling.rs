//! Files as people save them give the same result as the clean ones.

use mhp::package::Severity;
use serde_json::json;

use crate::{CARD, DESCRIPTOR, edited, report};

#[track_caller]
fn assert_reads_as_clean(card: &str, descriptor: &str) {
    let saved = report(&[("DEVICE.md", card), ("descriptor.yaml", descriptor)]);
    assert!(saved.findings.is_empty(), "{}", saved.findings);
    assert_eq!(
        saved.descriptor,
        report(&[]).descriptor,
        "{card}{descriptor}"
    );
}

#[test]
fn marks_line_ends_and_blank_space_change_nothing() {
    let savers: [fn(&str) -> String; 7] = [
        |text| text.replace("  ", "\u{a0}\u{a0}").replace(": ", ":\u{a0}"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', "  \n"),
        |text| format!("\n \n{text}\n\n"),
        |text| text.trim_end().to_owned(),
    ];
    for save in savers {
        assert_reads_as_clean(&save(CARD), &save(DESCRIPTOR));
    }
}

#[test]
fn both_yaml_versions_and_any_letter_case_are_read() {
    for (from, to) in [
        ("approval: confirm", "approval: Confirm"),
        ("duration: long", "duration: LONG"),
        ("type: boolean", "type: Boolean"),
        ("estop: true", "estop: yes"),
        ("estop: true", "estop: On"),
        ("estop: true", "estop: y"),
        ("during_job: true", "during_job: tRUE"),
        ("automated_load: false", "automated_load: no"),
        ("[\"off\", \"on\"]", "[off, on]"),
        ("unit: \"1\"", "unit: 1"),
        ("max: 100", "max: 1e2"),
        ("max: 100", "max: +100."),
        ("max: 100", "max: 0x64"),
        ("[1, 1000]", "[01, 1_000]"),
        ("[1, 1000]", "[1, 1.0e+3]"),
        ("resolution: 0.5", "resolution: .5"),
        ("watchdog_s: 10", "watchdog_s: 10.0"),
        ("max: 100}", "<<: {min: 0, max: 100}}"),
        (
            "  estop: true",
            "  <<: [{estop: true}, {estop: false, watchdog_s: 1}]",
        ),
        ("physical:", "---\nphysical:"),
    ] {
        assert_reads_as_clean(CARD, &edited(DESCRIPTOR, from, to));
    }
    assert_reads_as_clean(&CARD.replace('"', ""), DESCRIPTOR);
}

#[test]
fn an_alias_carries_its_limits() {
    let descriptor = "\
base: &base {type: number, limits: {min: 0, max: 5}}
settings: [{<<: *base, name: a}, {<<: *base, name: b, limits: {max: 1}}]
";
    let settings = &report(&[("descriptor.yaml", descriptor)]).descriptor["settings"];
    assert_eq!(settings[0]["limits"], json!({"min": 0, "max": 5}));
    assert_eq!(settings[1]["limits"], json!({"max": 1}));
}

#[test]
fn a_note_that_a_comma_cuts_loads_with_one_warning() {
    let cut = edited(
        DESCRIPTOR,
        "Holds so far",
        "idle, busy, type, busy, limit, 2 or fault",
    );
    let report = report(&[("descriptor.yaml", &cut)]);
    let [finding] = &report.findings[..] else {
        panic!("{}", report.findings)
    };
    assert_eq!(
        (finding.severity, finding.line),
        (Severity::Warning, Some(6))
    );
    assert!(finding.fix.as_ref().unwrap().contains("quote"));
    assert_eq!(report.descriptor["signals"][2]["type"], "integer");
}

#[test]
fn a_word_that_is_tagged_as_text_stays_text() {
    let words = "words: [!!str  no, !!str &a off, &b !!str on, [!!str yes], no]";
    let report = report(&[("descriptor.yaml", &format!("{words}\n{DESCRIPTOR}"))]);
    assert_eq!(
        report.descriptor["words"],
        json!(["no", "off", "on", ["yes"], false])
    );
}

#[test]
fn the_marks_of_yaml_are_plain_characters_in_prose() {
    let prose = r#"# &a *b !c, [[ %TAG
prose:
  - R&D uses 2 * 3, at 50% of [0, 10)!, really
  - ["*IDN?", '&a', '&a', hot!, "!t,"]
  - |
    %TAG &a *a !b, [ {
"#;
    let report = report(&[("descriptor.yaml", &format!("{prose}{DESCRIPTOR}"))]);
    let expected = json!([
        "R&D uses 2 * 3, at 50% of [0, 10)!, really",
        ["*IDN?", "&a", "&a", "hot!", "!t,"],
        "%TAG &a *a !b, [ {\n",
    ]);
    assert_eq!(report.descriptor["prose"], expected, "{}", report.findings);
}

#[test]
fn unknown_keys_are_kept() {
    let descriptor = edited(
        DESCRIPTOR,
        "duration: long",
        "duration: long\n    duration_s: 60",
    ) + "locations: {y: [1, 2]}\n";
    let report = report(&[
        ("descriptor.yaml", &descriptor),
        ("DEVICE.md", &edited(CARD, "tags", "driver: a.py\ntags")),
    ]);
    assert!(report.findings.is_empty(), "{}", report.findings);
    assert_eq!(report.descriptor["actions"][0]["duration_s"], 60);
    assert_eq!(report.descriptor["locations"], json!({"y": [1, 2]}));
    assert_eq!(report.descriptor["device"]["driver"], "a.py");
}

#[test]
fn text_stays_text_whatever_it_looks_like() {
    let ranges = "[0,1) ".repeat(2000);
    let descriptor = format!("{DESCRIPTOR}extra: [!!str on, !!str 1_000, '{ranges}']");
    let report = report(&[("descriptor.yaml", &descriptor)]);
    assert_eq!(report.descriptor["extra"], json!(["on", "1_000", ranges]));
}
