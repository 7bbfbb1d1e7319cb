//! What checking adds to loading.

use mhp::package::{Package, Severity, check, check_with_overlay};

use crate::{CARD, DESCRIPTOR, edited, folder, report};

#[test]
fn checking_refuses_what_a_driver_could_still_run() {
    let long = "x".repeat(1025);
    for (file, text, words) in [
        (
            "DEVICE.md",
            edited(CARD, "A block", &long),
            "the limit is 1024",
        ),
        (
            "DEVICE.md",
            edited(CARD, "description:", "summary:"),
            "no `description`",
        ),
        (
            "DEVICE.md",
            edited(CARD, "[heating, \"96\"]", "[]"),
            "no `tags`",
        ),
        (
            "descriptor.yaml",
            edited(DESCRIPTOR, "seconds: 60", "seconds: 6000"),
            "refuse this example",
        ),
        (
            "descriptor.yaml",
            edited(DESCRIPTOR, "seconds: 60", "label: a"),
            "refuse this example",
        ),
        (
            "descriptor.yaml",
            edited(DESCRIPTOR, "[lid_closed]", "[lid_closd]"),
            "did you mean `lid_closed`?",
        ),
        ("methods/README.md", String::new(), "methods: true"),
    ] {
        let folder = folder(&[(file, &text)]);
        let report = check(&folder);
        assert!(
            !report.ok && report.findings.to_string().contains(words),
            "{words}: {}",
            report.findings
        );
        assert!(Package::open(&folder).is_ok());
    }
}

#[test]
fn methods_need_no_folder_but_must_be_well_formed() {
    let driven = edited(DESCRIPTOR, "duration: long", "methods: true");
    assert!(report(&[("descriptor.yaml", &driven)]).ok);
    let report = report(&[
        ("descriptor.yaml", &driven),
        ("methods/_shared/soak.yaml", "name: soak\n"),
    ]);
    assert!(!report.ok);
    assert!(
        report.findings[0]
            .file
            .as_ref()
            .unwrap()
            .ends_with("soak.yaml")
    );
}

#[test]
fn a_mentioned_file_that_is_missing_is_a_warning() {
    let card = format!("{CARD}See `references/here.md` and `scripts/gone.py`.\n");
    let package =
        Package::open(folder(&[("DEVICE.md", &card), ("references/here.md", "")])).unwrap();
    let [warning] = &package.warnings()[..] else {
        panic!("{}", package.warnings())
    };
    assert_eq!(
        (warning.severity, warning.line),
        (Severity::Warning, Some(13))
    );
    assert!(warning.cause.contains("scripts/gone.py"));
}

#[test]
fn an_overlay_is_checked_against_the_package() {
    let with_max = |max| {
        let overlay = format!("devices: {{heater-01: {{hold: {{seconds: {{max: {max}}}}}}}}}");
        let folder = folder(&[("site.yaml", &overlay)]);
        check_with_overlay(&folder, folder.path().join("site.yaml"))
    };
    let tighter = with_max(30);
    assert!(tighter.ok, "{}", tighter.findings);
    assert_eq!(tighter.descriptor["actions"][0]["limits"]["seconds"][1], 30);
    assert!(!with_max(3000).ok);
}

#[test]
fn every_package_that_we_ship_passes_alone() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let within = |folder| {
        root.join(folder)
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path())
    };
    let examples = within("examples").map(|example| example.join("package"));
    let packages: Vec<_> = (examples.filter(|it| it.is_dir()))
        .chain(within("mhp-fixtures/packages"))
        .collect();
    assert!(packages.len() >= 9, "{packages:?}");
    for package in packages {
        let report = mhp::package::check(&package);
        assert!(report.ok, "{}", report.findings);
    }
}

#[test]
fn files_too_deep_to_be_listed_are_warned_of() {
    let findings = |depth| report(&[(&("a/".repeat(depth) + "b.txt"), "")]).findings;
    assert!(findings(32).is_empty());
    assert!(
        findings(33)
            .to_string()
            .contains("not every file is listed")
    );
}
