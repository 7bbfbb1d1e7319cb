//! The operator's overlay: one site file that tightens any number of devices.

use std::path::Path;

use super::limits::OVERLAY_KEYS;
use super::reader::{Against, Reader};
use super::shapes::field_names;
use super::source::Source;
use super::{Finding, Findings, files, keys};
use crate::codec::did_you_mean;
use crate::codec::yaml::Node;
use crate::driver::{Descriptor, Guard, SignalSpec};
use crate::shape::{Layer, Shape};

pub(super) fn apply(
    path: &Path,
    against: Against,
    device: &mut Descriptor,
    findings: &mut Findings,
) {
    let label = path.display().to_string();
    let Some(text) = files::read_text(path, &label, findings) else {
        return;
    };
    let known = findings.len();
    let source = Source::yaml(label, text, findings);
    if source.root.is_null() && findings.len() > known {
        return;
    }
    let mut reader = Reader::new(&source, against, findings);
    reader.layer = Layer::Overlay;
    reader.overlay(&source.root, device);
}

impl Reader<'_> {
    fn overlay(&mut self, root: &Node, device: &mut Descriptor) {
        self.closed_keys(root, &["devices", "notes"]);
        let devices = self.map_at(root, "devices").unwrap_or(root);
        // Otherwise a misspelt id would switch all of the operator's limits off.
        let Some(rules) = root
            .get("devices")
            .and_then(|devices| devices.entry(&device.id))
        else {
            let id = &device.id;
            let cause = format!("the overlay does not name the device `{id}`");
            let fix = format!("list it under `devices`; `{id}: {{}}` leaves its rules as they are");
            return self.report(devices, Finding::error(cause, fix));
        };
        for (name, node) in self.map(rules).map(Node::entries).unwrap_or_default() {
            self.capability(name, node, device);
        }
    }

    fn capability(&mut self, key: &str, node: &Node, device: &mut Descriptor) {
        let Descriptor {
            signals,
            settings,
            actions,
            ..
        } = device;
        let names =
            |section: &str, name: &str| key == name || key.strip_prefix(section) == Some(name);
        let setting = settings.iter_mut().find(|it| names("settings.", &it.name));
        let action = actions.iter_mut().find(|it| names("actions.", &it.name));
        match (setting, action) {
            (Some(it), None) => self.rules(node, &mut it.shape, &mut it.guard, signals, true),
            (None, Some(it)) => self.rules(node, &mut it.params, &mut it.guard, signals, false),
            (Some(_), Some(_)) => self.error(
                node,
                format!("a setting and an action are both named `{key}`"),
                format!("write `settings.{key}` or `actions.{key}`"),
            ),
            (None, None) => {
                let known = (settings.iter().map(|it| it.name.as_str()))
                    .chain(actions.iter().map(|it| it.name.as_str()));
                let cause = format!("the device has no setting or action `{key}`");
                self.error(node, cause, did_you_mean(key, known));
            }
        }
    }

    fn rules(
        &mut self,
        map: &Node,
        shape: &mut Shape,
        guard: &mut Guard,
        signals: &[SignalSpec],
        is_setting: bool,
    ) {
        if map.entries().is_empty() {
            self.expected::<()>(map, "a map of rules", "give a field's path and its limits");
        }
        for (path, node) in map.entries() {
            let is_field = field_names(shape.element()).any(|name| name == path);
            match path.as_str() {
                _ if is_field => self.field_limits(path, node, shape),
                key if keys::GUARD.contains(&key) => self.guard_key(map, key, guard, signals),
                "value" if is_setting => self.limits(node, shape),
                key if is_setting && OVERLAY_KEYS.contains(&key) => {
                    self.error(
                        node,
                        format!("`{key}` has no effect here"),
                        "put it under `value`",
                    );
                }
                _ => self.field_limits(path, node, shape),
            }
        }
    }
}
