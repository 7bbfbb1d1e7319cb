//! A store in a scratch folder.

use std::fmt::Debug;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use mhp::methods::{Card, Draft, Filter, Saved, Store};
use mhp::{Error, ErrorKind};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const ACTION: &str = "run_method";

pub struct Bench {
    pub root: PathBuf,
    store: Store,
    pub scratch: TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("methods");
        let store = open(&root);
        Self {
            root,
            store,
            scratch,
        }
    }

    pub fn put(&self, id: &str, params: Value) -> Card {
        save(self, draft(id, params)).unwrap().saved
    }

    /// Saves `count` versions, whose parameter `n` counts from 1.
    pub fn put_versions(&self, id: &str, count: u64) {
        for n in 1..=count {
            assert_eq!(self.put(id, json!({"n": n})).version, n);
        }
    }

    pub fn params(&self, id: &str, version: u64) -> Value {
        self.get(id, None, Some(version)).unwrap().params
    }

    /// The ids of the active methods, sorted.
    pub fn ids(&self) -> Vec<String> {
        let mut ids = ids(&self.list(&Filter::default()).unwrap().methods);
        ids.sort();
        ids
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.root.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.write(file, text.replacen(from, to, 1));
    }

    pub fn lines(&self, file: &str) -> Vec<Value> {
        let text = self.read(file);
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

impl Deref for Bench {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

pub fn open(root: &Path) -> Store {
    Store::new(Some(root.to_owned()), vec![ACTION.into(), "purge".into()])
}

pub fn draft(id: &str, params: Value) -> Value {
    Draft::new(id, params)
        .compounds(["ethanol"])
        .into_value(ACTION)
        .unwrap()
}

/// `base` with the members of `changes`.
pub fn with(mut base: Value, changes: Value) -> Value {
    for (key, value) in changes.as_object().unwrap() {
        base[key] = value.clone();
    }
    base
}

pub fn save(store: &Store, draft: Value) -> Result<Saved, Error> {
    store.save(draft, "bench", None, |_, _| Ok(()))
}

pub fn ids(cards: &[Card]) -> Vec<String> {
    cards
        .iter()
        .map(|card| format!("{}/{}", card.project, card.name))
        .collect()
}

#[track_caller]
pub fn refused(result: Result<impl Debug, Error>, kind: ErrorKind, words: &str) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(
        error.to_string().contains(words),
        "no {words:?} in: {error}"
    );
    error
}
