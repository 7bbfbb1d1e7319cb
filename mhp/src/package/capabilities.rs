//! Lays a descriptor's signals, settings and actions over a driver's.

use std::collections::BTreeSet;

use super::keys;
use super::reader::Reader;
use super::shapes::{Flow, declare_fields};
use crate::codec::did_you_mean;
use crate::codec::yaml::{Data, Node};
use crate::driver::{ActionSpec, Descriptor, SettingSpec, SignalSpec, Source};
use crate::shape::{Json, Kind, Schema, Shape};

const SOURCES: [(&str, Source); 3] = [
    ("instrument", Source::Instrument),
    ("runtime", Source::Runtime),
    ("record", Source::Record),
];

impl Reader<'_> {
    /// Applies the whole file.
    pub fn descriptor(&mut self, device: &mut Descriptor) {
        let source = self.source;
        let Some(root) = self.map(&source.root) else {
            return;
        };
        self.open_keys(root, &[keys::TOP]);
        if let Some(identity) = self.map_at(root, "device") {
            self.identity(identity, device);
        }
        for (entry, name) in self.section(root, "signals") {
            self.signal(entry, name, &mut device.signals);
        }
        for (entry, name) in self.section(root, "settings") {
            if self.declares() {
                device.settings.push(SettingSpec::new(&name, Json::shape()));
            }
            if let Some(setting) =
                self.bound(entry, "setting", &name, &mut device.settings, |it| &it.name)
            {
                self.shape(
                    entry,
                    &mut setting.shape,
                    Flow::Input,
                    &[keys::SETTING, keys::GUARD],
                );
                self.guard(entry, &mut setting.guard, &device.signals);
                self.ability(entry, "during_job", &mut setting.guard.during_job);
            }
        }
        for (entry, name) in self.section(root, "actions") {
            if self.declares() {
                device
                    .actions
                    .push(ActionSpec::new(&name, loosest_params(entry), Json::shape()));
            }
            if let Some(action) =
                self.bound(entry, "action", &name, &mut device.actions, |it| &it.name)
            {
                self.action(entry, action);
                self.guard(entry, &mut action.guard, &device.signals);
            }
        }
        if let Some(safety) = self.map_at(root, "safety") {
            self.safety(safety, &mut device.safety);
        }
        if !self.declares() {
            self.commands(root, device);
        }
    }

    /// The entries of a section that have a name of their own.
    fn section<'n>(&mut self, root: &'n Node, section: &str) -> Vec<(&'n Node, String)> {
        let mut seen = BTreeSet::new();
        let mut entries = Vec::new();
        for entry in self.list(root, section) {
            match entry
                .get("name")
                .and_then(Node::text)
                .filter(|name| !name.is_empty())
            {
                Some(name) if seen.insert(name.clone()) => entries.push((entry, name)),
                Some(name) => {
                    let cause = format!("two {section} are named `{name}` (duplicate name)");
                    self.error(entry, cause, "rename or remove one");
                }
                None => self.error(
                    entry,
                    "this entry has no `name`",
                    "start it with `- name: NAME`",
                ),
            }
        }
        entries
    }

    /// The driver's capability that `node` names.
    pub fn bound<'s, T>(
        &mut self,
        node: &Node,
        kind: &str,
        name: &str,
        specs: &'s mut [T],
        name_of: fn(&T) -> &String,
    ) -> Option<&'s mut T> {
        let index = specs.iter().rposition(|spec| name_of(spec) == name);
        if index.is_none() {
            let hint = did_you_mean(name, specs.iter().map(|spec| name_of(spec).as_str()));
            let cause = format!("the driver has no {kind} `{name}`");
            self.error(
                node,
                cause,
                format!("remove it, or name one that it has ({hint})"),
            );
        }
        specs.get_mut(index?)
    }

    fn signal(&mut self, entry: &Node, name: String, signals: &mut Vec<SignalSpec>) {
        let source = self
            .choice(entry, "source", &SOURCES)
            .map(|(_, source)| source);
        let source = source.unwrap_or_default();
        if signals.iter().all(|signal| signal.name != name) {
            let known = built_in_shape(source, &name);
            let shape = if self.declares() {
                Some(Json::shape())
            } else {
                known.clone()
            };
            if source == Source::Runtime && known.is_none() {
                let cause = "the runtime answers only `state`, `busy` and `connected`";
                self.warn(entry, cause, "the driver must answer this signal itself");
            }
            signals.extend(shape.map(|shape| SignalSpec {
                source,
                ..SignalSpec::new(&name, shape)
            }));
        }
        if let Some(signal) = self.bound(entry, "signal", &name, signals, |it| &it.name) {
            self.shape(entry, &mut signal.shape, Flow::Output, &[keys::SIGNAL]);
        }
    }

    fn action(&mut self, entry: &Node, action: &mut ActionSpec) {
        self.open_keys(entry, &[keys::ACTION, keys::GUARD]);
        action.notes = self.text_at(entry, "notes").or(action.notes.take());
        if let Some((_, long)) = self.choice(entry, "duration", &[("short", false), ("long", true)])
        {
            action.long = long;
        }
        if let Some((_, methods)) = self.flag(entry, "methods") {
            action.methods = methods;
        }
        self.ability(entry, "concurrent", &mut action.guard.during_job);
        self.ability(entry, "pausable", &mut action.pausable);
        self.ability(entry, "cancellable", &mut action.cancellable);
        self.params(entry, &mut action.params);
        if let Some(returns) = entry.get("returns") {
            self.shape_or_prose(returns, &mut action.returns, Flow::Output);
        }
        for example in self.list(entry, "examples") {
            self.map(example);
        }
    }

    fn params(&mut self, entry: &Node, params: &mut Shape) {
        // A parameter may be limited twice. Against this copy, each is held to the driver's bounds.
        let mut drivers =
            (!self.declares() && !matches!(params.kind, Kind::Json { .. })).then(|| params.clone());
        if let Some(map) = self.map_at(entry, "params") {
            self.fields(map, params, Flow::Input);
        }
        self.required(entry, params, Flow::Input);
        for (path, limits) in self
            .map_at(entry, "limits")
            .map(Node::entries)
            .unwrap_or_default()
        {
            for shape in drivers.iter_mut().chain([&mut *params]) {
                self.field_limits(path, limits, shape);
            }
        }
    }

    /// A package may switch off what a driver can do, but cannot switch it on.
    fn ability(&mut self, entry: &Node, key: &str, able: &mut bool) {
        match self.flag(entry, key) {
            Some((node, true)) if !*able && !self.declares() => self.error(
                node,
                format!("the driver does not declare `{key}` for this"),
                "remove it here, or declare it in the driver",
            ),
            Some((_, flag)) => *able = flag,
            None => {}
        }
    }
}

