//! A change made behind the store's back is seen by its next request.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use mhp::methods::Found;
use serde_json::json;

use crate::bench::{Bench, draft, open, save};

/// A store that has answered often enough to be relying on what it remembers.
fn warm() -> Bench {
    let bench = Bench::new();
    bench.put("p/m", json!({}));
    for _ in 0..3 {
        assert_eq!(bench.ids(), ["p/m"]);
    }
    bench
}

fn finds(bench: &Bench, compound: &str) -> bool {
    matches!(
        bench.find(compound, Some("p"), None).unwrap(),
        Found::One { .. }
    )
}

fn set_modified(path: &Path, time: SystemTime) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(time).unwrap();
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time() {
    let bench = warm();
    let path = bench.root.join("p/m.yaml");
    let modified = path.metadata().unwrap().modified().unwrap();
    for (from, to) in [("ethanol", "acetone"), ("acetone", "toluene")] {
        bench.edit("p/m.yaml", from, to);
        set_modified(&path, modified);
        assert!(finds(&bench, to) && !finds(&bench, from));
    }
}

#[test]
fn another_store_saves_and_retires() {
    let bench = warm();
    let other = open(&bench.root);
    save(&other, draft("p/n", json!({}))).unwrap();
    save(&other, draft("q/m", json!({}))).unwrap();
    assert_eq!(bench.ids(), ["p/m", "p/n", "q/m"]);
    other.retire("q/m", None).unwrap();
    fs::remove_file(bench.root.join("p/m.yaml")).unwrap();
    assert_eq!(bench.ids(), ["p/n"]);
}

#[test]
fn a_folder_is_swapped_for_another() {
    for folder in ["methods", "methods/p"] {
        let bench = warm();
        let text = bench.read("p/m.yaml");
        let path = bench.scratch.path().join(folder);
        fs::rename(&path, bench.scratch.path().join("old")).unwrap();
        bench.write("p/m.yaml", text.replace("ethanol", "acetone"));
        assert!(finds(&bench, "acetone"));

        fs::remove_dir_all(&path).unwrap();
        bench.write("p/m.yaml", text);
        assert!(finds(&bench, "ethanol"));
        bench.edit("p/m.yaml", "ethanol", "toluene");
        assert!(finds(&bench, "toluene"));
        fs::remove_dir_all(&path).unwrap();
        assert!(bench.ids().is_empty());
    }
}

#[test]
fn more_changes_than_the_kernel_can_queue() {
    let bench = warm();
    for turn in 0..10_000 {
        fs::write(bench.root.join(format!("p/{}.tmp", turn % 2)), "x").unwrap();
    }
    bench.edit("p/m.yaml", "ethanol", "acetone");
    assert!(finds(&bench, "acetone"));
}

#[cfg(unix)]
#[test]
fn a_linked_record_is_edited_under_its_other_name() {
    for link in [std::os::unix::fs::symlink, fs::hard_link] {
        let bench = warm();
        let (record, elsewhere) = (bench.root.join("p/m.yaml"), bench.root.join("../m.yaml"));
        fs::rename(&record, &elsewhere).unwrap();
        link(elsewhere, record).unwrap();
        assert!(finds(&bench, "ethanol"));
        bench.edit("../m.yaml", "ethanol", "acetone");
        assert!(finds(&bench, "acetone"));
    }
}

/// A linked folder gets no watch, like one on a network share or on another system.
#[cfg(unix)]
#[test]
fn an_old_file_in_an_unwatched_folder_is_edited() {
    use std::time::Duration;

    let bench = warm();
    fs::rename(bench.root.join("p"), bench.root.join("../p")).unwrap();
    std::os::unix::fs::symlink("../p", bench.root.join("p")).unwrap();
    let path = bench.root.join("p/m.yaml");
    let modified = path.metadata().unwrap().modified().unwrap();
    // Only a file that has stood for two seconds is trusted by its stamp.
    while modified.elapsed().unwrap_or_default() < Duration::from_millis(2300) {
        assert!(finds(&bench, "ethanol"));
        std::thread::sleep(Duration::from_millis(50));
    }
    bench.edit("p/m.yaml", "ethanol", "acetone");
    set_modified(&path, modified);
    assert!(finds(&bench, "acetone"));
    fs::remove_file(path).unwrap();
    assert!(bench.ids().is_empty());
}

#[test]
fn files_that_cannot_be_served_are_named_until_they_are_mended() {
    let bench = warm();
    bench.put("_shared/m", json!({}));
    let damaged = || bench.list(&Default::default()).unwrap().damaged;
    let text = bench.read("p/m.yaml");
    bench.edit("p/m.yaml", "active", "activ");
    bench.write("p/Copy of m.yaml", &text);
    assert_eq!(damaged(), ["p/Copy of m.yaml", "p/m.yaml"]);

    fs::remove_file(bench.root.join("p/Copy of m.yaml")).unwrap();
    let found = bench.find("ethanol", Some("p"), None).unwrap();
    assert!(matches!(found, Found::One { why, .. } if why.contains("methods/p/m.yaml")));
    bench.write("p/m.yaml", text);
    assert!(damaged().is_empty());
}
