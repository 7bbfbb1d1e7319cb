//! Kills, full disks and rival processes.
//!
//! A test that needs another process runs itself again, with the folder in [`CHILD`].

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs, process, thread};

use mhp::methods::{Store, check_folder};
use serde_json::{Value, json};

use crate::bench::{ACTION, Bench, draft, open, save};

const CHILD: &str = "MHP_TEST_METHODS_FOLDER";

fn store_if_child() -> Option<Store> {
    env::var_os(CHILD).map(|root| open(Path::new(&root)))
}

/// Starts the current test again. `command` must end with the test binary.
fn spawn(mut command: Command, bench: &Bench) -> Child {
    command
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(CHILD, &bench.root)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn test_binary() -> Command {
    Command::new(env::current_exe().unwrap())
}

/// Saves versions that no one else does, printing each once it is acknowledged.
fn keep_saving(store: &Store, count: u64) {
    for n in 0..count {
        let params = json!({"process": process::id(), "n": n});
        let saved = save(store, draft("p/m", params.clone())).unwrap();
        println!("\n{}", json!([saved.saved.version, params]));
    }
}

fn acknowledgements(child: &mut Child) -> impl Iterator<Item = (u64, Value)> + use<> {
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.filter_map(|line| serde_json::from_str(&line.unwrap()).ok())
}

/// Checks that each save has its own version, and that the history has every version once.
fn assert_whole(bench: &Bench, acknowledged: Vec<(u64, Value)>) {
    let count = acknowledged.len();
    let acknowledged = BTreeMap::from_iter(acknowledged);
    assert_eq!(acknowledged.len(), count, "a version was given out twice");
    for (version, params) in acknowledged {
        assert_eq!(bench.params("p/m", version), params);
    }
    let latest = bench.put("p/m", json!({"last": true})).version;
    let history = bench.read("p/m.history.jsonl");
    let entries = history
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let archived: Vec<_> = entries
        .map(|entry| entry["version"].as_u64().unwrap())
        .collect();
    assert_eq!(archived, Vec::from_iter(1..latest));
    assert_eq!(
        check_folder(&bench.root, &[ACTION.into()], |_, _| Ok(())),
        []
    );
}

#[test]
fn no_acknowledged_save_is_lost_to_a_kill() {
    if let Some(store) = store_if_child() {
        return keep_saving(&store, 10_000);
    }
    let bench = Bench::new();
    let mut acknowledged = Vec::new();
    for round in 0..60 {
        let mut child = spawn(test_binary(), &bench);
        let mut heard = acknowledgements(&mut child);
        acknowledged.push(heard.next().expect("the child saves"));
        // Reading a varying number of times moves the kill through the next save.
        for _ in 0..round % 20 {
            bench.get("p/m", None, None).unwrap();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        acknowledged.extend(heard);
    }
    assert_whole(&bench, acknowledged);
}

#[test]
fn rival_processes_and_threads_each_get_their_own_versions() {
    if let Some(store) = store_if_child() {
        return keep_saving(&store, 25);
    }
    let bench = Bench::new();
    let children = [(); 2].map(|()| spawn(test_binary(), &bench));
    let mut acknowledged: Vec<_> = thread::scope(|scope| {
        let bench = &bench;
        let put = move |n| (bench.put("p/m", json!({"n": n})).version, json!({"n": n}));
        let threads: Vec<_> = (0..10).map(|n| scope.spawn(move || put(n))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    for mut child in children {
        acknowledged.extend(acknowledgements(&mut child));
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(acknowledged.len(), 60);
    assert_whole(&bench, acknowledged);
}

/// A file size limit cuts a write short just as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_cut_short_leaves_the_old_record() {
    if let Some(store) = store_if_child() {
        let too_large = save(&store, draft("p/m", json!({"text": "x".repeat(10_000)})));
        crate::bench::refused(
            too_large,
            mhp::ErrorKind::Failed,
            "could not save method p/m",
        );
        // Small records fit, until the history does not.
        let fitted = (2..100).take_while(|n| save(&store, draft("p/m", json!({"n": n}))).is_ok());
        return assert!((1..20).contains(&fitted.count()));
    }
    let bench = Bench::new();
    bench.put_versions("p/m", 1);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap "" XFSZ; ulimit -f 4; exec "$0" "$@""#]);
    limited.arg(env::current_exe().unwrap());
    assert!(
        spawn(limited, &bench)
            .wait_with_output()
            .unwrap()
            .status
            .success()
    );

    let latest = bench.get("p/m", None, None).unwrap().version;
    assert!(latest > 1);
    assert_eq!(bench.lines("p/m.history.jsonl").len() as u64, latest - 1);
    assert_whole(&bench, (1..=latest).map(|n| (n, json!({"n": n}))).collect());
}

#[test]
fn a_save_torn_at_any_point_of_its_history_line_loses_nothing() {
    let bench = Bench::new();
    bench.put_versions("p/m", 2);
    let (record, before) = (bench.read("p/m.yaml"), bench.read("p/m.history.jsonl"));
    bench.put("p/m", json!({"n": "never acknowledged"}));
    let after = bench.read("p/m.history.jsonl");
    for length in (before.len()..after.len())
        .step_by(41)
        .chain([after.len() - 1, after.len()])
    {
        bench.write("p/m.yaml", &record);
        bench.write("p/m.history.jsonl", &after[..length]);
        bench.write(".staging", "half a reco");
        assert_eq!(bench.put("p/m", json!({"n": 3})).version, 3);
        assert_whole(&bench, (1..=3).map(|n| (n, json!({"n": n}))).collect());
    }
}

#[test]
fn a_save_keeps_a_long_history_entry_and_the_permissions() {
    let bench = Bench::new();
    let large = |n| json!({"n": n, "text": "x".repeat(20_000)});
    bench.put("p/m", large(1));
    let (path, first) = (bench.root.join("p/m.yaml"), bench.read("p/m.yaml"));
    bench.put("p/m", large(2));
    // As if that save had been killed between its two writes.
    bench.write("p/m.yaml", first);
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o660)).unwrap();
    let permissions = fs::metadata(&path).unwrap().permissions();
    assert_whole(&bench, vec![(1, large(1))]);
    assert_eq!(fs::metadata(&path).unwrap().permissions(), permissions);
}
