//! Checks a package without its driver: what loading checks, then its card, examples and methods.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::bind::settle;
use super::entries::limits_of;
use super::files::Files;
use super::reader::{Against, Reader};
use super::{Bound, Finding, Findings, Package, Section, Severity, overlay};
use crate::codec::yaml::Node;
use crate::driver::ActionSpec;
use crate::methods::check_folder;
use crate::shape::{Kind, Violation};

const MAX_DESCRIPTION_CHARS: usize = 1024;

/// What [`check`] found. It serializes as `mhp check --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether there are no errors.
    pub ok: bool,
    /// The full tier of the description, as far as it could be read. Null without a folder.
    pub descriptor: Value,
    /// Every error and warning.
    pub findings: Findings,
}

/// Checks the package in a folder, and reports everything in one pass.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("DEVICE.md"), "An oven, without frontmatter.")?;
/// let report = mhp::package::check(&folder);
/// assert!(!report.ok);
/// println!("{}", report.findings);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(dir: impl AsRef<Path>) -> Report {
    report(dir.as_ref(), None)
}

/// Checks a package and an operator's overlay for it. The descriptor shows the effective rules.
///
/// [`check`] has an example.
pub fn check_with_overlay(dir: impl AsRef<Path>, overlay: impl AsRef<Path>) -> Report {
    report(dir.as_ref(), Some(overlay.as_ref()))
}

fn report(dir: &Path, overlay: Option<&Path>) -> Report {
    let (descriptor, findings) = match Files::folder(dir) {
        Ok(files) => check_files(files, overlay),
        Err(findings) => (Value::Null, findings),
    };
    Report {
        ok: !findings.has_errors(),
        descriptor,
        findings,
    }
}

fn check_files(files: Files, overlay: Option<&Path>) -> (Value, Findings) {
    let (package, mut descriptor) = Package::load(files, Against::Itself);
    let mut findings = package.warnings().clone();
    settle(&mut descriptor, &mut findings);
    let mut bound = Bound {
        tiers: Default::default(),
        descriptor,
        warnings: Findings::default(),
        package: Some(package.clone()),
        has_driver: false,
    };
    Reader::new(&package.0.card.source, Against::Itself, &mut findings).lint_card();
    Reader::new(&package.0.descriptor, Against::Itself, &mut findings).lint_capabilities(&bound);
    if let Some(cut) = package.0.files.list().warning() {
        findings.push(cut.in_file(package.0.files.label("")));
    }
    // Without the descriptor and the id, every overlay rule and method would seem to name nothing.
    let is_unread = package.0.descriptor.root.is_null() && package.warnings().has_errors();
    if is_unread || bound.descriptor.id.is_empty() {
        return (bound.full(), findings);
    }
    // Examples are the package's own, so a site's limits do not count against them.
    if let Some(path) = overlay {
        overlay::apply(path, Against::Itself, &mut bound.descriptor, &mut findings);
        settle(&mut bound.descriptor, &mut findings);
    }
    check_methods(&package.0.files, &bound.descriptor.actions, &mut findings);
    (bound.full(), findings)
}

/// A malformed store is an error. A method that today's limits refuse is only a warning, since
/// limits tighten over time and each run is checked anyway.
fn check_methods(files: &Files, actions: &[ActionSpec], findings: &mut Findings) {
    let driven = actions.iter().filter(|action| action.methods);
    let names: Vec<String> = driven.map(|action| action.name.clone()).collect();
    let root = PathBuf::from(files.label("methods"));
    let errors = check_folder(&root, &names, |_, _| Ok(()));
    let gate = |name: &str, params: &Value| {
        let action = actions.iter().find(|action| action.name == name);
        Ok(action.map_or(Ok(()), |action| gate(action, params.clone()))?)
    };
    for problem in check_folder(&root, &names, gate) {
        let is_error = errors.contains(&problem);
        let severity = if is_error {
            Severity::Error
        } else {
            Severity::Warning
        };
        let finding = Finding {
            line: problem.line,
            ..Finding::new(severity, problem.message)
        };
        findings.push(finding.in_file(problem.path.display().to_string()));
    }
}

/// The action's value gate, as it will be once an operator has set the limits that wait for one.
fn gate(action: &ActionSpec, mut params: Value) -> Result<(), Violation> {
    match action.params.resolve(&action.name, &mut params) {
        Err(violation) if !violation.awaits_operator() => Err(violation),
        _ => Ok(()),
    }
}

impl Reader<'_> {
    fn lint_card(&mut self) {
        let card = &self.source.root;
        if card.entries().is_empty() {
            return;
        }
        let description = card.get("description");
        match description.and_then(Node::text).unwrap_or_default().trim().chars().count() {
            0 => self.error(card, "the card has no `description`", "say what the device is and when to pick it"),
            length if length > MAX_DESCRIPTION_CHARS => self.error(
                description.unwrap_or(card),
                format!("the description has {length} characters, and the limit is {MAX_DESCRIPTION_CHARS}"),
                "move the detail to the instructions below the frontmatter",
            ),
            _ => {}
        }
        if card
            .get("tags")
            .is_none_or(|tags| tags.items().is_empty() && tags.text().is_none())
        {
            self.error(
                card,
                "the card has no `tags`",
                "add some, as in `tags: [pcr, heating]`; directories filter on them",
            );
        }
    }

    fn lint_capabilities(&mut self, bound: &Bound) {
        for setting in &bound.descriptor.settings {
            let is_number = matches!(
                setting.shape.kind,
                Kind::Number { .. } | Kind::Integer { .. }
            );
            if let Some(entry) = bound.written_entry(Section::Settings, &setting.name)
                && is_number
                && entry
                    .get("limits")
                    .is_none_or(|limits| limits.to_json() == json!({}))
                && limits_of(&setting.shape).is_none()
            {
                self.warn(
                    entry,
                    "this numeric setting has no limits",
                    "add `limits: {min: A, max: B}`",
                );
            }
        }
        for action in &bound.descriptor.actions {
            let entry = bound.written_entry(Section::Actions, &action.name);
            let examples = entry
                .and_then(|entry| entry.get("examples"))
                .map(Node::items);
            self.lint_examples(examples.unwrap_or_default(), action);
        }
    }

    fn lint_examples(&mut self, examples: &[Node], action: &ActionSpec) {
        for example in examples.iter().filter(|example| example.text().is_none()) {
            if let Err(violation) = gate(action, example.to_json()) {
                let cause = format!("the action would refuse this example: {violation}");
                self.error(
                    example,
                    cause,
                    "correct the example, or the action's parameters",
                );
            }
        }
    }
}
