//! Binds a driver's declaration, its package and the operator's overlay into the effective rules.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value};

use super::files::Listing;
use super::limits::leaves;
use super::reader::{Against, Reader};
use super::safety::interlock_problem;
use super::{Finding, Findings, Package, Severity, overlay};
use crate::codec::json::object;
use crate::codec::yaml::Node;
use crate::driver::{Approval, Descriptor, Guard, Risk};
use crate::record::{Error, ErrorKind};
use crate::shape::{Kind, Shape};

/// A device's effective rules, and the package that describes it.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    /// The driver's capabilities keep their indices. Runtime and record signals follow its signals.
    pub descriptor: Descriptor,
    pub warnings: Findings,
    pub(super) package: Option<Package>,
    /// False when the package stands alone, so that what it leaves out is unknown.
    pub(super) has_driver: bool,
    pub(super) tiers: super::describe::Tiers,
}

pub(crate) fn bind(
    mut descriptor: Descriptor,
    package: Option<Package>,
    overlay: Option<&Path>,
) -> Result<Bound, Findings> {
    let mut findings = package
        .as_ref()
        .map(Package::warnings)
        .cloned()
        .unwrap_or_default();
    check_declaration(&descriptor, &mut findings);
    let drivers_interlocks = interlocks(&descriptor);
    if descriptor.id.is_empty() {
        descriptor.id.clone_from(&descriptor.class);
    }
    if let Some(Package(contents)) = &package {
        Reader::new(&contents.descriptor, Against::Driver, &mut findings)
            .descriptor(&mut descriptor);
        Reader::new(&contents.card.source, Against::Driver, &mut findings).card(&mut descriptor);
    }
    // Only now, since they may name a runtime signal that the package adds.
    for (key, name) in drivers_interlocks {
        if let Some(finding) = interlock_problem(&name, &descriptor.signals) {
            findings.push(finding.at_key(key));
        }
    }
    if let Some(path) = overlay {
        overlay::apply(path, Against::Driver, &mut descriptor, &mut findings);
    }
    settle(&mut descriptor, &mut findings);
    Ok(Bound {
        tiers: Default::default(),
        descriptor,
        warnings: findings.into_result()?,
        package,
        has_driver: true,
    })
}

fn check_declaration(device: &Descriptor, findings: &mut Findings) {
    let signals = device
        .signals
        .iter()
        .map(|it| ("signals", &it.name, vec![&it.shape]));
    let settings = device
        .settings
        .iter()
        .map(|it| ("settings", &it.name, vec![&it.shape]));
    let actions = device
        .actions
        .iter()
        .map(|it| ("actions", &it.name, vec![&it.params, &it.returns]));
    let mut seen = BTreeSet::new();
    for (section, name, shapes) in signals.chain(settings).chain(actions) {
        let mut problems: Vec<String> = shapes.iter().flat_map(|shape| shape.problems()).collect();
        if !seen.insert((section, name)) {
            problems.push(format!("two {section} have this name; rename one"));
        }
        if section == "actions" && shapes[0].type_name() != "object" {
            problems.push("parameters need names; put the value in a struct".to_owned());
        }
        for problem in problems {
            let finding = Finding::new(Severity::Error, format!("in the driver, {problem}"));
            findings.push(finding.at_key(format!("{section}.{name}")));
        }
    }
    if device
        .safety
        .watchdog
        .is_some_and(|watchdog| watchdog.is_zero())
    {
        let finding = Finding::error("the driver's watchdog is zero", "lengthen or remove it");
        findings.push(finding.at_key("safety.watchdog_s"));
    }
}

/// Each interlock, after the key of its capability.
fn interlocks(device: &Descriptor) -> Vec<(String, String)> {
    let each = device.effects().flat_map(|(section, name, _, guard)| {
        guard
            .interlocks
            .iter()
            .map(move |interlock| (format!("{section}.{name}"), interlock.clone()))
    });
    each.collect()
}

