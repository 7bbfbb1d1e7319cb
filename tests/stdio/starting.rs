//! The directory, the child, its threads and the handshake.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::sync::mpsc;
use std::{env, io, thread};

use mhp::controlled::stdio::{OwnedStdioTransport, OwnerState, StdioBudget};
use mhp::controlled::{Lane, Peer};
use serde_json::json;

use crate::puppet::{Act, OK, WELCOME, say};
use crate::rig::{Rig, assert_not_sent, is_running, list, private_directory, until};

pub fn starting_with(
    start: impl Fn(&str, Box<dyn FnOnce() + Send>) -> io::Result<()> + Send + Sync + 'static,
) -> Rig {
    let directory = private_directory();
    let budget = StdioBudget::default();
    Rig {
        transport: OwnedStdioTransport::with_thread_starter(&directory, budget, start).unwrap(),
        directory,
    }
}

fn construction_starts_nothing() {
    let rig = starting_with(|_, _| panic!("a thread was started"));
    assert_eq!((rig.state(), rig.child_id()), (OwnerState::New, None));
    assert!(rig.while_live(&mut || panic!("committed")).is_err());
    rig.close();
    assert!(rig.is_released());
    rig.assert_fenced("closed");
}

fn only_an_existing_private_directory_is_accepted() {
    let (private, shared) = (private_directory(), private_directory());
    fs::set_permissions(&shared, Permissions::from_mode(0o750)).unwrap();
    symlink(&private, shared.path().join("link")).unwrap();
    fs::write(shared.path().join("file"), "").unwrap();
    for name in ["", "missing", "file", "link", "link/", "link/."] {
        let refusal = OwnedStdioTransport::new(shared.path().join(name), StdioBudget::default());
        assert!(refusal.unwrap_err().to_string().contains("mode 0700"));
    }
}

fn a_directory_opened_up_after_construction_starts_no_child() {
    let rig = Rig::puppet(&[]);
    fs::set_permissions(&rig.directory, Permissions::from_mode(0o777)).unwrap();
    assert_not_sent(rig.ask(), "mode is 0777");
    rig.assert_fenced("did not start");
    assert_eq!(rig.child_id(), None);
}

fn a_directory_that_takes_the_name_is_not_the_one_used() {
    let (rig, moved) = (Rig::puppet(&[Act::Read, say(OK)]), private_directory());
    fs::rename(&rig.directory, &moved).unwrap();
    fs::create_dir(&rig.directory).unwrap();
    assert_eq!(rig.ask().unwrap()["result"], json!({}));
}

fn the_child_is_this_image_alone_in_its_group_and_inherits_nothing() {
    let _inheritable = rustix::io::dup(File::open("/dev/null").unwrap()).unwrap();
    let rig = Rig::puppet(&[Act::Read, Act::Surroundings]);
    let response = rig.ask().unwrap();
    let expected = json!({
        "variables": 0,
        "descriptors": 3,
        "image": env::current_exe().unwrap(),
        "directory": rig.directory.path().canonicalize().unwrap(),
        "group": rig.child_id(),
    });
    assert_eq!(response["result"], expected);
}

fn replacing_the_program_on_disk_does_not_change_the_child() {
    // A link and not a copy, since a file that a concurrent fork holds for writing cannot be run.
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = directory.path().join("program");
    fs::hard_link(env::current_exe().unwrap(), &program).unwrap();
    let output = Command::new(program).arg("replace-image").output().unwrap();
    assert_eq!(output.stdout, br#""identify""#, "{output:?}");
}

fn a_program_without_the_child_entry_is_refused() {
    let mut program = Command::new(env::current_exe().unwrap());
    let output = program.arg("without-entry").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("call `enter_child`"));
}

fn the_handshake_precedes_the_first_request_and_offers_no_capability() {
    let rig = Rig::puppet(&[Act::Read, say(OK)]);
    rig.ask().unwrap();
    assert_eq!(rig.state(), OwnerState::Ready);
    let params = &rig.received()[0]["params"];
    assert_eq!(params["protocolVersion"], "2025-11-25");
    assert_eq!(params["capabilities"], json!({}));
    let order = ["initialize", "notifications/initialized", "tools/list"];
    assert_eq!(rig.methods(), order);
}

