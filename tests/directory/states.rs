use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, mpsc};

use mhp::DeviceState;
use mhp::lab::directory::{Directory, Presence, Search};
use serde_json::json;

use crate::{bench, entry, found};

fn states(directory: &Directory, live: bool) -> Vec<Presence> {
    let hits = directory.search(&Search {
        live,
        ..Search::default()
    });
    hits.unwrap().iter().map(|hit| hit.state).collect()
}

#[test]
fn devices_are_pinged_side_by_side_and_only_when_asked() {
    use Presence::{Busy, Idle, Unknown};
    let all_four = Barrier::new(4);
    let directory = bench().pinging(move |_| {
        all_four.wait();
        Ok(DeviceState::Idle)
    });
    assert_eq!(states(&directory, false), [Unknown, Busy, Unknown, Unknown]);
    assert_eq!(states(&directory, true), [Idle; 4]);
    assert_eq!(states(&directory, false), [Idle; 4]);
}

#[test]
fn a_device_that_hangs_is_unreachable_and_holds_one_thread() {
    let (_never, hang) = mpsc::channel::<()>();
    let (hang, hung) = (Mutex::new(hang), Arc::new(AtomicUsize::new(0)));
    let count = hung.clone();
    let directory = bench().pinging(move |entry| {
        if entry.id() == "arm" {
            count.fetch_add(1, SeqCst);
            _ = hang.lock().unwrap().recv();
        }
        Ok(DeviceState::Estop)
    });
    for _ in 0..2 {
        assert_eq!(
            states(&directory, true)[..2],
            [Presence::Unreachable, Presence::Estop]
        );
    }
    assert_eq!(hung.load(SeqCst), 1);
}

#[test]
fn the_state_filter_looks_at_four_candidates_for_each_result() {
    let cards = (0..9).map(|number| entry(json!({"id": format!("d{number}")})));
    let directory = cards
        .collect::<Directory>()
        .pinging(|entry| match entry.id() {
            "d4" | "d8" => Ok(DeviceState::Idle),
            _ => Ok(DeviceState::Busy),
        });
    let idle = |limit| Search {
        state: Some(Presence::Idle),
        limit,
        ..Search::default()
    };
    assert!(found(&directory, idle(1)).is_empty());
    assert_eq!(found(&directory, idle(2)), ["d4"]);
}

#[test]
fn a_replaced_device_does_not_inherit_a_state() {
    let mut directory = bench().pinging(|entry| match entry.target() {
        "stdio:new" => Ok(DeviceState::Fault),
        _ => Ok(DeviceState::Idle),
    });
    assert_eq!(directory.get("arm").unwrap().state, Presence::Idle);
    directory.insert(
        serde_json::from_value(json!({"card": {"id": "arm"}, "target": "stdio:new"})).unwrap(),
    );
    assert_eq!(directory.get("arm").unwrap().state, Presence::Fault);
}
