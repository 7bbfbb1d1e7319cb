//! The directory: its ranking, its live states and its wire.

mod cards;
mod python;
mod ranking;
mod serving;
mod states;

use mhp::lab::directory::{Directory, Entry, Search};
use serde_json::{Value, json};

fn entry(card: Value) -> Entry {
    Entry::new(card, "stdio:unused").unwrap()
}

fn bench() -> Directory {
    let cards = [
        json!({"id": "pcr-2", "class": "thermocycler", "location": "Bay 3", "tags": ["dna"],
               "description": "Heats and cools plates", "actions": ["run_protocol"]}),
        json!({"id": "pcr-1", "class": "thermocycler", "location": "Bay 4", "tags": ["dna"],
               "description": "Heats and cools plates", "actions": ["run_protocol"]}),
        json!({"id": "hot", "class": "hotplate", "location": "bay 3", "tags": ["dna", "heat"],
               "description": "Heats, heats and stirs", "model": 7890, "state": "busy"}),
        json!({"id": "arm", "class": "robot", "location": null, "secret": "heats",
               "description": "Moves plates for spectrophotometry"}),
    ];
    cards.into_iter().map(entry).collect()
}

fn found(directory: &Directory, search: impl Into<Search>) -> Vec<String> {
    let hits = directory.search(&search.into()).unwrap();
    hits.iter().map(|hit| hit.entry.id().to_owned()).collect()
}
