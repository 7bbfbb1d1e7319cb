//! Loss, and the retirement of the child's group.

use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io, thread};

use mhp::controlled::stdio::OwnerState;
use mhp::controlled::{Lane, Peer};
use mhp_fixtures::rigol::{Scenario, Step};

use crate::puppet::{Act, OK, say};
use crate::rig::{Rig, assert_unknown, is_running, list, until};
use crate::starting::starting_with;

/// A puppet that has done `before`, answered one call, and goes on with `after`.
fn ready(before: &[Act], after: &[Act]) -> Rig {
    let rig = Rig::puppet(&[before, &[Act::Read, say(OK)], after].concat());
    rig.ask().unwrap();
    rig
}

fn hang() -> Act {
    Act::Await("never".into())
}

fn assert_retires(rig: &Rig) {
    rig.close();
    rig.assert_fenced("closed");
    assert!(!is_running(rig.child_id().unwrap()));
}

fn close_revokes_liveness_at_once_and_does_not_wait() {
    let rig = ready(&[Act::Grandchild { leaves_group: true }], &[]);
    let mut commits = 0;
    rig.while_live(&mut || commits += 1).unwrap();
    rig.close();
    rig.while_live(&mut || commits += 1).unwrap_err();
    assert_eq!((commits, rig.is_released()), (1, false));
}

fn a_child_that_ends_with_its_stdin_gets_no_signal() {
    let rig = ready(&[Act::Resist], &[]);
    assert_retires(&rig);
    assert!(!rig.path("term").exists());
}

fn a_child_that_outlives_its_stdin_is_terminated() {
    let farewell = [Act::Await("term".into()), Act::Touch("left".into())];
    let rig = ready(&[Act::Resist], &farewell);
    assert_retires(&rig);
    assert!(rig.path("left").exists());
}

fn a_child_that_ignores_term_is_killed() {
    let rig = ready(&[Act::Resist], &[hang()]);
    assert_retires(&rig);
    assert!(rig.path("term").exists());
}

fn a_grandchild_is_reaped_with_the_group() {
    let leaves_group = false;
    let rig = ready(&[Act::Grandchild { leaves_group }], &[]);
    let grandchild = fs::read_to_string(rig.path("grandchild")).unwrap();
    assert!(is_running(&grandchild));
    assert_retires(&rig);
    assert!(!is_running(&grandchild));
}

fn a_stream_held_outside_the_group_leaves_retirement_unconfirmed() {
    let rig = ready(&[Act::Grandchild { leaves_group: true }], &[]);
    rig.close();
    until(|| rig.state().to_string() == "RETIREMENT_UNCONFIRMED");
    assert!(!rig.is_released() && rig.ask().is_err());
    rig.touch("leave");
    assert_retires(&rig);
}

fn dropping_the_transport_retires_the_child() {
    let rig = ready(&[], &[hang()]);
    let child = rig.child_id().unwrap();
    drop(rig.transport);
    until(|| !is_running(child));
}

fn close_ends_both_pending_requests_as_unknown() {
    let rig = Rig::puppet(&[Act::Read, Act::Read, Act::Touch("read".into())]);
    thread::scope(|threads| {
        threads.spawn(|| assert_unknown(rig.ask(), "closed"));
        threads.spawn(|| assert_unknown(rig.exchange(&list(Lane::Protective)), "closed"));
        rig.await_file("read");
        rig.close();
    });
}

fn close_racing_the_start_leaves_no_child() {
    for head_start in 0..30 {
        let rig = Rig::puppet(&[]);
        thread::scope(|threads| {
            threads.spawn(|| rig.ask().unwrap_err());
            thread::sleep(Duration::from_micros(100) * head_start);
            rig.close();
        });
        rig.assert_fenced("closed");
        assert!(!rig.child_id().is_some_and(is_running));
    }
}

