//! A question to a directory, and the choice of its best answers.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Entry, Presence};
use crate::record::{Error, ErrorKind};
use crate::runtime::Params;

const MOST_RESULTS: usize = 1000;
const MOST_QUERY_BYTES: usize = 4096;
/// A state is known only by asking, so that filter looks at this many candidates for each result.
const CANDIDATES_PER_RESULT: usize = 4;

/// What to look for. `Search::from("heats plates")` has only a query.
///
/// [`directory`](crate::lab::directory) has an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// Free text, of at most 4,096 bytes. Without any, every device matches.
    pub query: String,
    /// The class, exactly.
    pub class: Option<String>,
    /// Tags that must all be there.
    pub tags: Vec<String>,
    /// Part of the location, in any case.
    pub location: Option<String>,
    /// The state, among the best four times `limit` matches.
    pub state: Option<Presence>,
    /// The most results: 5 by default, and at most 1,000.
    pub limit: usize,
    /// Whether the matches are pinged for their state, as they are by default.
    pub live: bool,
}

/// A device that was found. It serializes as its card, with `state`, `target` and `score`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its card and target.
    pub entry: Arc<Entry>,
    /// How it is.
    pub state: Presence,
    /// Its BM25 score, to three decimals. A look-up by id has none.
    pub score: Option<f64>,
}

impl Default for Search {
    fn default() -> Self {
        Self {
            query: String::new(),
            class: None,
            tags: Vec::new(),
            location: None,
            state: None,
            limit: 5,
            live: true,
        }
    }
}

impl From<&str> for Search {
    fn from(query: &str) -> Self {
        Self {
            query: query.into(),
            ..Self::default()
        }
    }
}

impl Search {
    /// As on the wire, where an empty filter is no filter.
    pub(crate) fn parse(mut params: Params) -> Result<Self, Error> {
        params.expect(&[
            "query", "class", "tags", "location", "state", "limit", "live",
        ])?;
        params.0.retain(|_, value| value != "");
        let usual = Self::default();
        Ok(Self {
            query: params.optional("query")?.unwrap_or(usual.query),
            class: params.optional("class")?,
            tags: params.optional("tags")?.unwrap_or(usual.tags),
            location: params.optional("location")?,
            state: params.optional("state")?,
            limit: params.optional("limit")?.unwrap_or(usual.limit),
            live: params.optional("live")?.unwrap_or(usual.live),
        })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let flaw = if !(1..=MOST_RESULTS).contains(&self.limit) {
            format!("`limit` must be from 1 to {MOST_RESULTS}")
        } else if self.query.len() > MOST_QUERY_BYTES {
            format!("`query` holds at most {MOST_QUERY_BYTES} bytes; send a few words")
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidParams, flaw))
    }

    /// The best that pass every filter but the state's, in order.
    pub(super) fn shortlist<'a>(
        &self,
        scored: impl Iterator<Item = Candidate<'a>>,
    ) -> Vec<Candidate<'a>> {
        let room = self.limit * self.state.map_or(1, |_| CANDIDATES_PER_RESULT);
        let place = self.location.as_deref().map(str::to_lowercase);
        let passes = |entry: &Entry| {
            (self.class.as_deref()).is_none_or(|class| class == entry.class())
                && self.tags.iter().all(|tag| entry.has_tag(tag))
                && (place.as_deref()).is_none_or(|it| entry.location().to_lowercase().contains(it))
        };
        let mut best: Vec<Candidate> = Vec::with_capacity(room + 1);
        for candidate in scored {
            // Most fall short on their score alone, and their cards are never touched.
            let falls_short = best.get(room - 1).is_some_and(|it| it.outranks(&candidate));
            if !falls_short && passes(candidate.entry) {
                let rank = best.partition_point(|it| it.outranks(&candidate));
                best.insert(rank, candidate);
                best.truncate(room);
            }
        }
        best
    }
}

pub(super) struct Candidate<'a> {
    pub(super) score: f64,
    pub(super) entry: &'a Arc<Entry>,
}

impl Candidate<'_> {
    fn outranks(&self, other: &Self) -> bool {
        match self.score.total_cmp(&other.score) {
            Ordering::Equal => self.entry.id() < other.entry.id(),
            order => order.is_gt(),
        }
    }
}

impl Serialize for Hit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in self.entry.card() {
            if !matches!(key.as_str(), "state" | "target" | "score") {
                map.serialize_entry(key, value)?;
            }
        }
        map.serialize_entry("state", &self.state)?;
        map.serialize_entry("target", self.entry.target())?;
        if let Some(score) = self.score {
            map.serialize_entry("score", &score)?;
        }
        map.end()
    }
}