fn instructions_are_kept_and_change_nothing() {
    let welcome = WELCOME.replace(r#""capa"#, r#""instructions":"Call autoset.","capa"#);
    let acts = [Act::Read, say(&welcome), Act::Read, Act::Read, say(OK)];
    let rig = Rig::new(StdioBudget::default()).script(&acts);
    rig.ask().unwrap();
    let kept = rig.initialization().unwrap();
    assert_eq!(kept["result"]["instructions"], "Call autoset.");
    assert_eq!(rig.received().len(), 3);
}

fn giving_up_during_the_handshake_sends_no_request_and_no_cancellation() {
    let acts = [Act::Read, Act::Await("go".into()), say(WELCOME)];
    let rig = Rig::new(StdioBudget::default()).script(&acts);
    let request = list(Lane::Ordinary);
    thread::scope(|threads| {
        threads.spawn(|| assert_not_sent(rig.exchange(&request), "cancelled"));
        until(|| rig.state() == OwnerState::Initializing);
        request.cancellation.cancel();
    });
    assert!(!rig.retains(request.id));
    rig.touch("go");
    until(|| rig.state() == OwnerState::Ready);
    assert_eq!(rig.methods(), ["initialize", "notifications/initialized"]);
}

fn two_first_exchanges_share_one_child() {
    let (started, starts) = mpsc::channel();
    let rig = starting_with(move |_, work| {
        started.send(()).unwrap();
        thread::Builder::new().spawn(work).map(drop)
    });
    thread::scope(|threads| {
        threads.spawn(|| rig.exchange(&list(Lane::Protective)).unwrap());
        rig.ask().unwrap();
    });
    assert_eq!(starts.try_iter().count(), 1);
}

fn a_supervisor_that_never_ran_leaves_nothing_owned() {
    let (kept, works) = mpsc::channel();
    let rig = starting_with(move |_, work| {
        kept.send(work).unwrap();
        Err(io::Error::other("no threads"))
    });
    assert_not_sent(rig.ask(), "no threads");
    assert!(rig.is_released());
    works.recv().unwrap()();
    assert_eq!((rig.state(), rig.child_id()), (OwnerState::Closed, None));
}

fn a_supervisor_that_ran_stays_owned_though_its_start_failed() {
    let (release, released) = mpsc::channel();
    let released = std::sync::Mutex::new(released);
    let rig = starting_with(move |_, work| {
        thread::spawn(work);
        released.lock().unwrap().recv().unwrap();
        Err(io::Error::other("no acknowledgement"))
    });
    let rig = rig.greeting(&[Act::Grandchild { leaves_group: true }]);
    thread::scope(|threads| {
        threads.spawn(|| assert_not_sent(rig.ask(), "no acknowledgement"));
        rig.await_file("grandchild");
        release.send(()).unwrap();
    });
    assert!(!rig.is_released());
    rig.touch("leave");
    rig.assert_fenced("no acknowledgement");
    assert!(!is_running(rig.child_id().unwrap()));
}

fn a_bad_scenario_ends_the_child_with_its_reason() {
    let too_long = " ".repeat(128 << 10) + "{}";
    for (text, reason) in [(r#"{"rule":[]}"#, "unknown field"), (&too_long, "128 KiB")] {
        let rig = Rig::new(StdioBudget::default());
        fs::write(rig.path("scenario.json"), text).unwrap();
        assert_not_sent(rig.ask(), "the child");
        until(|| rig.is_released());
        assert!(String::from_utf8_lossy(&rig.stderr_tail()).contains(reason));
    }
}

trials! {
    construction_starts_nothing,
    only_an_existing_private_directory_is_accepted,
    a_directory_opened_up_after_construction_starts_no_child,
    a_directory_that_takes_the_name_is_not_the_one_used,
    the_child_is_this_image_alone_in_its_group_and_inherits_nothing,
    replacing_the_program_on_disk_does_not_change_the_child,
    a_program_without_the_child_entry_is_refused,
    the_handshake_precedes_the_first_request_and_offers_no_capability,
    instructions_are_kept_and_change_nothing,
    giving_up_during_the_handshake_sends_no_request_and_no_cancellation,
    two_first_exchanges_share_one_child,
    a_supervisor_that_never_ran_leaves_nothing_owned,
    a_supervisor_that_ran_stays_owned_though_its_start_failed,
    a_bad_scenario_ends_the_child_with_its_reason,
}