fn the_listener_hears_of_an_idle_end_of_stdout() {
    let rig = ready(&[], &[Act::Await("go".into()), Act::CloseStdout]);
    let (tell, told) = mpsc::channel();
    rig.on_loss(Box::new(move |why| tell.send(why.to_owned()).unwrap()));
    rig.touch("go");
    assert_eq!(told.recv().unwrap(), "the child's stdout ended");
    rig.assert_fenced("stdout ended");
}

fn an_exit_fences_though_a_grandchild_keeps_the_pipes_open() {
    let leaves_group = false;
    let exit = [Act::Await("go".into()), Act::Exit];
    let rig = ready(&[Act::Grandchild { leaves_group }], &exit);
    rig.touch("go");
    rig.assert_fenced("exit status: 3");
}

fn a_child_that_dies_after_an_effect_is_not_replaced() {
    let rig = Rig::scope(&Scenario::default().once("tools/list", [Step::Exit]));
    assert_unknown(rig.ask(), "ended");
    rig.assert_fenced("ended");
}

fn a_distrusted_result_fences_and_the_first_cause_stays() {
    let rig = ready(&[], &[]);
    rig.distrust("the status was invalid");
    rig.close();
    rig.assert_fenced("the status was invalid");
}

fn no_loss_falls_inside_a_commit() {
    let rig = ready(&[], &[]);
    let (tell, told) = mpsc::channel();
    thread::scope(|threads| {
        let mut commit = || {
            threads.spawn(|| {
                rig.close();
                tell.send(()).unwrap();
            });
            told.recv_timeout(Duration::from_millis(50)).unwrap_err();
        };
        rig.while_live(&mut commit).unwrap();
    });
    assert!(rig.loss().is_some());
}

fn a_listener_that_blocks_does_not_strand_the_child() {
    let (rig, (_release, released)) = (ready(&[], &[hang()]), mpsc::channel::<()>());
    rig.on_loss(Box::new(move |_| _ = released.recv()));
    assert_retires(&rig);
}

fn a_listener_without_a_thread_is_still_told_and_may_panic() {
    let rig = starting_with(|name, work| match name {
        "mhp-stdio-loss" => Err(io::Error::other("no threads")),
        _ => thread::Builder::new().spawn(work).map(drop),
    });
    let rig = rig.greeting(&[Act::Grandchild { leaves_group: true }, Act::Read, say(OK)]);
    let (tell, told) = mpsc::channel();
    rig.on_loss(Box::new(move |_| {
        tell.send(()).unwrap();
        std::panic::resume_unwind(Box::new(()));
    }));
    rig.ask().unwrap();
    rig.close();
    told.recv().unwrap();
    assert_eq!(rig.state(), OwnerState::RetirementUnconfirmed);
    rig.touch("leave");
    assert_retires(&rig);
}

fn no_signal_handler_is_installed() {
    let caught = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:"));
        u64::from_str_radix(mask.unwrap().trim(), 16).unwrap()
    };
    assert_retires(&ready(&[], &[]));
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGCHLD, SIGHUP, SIGINT, SIGTERM] {
        assert_eq!(caught() >> (signal - 1) & 1, 0);
    }
}

trials! {
    close_revokes_liveness_at_once_and_does_not_wait,
    a_child_that_ends_with_its_stdin_gets_no_signal,
    a_child_that_outlives_its_stdin_is_terminated,
    a_child_that_ignores_term_is_killed,
    a_grandchild_is_reaped_with_the_group,
    a_stream_held_outside_the_group_leaves_retirement_unconfirmed,
    dropping_the_transport_retires_the_child,
    close_ends_both_pending_requests_as_unknown,
    close_racing_the_start_leaves_no_child,
    the_listener_hears_of_an_idle_end_of_stdout,
    an_exit_fences_though_a_grandchild_keeps_the_pipes_open,
    a_child_that_dies_after_an_effect_is_not_replaced,
    a_distrusted_result_fences_and_the_first_cause_stays,
    no_loss_falls_inside_a_commit,
    a_listener_that_blocks_does_not_strand_the_child,
    a_listener_without_a_thread_is_still_told_and_may_panic,
    no_signal_handler_is_installed,
}