/// Draws what follows from the rules of all layers together.
pub(super) fn settle(device: &mut Descriptor, findings: &mut Findings) {
    let settings = device
        .settings
        .iter_mut()
        .map(|it| ("settings", &it.name, &mut it.shape, &mut it.guard));
    let actions = device
        .actions
        .iter_mut()
        .map(|it| ("actions", &it.name, &mut it.params, &mut it.guard));
    for (section, name, shape, guard) in settings.chain(actions) {
        guard.risk = guard.risk.max(device.risk);
        if guard.risk == Risk::R3 {
            guard.approval = guard.approval.max(Approval::Confirm);
        }
        drop_refused_defaults(shape, &format!("{section}.{name}"), findings);
    }
}

/// A default that tighter limits refuse must not reach the driver, so callers give the value.
fn drop_refused_defaults(shape: &mut Shape, key: &str, findings: &mut Findings) -> bool {
    for leaf in leaves(shape) {
        if let Kind::Object(fields) = &mut leaf.kind {
            for field in fields {
                let key = format!("{key}.{}", field.name);
                field.required |= drop_refused_defaults(&mut field.shape, &key, findings);
            }
        }
    }
    let refused = shape.default.is_some() && !shape.problems().is_empty();
    if let Some(default) = shape.default.take_if(|_| refused) {
        let cause =
            format!("the limits refuse the default {default}, so callers must give a value");
        findings.push(Finding::warning(cause, "set a `default` within the limits").at_key(key));
    }
    refused
}

impl Descriptor {
    /// Each setting and action: its section, name, input and guard.
    pub(super) fn effects(&self) -> impl Iterator<Item = (&'static str, &str, &Shape, &Guard)> {
        let settings = self
            .settings
            .iter()
            .map(|it| ("settings", &*it.name, &it.shape, &it.guard));
        settings.chain(
            self.actions
                .iter()
                .map(|it| ("actions", &*it.name, &it.params, &it.guard)),
        )
    }
}

impl Bound {
    pub fn has_package(&self) -> bool {
        self.package.is_some()
    }

    pub fn dir(&self) -> Option<&Path> {
        self.package.as_ref()?.dir()
    }

    /// The package's files as they are now.
    pub fn resources(&self) -> Listing {
        self.package
            .as_ref()
            .map(|package| package.0.files.list())
            .unwrap_or_default()
    }

    /// The reply to `resources/read`.
    pub fn read_resource(&self, path: &str) -> Result<Value, Error> {
        let none = || {
            Error::new(
                ErrorKind::UnknownName,
                "this device has no package, so it has no resources",
            )
        };
        self.package
            .as_ref()
            .ok_or_else(none)?
            .0
            .files
            .resource(path)
    }

    /// The descriptor's first block of these names, under `config.json`'s settings.
    ///
    /// Both may hold keys that are not the link's.
    pub fn link_config(&self, blocks: &[&str]) -> Map<String, Value> {
        let block = blocks.iter().find_map(|name| self.written(name));
        let entries = block.map(Node::entries).unwrap_or_default().iter();
        let described = entries.map(|(key, node)| (key.clone(), node.to_json()));
        let configured = (self.package.iter()).flat_map(|package| package.0.config.link(blocks));
        object(described.chain(configured))
    }

    /// The value of a `source: record` signal.
    pub fn record(&self, signal: &str, finished_jobs: u64) -> Value {
        let none = super::Config::default();
        let config = self
            .package
            .as_ref()
            .map_or(&none, |package| &package.0.config);
        config.record(signal, finished_jobs)
    }

    /// Whether the package holds a review record.
    pub fn is_reviewed(&self) -> bool {
        self.identities()
            .any(|identity| identity.get("reviewed_by").is_some())
    }

    /// A top-level value of the package's descriptor.
    pub(super) fn written(&self, key: &str) -> Option<&Node> {
        self.package.as_ref()?.0.descriptor.root.get(key)
    }

    /// The descriptor's `device` block, then the frontmatter, which wins.
    pub(super) fn identities(&self) -> impl Iterator<Item = &Node> {
        let card = self
            .package
            .as_ref()
            .map(|package| &package.0.card.source.root);
        self.written("device").into_iter().chain(card)
    }
}