/// The parameters that an action's entry names, before its rules are applied to them.
fn loosest_params(entry: &Node) -> Shape {
    let keys = |map: Option<&Node>| -> Vec<String> {
        let entries = map.map(Node::entries).unwrap_or_default();
        entries.iter().map(|(key, _)| key.clone()).collect()
    };
    let items = |key| entry.get(key).map(Node::items).unwrap_or_default();
    let mut names = keys(entry.get("params"));
    if names.is_empty() {
        let limits = entry.get("limits").map(Node::entries).unwrap_or_default();
        // Bare numbers, as in `limits: {min: 1}`, name no parameter.
        let limited = limits
            .iter()
            .filter(|(_, node)| !matches!(node.data, Data::Number(_)));
        let limited = limited.filter_map(|(path, _)| path.split(['.', '[']).next());
        let mentioned: BTreeSet<String> = (limited.map(str::to_owned))
            .chain(items("required").iter().filter_map(Node::text))
            .chain(
                items("examples")
                    .iter()
                    .flat_map(|example| keys(Some(example))),
            )
            .collect();
        names.extend(mentioned);
    }
    let mut params = <()>::shape();
    if !names.is_empty() {
        declare_fields(&mut params, names.into_iter());
    }
    params
}

/// The shape of a signal that is answered without the driver.
fn built_in_shape(source: Source, name: &str) -> Option<Shape> {
    Some(match (source, name) {
        (Source::Runtime, "state") => String::shape(),
        (Source::Runtime, "busy" | "connected") => bool::shape(),
        (Source::Record, "calibration_status" | "qualification_status") => String::shape(),
        (Source::Record, "calibration_due" | "calibration_last") => Option::<String>::shape(),
        (Source::Record, "usage_count") => u64::shape(),
        (Source::Record, "out_of_spec") => Option::<bool>::shape(),
        (Source::Record, _) => Option::<Json>::shape(),
        _ => return None,
    })
}
