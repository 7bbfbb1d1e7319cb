//! What a device says about itself: the three tiers, and `select`.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Bound;
use super::card::identity_keys;
use super::entries::{Entry, SCHEMA_KEYS};
use crate::codec::did_you_mean;
use crate::codec::json::object;
use crate::codec::yaml::{self, Node};
use crate::driver::Risk;
use crate::record::{Error, ErrorKind};

/// The version of MHP that descriptions are written in.
pub(crate) const PROTOCOL_VERSION: &str = "2026-09-12";

const CARD_KEYS: [&str; 7] = [
    "id",
    "class",
    "make",
    "model",
    "location",
    "tags",
    "description",
];
const HOW_TO_RUN_A_METHOD: &str = "call methods/find {compound, project}, then actions/invoke {name, method: {name, project, overrides?}, project}";
/// The order of keys in a written descriptor.
const LEADING_KEYS: [&str; 17] = [
    "name",
    "type",
    "unit",
    "min",
    "max",
    "duration",
    "approval",
    "estop",
    "interlocks",
    "params",
    "required",
    "limits",
    "device",
    "physical",
    "signals",
    "settings",
    "actions",
];

/// How much of a description to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// Identity, state and the names of the capabilities.
    Card,
    /// The card, the operating instructions and a slim table of the capabilities.
    Summary,
    /// The whole descriptor.
    #[default]
    Full,
}

/// What never changes of each tier, once it has been asked for.
pub(super) type Tiers = [OnceLock<Map<String, Value>>; 3];

/// One tier, as it is now.
#[derive(Serialize)]
pub(crate) struct Described<'a> {
    #[serde(flatten)]
    fixed: &'a Map<String, Value>,
    #[serde(flatten)]
    live: Map<String, Value>,
}

/// A list of capabilities in a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    Signals,
    Settings,
    Actions,
}

impl Section {
    const ALL: [Self; 3] = [Self::Signals, Self::Settings, Self::Actions];

    pub fn key(self) -> &'static str {
        match self {
            Self::Signals => "signals",
            Self::Settings => "settings",
            Self::Actions => "actions",
        }
    }

    fn summary_keys(self) -> &'static [&'static str] {
        match self {
            Self::Signals => &["name", "type", "unit"],
            Self::Settings => &["name", "type", "unit", "limits", "approval", "during_job"],
            Self::Actions => &[
                "name",
                "duration",
                "approval",
                "interlocks",
                "required",
                "limits",
                "methods",
            ],
        }
    }
}

