//! Finding the method for a compound, or the question to ask a person.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::id::{self, SHARED, given};
use super::query::Filter;
use super::record::Card;
use super::store::{NO_METHODS, Store, invalid};
use crate::record::Error;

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
