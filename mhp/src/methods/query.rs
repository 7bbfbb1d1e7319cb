//! Listing methods, and finding the one for a compound.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::MutexGuard;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use super::id::{self, SHARED, given};
use super::index::{Index, Project};
use super::record::{Card, Status, fold_compound};
use super::store::{NO_METHODS, Store, failed, invalid};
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

/// The answer to `methods/find`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "choice",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
pub enum Found {
    /// Exactly one method fits.
    One {
        /// The method.
        method: Box<Card>,
        /// Why it was chosen.
        why: String,
        /// The project asked for, if the method is not its own.
        #[serde(skip_serializing_if = "Option::is_none")]
        new_project: Option<String>,
    },
    /// A person must choose.
    Several {
        /// The methods that fit, latest update first.
        candidates: Vec<Card>,
        /// The question to put.
        ask: String,
        /// The project asked for, if the candidates are not its own.
        #[serde(skip_serializing_if = "Option::is_none")]
        new_project: Option<String>,
    },
    /// No method fits.
    None {
        /// Always empty.
        candidates: Vec<Card>,
        /// What to do instead; `None` on a device without methods.
        ask: Option<String>,
        /// The project asked for.
        #[serde(skip_serializing_if = "Option::is_none")]
        new_project: Option<String>,
        /// Why there can be none, on a device without methods.
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
}

impl Found {
    pub(super) fn nothing(ask: String, project: Option<&str>) -> Self {
        Self::None {
            candidates: Vec::new(),
            ask: Some(ask),
            new_project: project.map(str::to_owned),
            note: None,
        }
    }

    /// Says that the method that was wanted may be in one of the `damaged` files.
    fn despite(mut self, damaged: &BTreeSet<String>) -> Self {
        if let Self::One { why: text, .. }
        | Self::Several { ask: text, .. }
        | Self::None {
            ask: Some(text), ..
        } = &mut self
            && let Some(first) = damaged.first()
        {
            let others = match damaged.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            *text += &format!(" (Left out as not valid: methods/{first}{others}.)");
        }
        self
    }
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

    /// The method to use for `compound`: the project's own, else a shared one, else another project's.
    pub fn find(
        &self,
        compound: &str,
        project: Option<&str>,
        action: Option<&str>,
    ) -> Result<Found, Error> {
        if self.method_driven.is_empty() {
            return Ok(Found::None {
                candidates: Vec::new(),
                ask: None,
                new_project: None,
                note: Some(NO_METHODS.to_owned()),
            });
        }
        let (compound, project) = (compound.trim(), given(project));
        if compound.is_empty() {
            return Err(invalid("name the compound to find a method for"));
        }
        project.map_or(Ok(()), id::check_project).map_err(invalid)?;

        let own = project.filter(|project| *project != SHARED);
        let mut view = self.view();
        let filter = Filter::of(Some(compound), action);
        let mut damaged = BTreeSet::new();
        for level in own.into_iter().chain([SHARED]).map(Some).chain([None]) {
            let projects = view.projects(level)?;
            damaged.extend(projects.iter().flat_map(|it| it.damaged()));
            let cards = filter.select(&projects);
            if !cards.is_empty() {
                return Ok(choose(cards, compound, project, level).despite(&damaged));
            }
        }
        let (within, under) = (
            phrase(" in project", project),
            phrase(" under project", project),
        );
        let ask = format!(
            "This instrument has no saved method for {compound}{within}. \
             Which parameters should I run? If they work, I can save them{under}."
        );
        Ok(Found::nothing(ask, project).despite(&damaged))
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
    fn projects(&mut self, only: Option<&str>) -> Result<Vec<&Project>, Error> {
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
    fn of(compound: Option<&str>, action: Option<&str>) -> Self {
        Self {
            compound: compound.map(str::to_owned),
            action: action.map(str::to_owned),
            ..Self::default()
        }
    }

    fn select(&self, projects: &[&Project]) -> Vec<Card> {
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

/// Words the answer for `cards`, found in the project `level` or, failing that, anywhere.
fn choose(
    mut cards: Vec<Card>,
    compound: &str,
    project: Option<&str>,
    level: Option<&str>,
) -> Found {
    let new_project = project.filter(|_| project != level);
    let place = match level {
        Some(SHARED) => "among the shared methods".to_owned(),
        Some(project) => format!("in project {project}"),
        None => "on this instrument".to_owned(),
    } + &phrase(", with none in project", new_project);
    let new_project = new_project.map(str::to_owned);
    if cards.len() == 1 {
        let why = format!(
            "{} is the only method for {compound} {place}",
            full_ids(&cards)
        );
        let method = Box::new(cards.remove(0));
        return Found::One {
            method,
            why,
            new_project,
        };
    }
    let (count, ids) = (cards.len(), full_ids(&cards));
    Found::Several {
        ask: format!("{count} methods fit {compound} {place}: {ids}. Which should I run?"),
        candidates: cards,
        new_project,
    }
}

pub(super) fn full_ids(cards: &[Card]) -> String {
    let ids = cards
        .iter()
        .map(|card| format!("{}/{}", card.project, card.name));
    ids.collect::<Vec<_>>().join(", ")
}

/// `lead` and the project's name, or nothing without one.
pub(super) fn phrase(lead: &str, project: Option<&str>) -> String {
    project
        .map(|project| format!("{lead} {project}"))
        .unwrap_or_default()
}