impl Bound {
    /// The reply to `device/describe`. Only the summary uses the overview of the methods.
    pub fn describe(&self, tier: Tier, state: &str, mut methods: Option<Value>) -> Described<'_> {
        let mut live = object([("state", state)]);
        if tier == Tier::Summary {
            if let Some(Value::Object(overview)) = &mut methods {
                overview.entry("how").or_insert(HOW_TO_RUN_A_METHOD.into());
            }
            live.insert("resources".into(), self.resources().paths.into());
            live.insert("methods".into(), methods.into());
        }
        let fixed = self.fixed(tier);
        Described { fixed, live }
    }

    /// The card, with each named section replaced by the complete entries of the names in it.
    pub fn select(&self, select: &Map<String, Value>, state: &str) -> Result<Value, Error> {
        let invalid = |message| Error::new(ErrorKind::InvalidParams, message);
        let mut card = json!(self.describe(Tier::Card, state, None));
        for (key, names) in select {
            let section = Section::ALL
                .into_iter()
                .find(|section| section.key() == key);
            let section = section.ok_or_else(|| {
                let hint = did_you_mean(key, Section::ALL.map(Section::key));
                invalid(format!("`select` has no section `{key:.80}`; {hint}"))
            })?;
            let names = names
                .as_array()
                .filter(|names| names.iter().all(Value::is_string));
            let names =
                names.ok_or_else(|| invalid(format!("`select.{key}` must be a list of names")))?;
            // Each entry is taken once, however often it is named.
            let mut entries: Vec<_> = self.entries(section).iter().collect();
            let take = |name: &Value| {
                Some(entries.remove(entries.iter().position(|entry| entry["name"] == *name)?))
            };
            card[key] = names.iter().filter_map(take).cloned().collect();
        }
        Ok(card)
    }

    /// The list that `signals/list`, `settings/list` or `actions/list` answers with.
    pub fn entries(&self, section: Section) -> &[Value] {
        let entries = self.fixed(Tier::Full).get(section.key());
        entries.and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The effective rules as a `descriptor.yaml` that binds to the same driver.
    pub fn descriptor_yaml(&self) -> String {
        let mut file = self.body();
        for section in Section::ALL {
            let entries = file[section.key()].as_array_mut().into_iter().flatten();
            for entry in entries.filter_map(Value::as_object_mut) {
                entry.retain(|key, _| !SCHEMA_KEYS.contains(&key.as_str()));
            }
        }
        let mut device = self
            .written("device")
            .map(identity_keys)
            .unwrap_or_default();
        device.extend(
            self.device()
                .into_iter()
                .filter(|(key, _)| key == "notes" || key == "risk"),
        );
        if !device.is_empty() {
            file.insert("device".to_owned(), device.into());
        }
        yaml::write(&file, &LEADING_KEYS)
    }

    fn fixed(&self, tier: Tier) -> &Map<String, Value> {
        self.tiers[tier as usize].get_or_init(|| {
            let mut description = match tier {
                Tier::Card => self.card(),
                Tier::Summary => self.summary(),
                Tier::Full => self.full(),
            };
            let mut fixed = description.as_object_mut().map(take).unwrap_or_default();
            // A package's own key of this name gives way to the device's.
            fixed.remove("state");
            fixed
        })
    }

    fn card(&self) -> Value {
        let mut device = self.device();
        let mut card: Value = CARD_KEYS
            .map(|key| (key, device.remove(key)))
            .into_iter()
            .collect();
        if card["tags"].is_null() {
            card["tags"] = json!([]);
        }
        if card["description"].is_null() {
            let notes = self.descriptor.notes.as_deref().unwrap_or_default();
            card["description"] = notes
                .split_inclusive(". ")
                .next()
                .unwrap_or_default()
                .trim()
                .into();
        }
        for section in Section::ALL {
            card[section.key()] = self.names(section).into();
        }
        card
    }

    fn summary(&self) -> Value {
        let mut summary = self.card();
        for section in Section::ALL {
            let mut entries = self.section(section);
            for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
                entry.retain(|key, _| section.summary_keys().contains(&key.as_str()));
            }
            summary[section.key()] = entries.into();
        }
        let instructions = self
            .package
            .as_ref()
            .map(|package| package.0.card.instructions.as_str());
        summary["instructions"] = instructions.unwrap_or_default().into();
        summary["physical"] = self.written("physical").map_or(json!({}), Node::to_json);
        summary["safety"] = self.safety();
        summary
    }

    pub(super) fn full(&self) -> Value {
        let mut full = Value::from(self.body());
        full["device"] = self.device().into();
        full["mhp"] = PROTOCOL_VERSION.into();
        full
    }

    /// Everything but the identity.
    fn body(&self) -> Map<String, Value> {
        let written = self
            .package
            .iter()
            .flat_map(|package| package.0.descriptor.root.entries());
        let unknown = written.filter(|(key, _)| !super::keys::TOP.contains(&key.as_str()));
        let mut body = object(unknown.map(|(key, node)| (key, node.to_json())));
        for section in Section::ALL {
            body.insert(section.key().into(), self.section(section).into());
        }
        body.insert("safety".into(), self.safety());
        body
    }

    fn device(&self) -> Map<String, Value> {
        let known = &self.descriptor;
        let mut device: Map<_, _> = self.identities().flat_map(identity_keys).collect();
        let has_risk = known.risk != Risk::R0 || device.contains_key("risk");
        let effective = [
            ("id", json!(known.id)),
            ("class", json!(known.class)),
            ("make", json!(known.make)),
            ("model", json!(known.model)),
            ("notes", json!(known.notes)),
            ("risk", json!(has_risk.then_some(known.risk))),
        ];
        let effective = effective.into_iter().filter(|(_, value)| !value.is_null());
        device.extend(effective.map(|(key, value)| (key.to_owned(), value)));
        device
    }

    pub(super) fn safety(&self) -> Value {
        let in_use: BTreeSet<_> = self
            .descriptor
            .effects()
            .flat_map(|(.., guard)| &guard.interlocks)
            .collect();
        Entry::new(self.written("safety"), self.has_driver).safety(&self.descriptor.safety, in_use)
    }

    fn names(&self, section: Section) -> Vec<&str> {
        let device = &self.descriptor;
        match section {
            Section::Signals => device.signals.iter().map(|it| it.name.as_str()).collect(),
            Section::Settings => device.settings.iter().map(|it| it.name.as_str()).collect(),
            Section::Actions => device.actions.iter().map(|it| it.name.as_str()).collect(),
        }
    }

    /// The package's entry for a capability.
    pub(super) fn written_entry(&self, section: Section, name: &str) -> Option<&Node> {
        let mut entries = self.written(section.key())?.items().iter();
        entries.find(|entry| entry.get("name").and_then(Node::text).as_deref() == Some(name))
    }

    fn section(&self, section: Section) -> Vec<Value> {
        let device = &self.descriptor;
        let entry = |name| Entry::new(self.written_entry(section, name), self.has_driver);
        match section {
            Section::Signals => device
                .signals
                .iter()
                .map(|it| entry(&it.name).signal(it))
                .collect(),
            Section::Settings => device
                .settings
                .iter()
                .map(|it| entry(&it.name).setting(it))
                .collect(),
            Section::Actions => device
                .actions
                .iter()
                .map(|it| entry(&it.name).action(it))
                .collect(),
        }
    }
}
