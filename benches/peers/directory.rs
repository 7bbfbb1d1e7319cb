//! Building and searching a directory, on the same cards.

#[path = "../../tests/directory/cards.rs"]
mod cards;

use anyhow::{Result, ensure};
use mhp::lab::directory::{Directory, Entry, Search};
use serde_json::json;

use crate::python::Python;
use crate::race::{race, time};

pub fn run(python: &Python) -> Result<()> {
    for count in [2_000, 20_000] {
        let manifest = cards::manifest(count);
        python.call::<()>("keep_manifest", json!([manifest]))?;
        let mut directory = Directory::default();
        // Both start from parsed JSON, and neither is timed while it frees the last round's.
        let mut build = || {
            // In this order, or the allocator would finish the freeing on the clock.
            directory = Directory::default();
            let mut rows = manifest.clone();
            time(1, |_| {
                let entries = rows.iter_mut().map(|row| {
                    Entry::new(
                        row["card"].take(),
                        row["target"].as_str().unwrap_or_default(),
                    )
                });
                directory = entries.collect::<Result<_, _>>()?;
                Ok(())
            })
        };
        let mut theirs = || python.call("build_directory", json!([]));
        let case = format!("Build a directory of {count}");
        race(&case, "10x", 7, &mut build, &mut theirs)?;

        for (kind, query, class) in [
            ("a sentence", "heats and cools plates for PCR", None),
            ("two words", "syringe sterile", None),
            (
                "words and a class",
                "quiet cooled rotor",
                Some("centrifuge"),
            ),
        ] {
            let search = Search {
                class: class.map(str::to_owned),
                live: false,
                ..query.into()
            };
            ensure!(directory.search(&search)?.len() == 5);
            race(
                &format!("Search {count} by {kind}"),
                "50x",
                7,
                &mut || time(200, |_| Ok(directory.search(&search)?)),
                &mut || python.call("search", json!([5, query, class])),
            )?;
        }
    }
    Ok(())
}
