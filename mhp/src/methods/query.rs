//! Listing methods.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::MutexGuard;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use super::id::given;
use super::index::{Index, Project};
use super::record::{Card, Status, fold_compound};
use super::store::{NO_METHODS, Store, failed};
use crate::record::Error;

/// Which methods to list. The default is every active one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Only methods for this compound, in any letter case.
    pub compound: Option<String>,
    /// Only methods of this project.
    pub project: Option<String>,
    /// Only methods for this action.
    pub action: Option<String>,
    /// Words that must all appear somewhere on the card, in any letter case.
    pub query: Option<String>,
    /// Include retired methods.
    #[serde(deserialize_with = "null_as_false")]
    pub retired: bool,
}

fn null_as_false<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(false))
}

/// The answer to `methods/list`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// The methods that passed the filter, latest update first.
    pub methods: Vec<Card>,
    /// All active methods, whatever the filter.
    #[serde(flatten)]
    pub overview: Overview,
    /// Files under `methods/` that are left out because they are not valid, whatever the filter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damaged: Vec<String>,
    /// Why there can be none, on a device without methods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A summary of a device's active methods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overview {
    /// How many there are.
    pub count: usize,
    /// The compounds that they are for, sorted.
    pub compounds: Vec<String>,
    /// The projects that own them, sorted.
    pub projects: Vec<String>,
    /// The actions that they target, sorted.
    pub actions: Vec<String>,
    /// The actions that a method may target.
    pub method_driven: Vec<String>,
}

impl Store {
    /// The methods that pass `filter`, and an overview of all.
    pub fn list(&self, filter: &Filter) -> Result<Listing, Error> {
        let mut view = self.view();
        let projects = view.projects(None)?;
        Ok(Listing {
            methods: filter.select(&projects),
            overview: self.summarize(&projects),
            damaged: projects.iter().flat_map(|it| it.damaged()).collect(),
            note: self.method_driven.is_empty().then(|| NO_METHODS.to_owned()),
        })
    }

    /// How many active methods there are, and for what.
    pub fn overview(&self) -> Result<Overview, Error> {
        Ok(self.summarize(&self.view().projects(None)?))
    }

    /// Begins a request.
    pub(super) fn view(&self) -> View<'_> {
        let root = self
            .root
            .as_deref()
            .filter(|_| !self.method_driven.is_empty());
        let mut index = self.index.lock();
        if let Some(root) = root {
            index.catch_up(root);
        }
        View { root, index }
    }

    fn summarize(&self, projects: &[&Project]) -> Overview {
        let mut cards: Vec<_> = projects
            .iter()
            .flat_map(|project| project.cards(None))
            .collect();
        cards.retain(|card| card.status == Status::Active);
        Overview {
            count: cards.len(),
            compounds: distinct(cards.iter().flat_map(|card| &card.compounds)),
            projects: distinct(cards.iter().map(|card| &card.project)),
            actions: distinct(cards.iter().map(|card| &card.action)),
            method_driven: self.method_driven.clone(),
        }
    }
}

/// The index, held for one request.
pub(super) struct View<'a> {
    root: Option<&'a Path>,
    index: MutexGuard<'a, Index>,
}

impl View<'_> {
    pub(super) fn projects(&mut self, only: Option<&str>) -> Result<Vec<&Project>, Error> {
        let Some(root) = self.root else {
            return Ok(Vec::new());
        };
        let projects = self.index.projects(root, only);
        projects.map_err(|cause| failed("read the methods folder", &cause))
    }

    /// The active methods that fit, reading no folder but `project`'s if one is given.
    pub(super) fn active(
        &mut self,
        compound: Option<&str>,
        project: Option<&str>,
        action: Option<&str>,
    ) -> Result<Vec<Card>, Error> {
        Ok(Filter::of(compound, action).select(&self.projects(project)?))
    }
}

impl Filter {
    pub(super) fn of(compound: Option<&str>, action: Option<&str>) -> Self {
        Self {
            compound: compound.map(str::to_owned),
            action: action.map(str::to_owned),
            ..Self::default()
        }
    }

    pub(super) fn select(&self, projects: &[&Project]) -> Vec<Card> {
        let compound = self.compound.as_deref().map(fold_compound);
        let query = self.query.as_deref().unwrap_or_default().to_lowercase();
        let allows =
            |wanted: &Option<String>, value| given(wanted.as_deref()).is_none_or(|w| w == value);
        let mut cards: Vec<_> = projects
            .iter()
            .flat_map(|project| project.cards(given(compound.as_deref())))
            .filter(|card| self.retired || card.status == Status::Active)
            .filter(|card| {
                allows(&self.project, &card.project) && allows(&self.action, &card.action)
            })
            .filter(|card| query.is_empty() || mentions(card, &query))
            .collect();
        cards.sort_by(|a, b| b.updated.total_cmp(&a.updated));
        cards.into_iter().cloned().collect()
    }
}

fn mentions(card: &Card, words: &str) -> bool {
    let text = json!(card).to_string().to_lowercase();
    words.split_whitespace().all(|word| text.contains(word))
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names
        .collect::<BTreeSet<_>>()
        .into_iter()
        .cloned()
        .collect()
}
