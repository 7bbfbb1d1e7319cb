//! Each limit of the budget: met, and then passed.

use std::time::Duration;

use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
use mhp::controlled::{Lane, Peer, Request};
use serde_json::json;

use crate::puppet::{Act, NOTICE, OK, WELCOME, say};
use crate::rig::{
    Rig, assert_not_sent, assert_unknown, budget, call, list, private_directory, until,
};

fn response(bytes: usize) -> Act {
    Act::Padded(OK.replace("{}", r#"{"a":"$PAD"}"#), bytes)
}

fn notices(count: usize) -> Act {
    Act::Repeat(count, format!("{NOTICE}\n"))
}

fn request(bytes: usize) -> Request {
    let padded = |length| call(Lane::Ordinary, "x", json!({"a": "x".repeat(length)}));
    padded(bytes - json!(padded(0)).to_string().len())
}

/// The first call is answered after `met`, and the second meets `passed`.
fn assert_limit(budget: StdioBudget, field: &str, met: &[Act], passed: Act) {
    let acts = [&[Act::Read], met, &[Act::Read, passed]].concat();
    let rig = Rig::new(budget).greeting(&acts);
    assert_eq!(rig.ask().err(), None);
    assert_unknown(rig.ask(), field);
    rig.assert_fenced(field);
}

fn no_ceiling_can_be_raised_or_zeroed() {
    macro_rules! check {
        ($step:expr => $($field:ident)+) => {$(
            for budget in [budget(|b| b.$field += $step), budget(|b| b.$field = Default::default())] {
                let refusal = OwnedStdioTransport::new(private_directory(), budget).unwrap_err();
                assert!(refusal.to_string().contains(concat!("`", stringify!($field), "`")));
            }
        )+};
    }
    check!(1 => frame_bytes retained_bytes outgoing_bytes initialization_bytes control_bytes);
    check!(1 => stderr_bytes identities control_per_second control_per_request);
    check!(Duration::from_nanos(1) => handshake write grace term kill);
}

fn a_frame_may_be_16_mib() {
    let (met, passed) = (response(16 << 20), response((16 << 20) + 1));
    assert_limit(StdioBudget::default(), "frame_bytes", &[met], passed);
}

fn a_line_that_never_ends_is_cut_off() {
    let lower = budget(|b| b.frame_bytes = 1000);
    assert_limit(
        lower,
        "frame_bytes",
        &[say(OK)],
        Act::Repeat(1001, "x".into()),
    );
}

fn a_frame_and_its_decoding_share_the_retained_bytes() {
    let lower = budget(|b| b.retained_bytes = 2000);
    assert_limit(lower, "retained_bytes", &[response(1000)], response(1001));
}

fn partial_bytes_are_retained_bytes() {
    let lower = budget(|b| b.retained_bytes = 2000);
    assert_limit(
        lower,
        "retained_bytes",
        &[say(OK)],
        Act::Repeat(2001, "x".into()),
    );
}

fn a_request_may_be_64_kib() {
    let rig = Rig::puppet(&[Act::Read, say(OK)]);
    assert_not_sent(rig.exchange(&request((64 << 10) + 1)), "outgoing_bytes");
    rig.exchange(&request(64 << 10)).unwrap();
}

fn a_request_is_held_to_the_json_envelope() {
    let inexact = call(Lane::Ordinary, "x", json!({"a": 1_u64 << 53}));
    assert_not_sent(Rig::puppet(&[]).exchange(&inexact), "2^53");
}

fn the_initialization_may_be_64_kib() {
    let welcome = WELCOME.replace(r#""capa"#, r#""instructions":"$PAD","capa"#);
    let ask = |bytes| {
        let welcome = Act::Padded(welcome.clone(), bytes);
        let acts = [Act::Read, welcome, Act::Read, Act::Read, say(OK)];
        Rig::new(StdioBudget::default()).script(&acts).ask()
    };
    ask(64 << 10).unwrap();
    assert_not_sent(ask((64 << 10) + 1), "initialization_bytes");
}

fn a_control_frame_may_be_4_kib() {
    let notice = |bytes| Act::Padded(NOTICE.replace("message", "$PAD"), bytes);
    let met = [notice(4096), say(OK)];
    assert_limit(StdioBudget::default(), "control_bytes", &met, notice(4097));
}

fn a_control_reply_is_bounded_too() {
    let ask = Act::Padded(r#"{"jsonrpc":"2.0","id":"$PAD","method":"x"}"#.into(), 4096);
    assert_limit(StdioBudget::default(), "control_bytes", &[say(OK)], ask);
}

fn control_frames_may_come_64_a_second() {
    let met = [notices(64), Act::Sleep(1500), notices(64), say(OK)];
    assert_limit(
        StdioBudget::default(),
        "control_per_second",
        &met,
        notices(65),
    );
}

fn control_frames_are_counted_per_request() {
    let lower = budget(|b| b.control_per_request = 5);
    let acts = [Act::Read, notices(5), say(OK)];
    let rig = Rig::new(lower).greeting(&[&acts[..], &acts, &[Act::Read, notices(6)]].concat());
    rig.ask().unwrap();
    rig.ask().unwrap();
    assert_unknown(rig.ask(), "control_per_request");
}

fn a_child_that_asks_and_never_reads_fills_the_queue() {
    let ping = json!({"jsonrpc": "2.0", "id": "x".repeat(4000), "method": "ping"});
    let flood = Act::Repeat(40, format!("{ping}\n"));
    let rig = Rig::puppet(&[Act::Read, flood, Act::Await("never".into())]);
    assert_unknown(rig.ask(), "queue is full");
}

fn the_last_four_of_4096_ids_are_protective() {
    let rig = Rig::new(StdioBudget::default());
    let answered = |lane| {
        let ask = |_: &usize| rig.exchange(&call(lane, "identify", json!({}))).is_ok();
        (0..5000).take_while(ask).count()
    };
    assert_eq!(answered(Lane::Ordinary), 4096 - 1 - 4);
    assert_eq!(answered(Lane::Protective), 4);
    assert_not_sent(rig.exchange(&list(Lane::Protective)), "identities");
    assert_eq!(rig.loss(), None);
}

fn a_silent_handshake_ends_uncancelled() {
    let rig = Rig::new(budget(|b| b.handshake = Duration::from_millis(20))).script(&[]);
    assert_not_sent(rig.ask(), "handshake took longer");
    rig.assert_fenced("handshake");
    assert_eq!(rig.methods(), ["initialize"]);
}

fn a_frame_that_stays_half_written_fences() {
    // With its line end, the frame is one byte more than a pipe holds.
    let rig = Rig::puppet(&[Act::Read, say(OK), Act::Await("never".into())]);
    rig.ask().unwrap();
    assert_unknown(rig.exchange(&request(64 << 10)), "not written within 100ms");
    rig.assert_fenced("not written");
}

fn a_flood_of_stderr_stalls_nothing_and_only_its_tail_is_kept() {
    for (budget, kept) in [
        (budget(|_| {}), 64 << 10),
        (budget(|b| b.stderr_bytes = 5), 5),
    ] {
        let (flood, last) = (
            Act::Stderr(1 << 20, "noise".into()),
            Act::Stderr(1, "END".into()),
        );
        let rig = Rig::new(budget).greeting(&[Act::Read, flood, last, say(OK)]);
        rig.ask().unwrap();
        until(|| rig.stderr_tail().ends_with(b"seEND"));
        assert_eq!(rig.stderr_tail().len(), kept);
    }
}

trials! {
    no_ceiling_can_be_raised_or_zeroed,
    a_frame_may_be_16_mib,
    a_line_that_never_ends_is_cut_off,
    a_frame_and_its_decoding_share_the_retained_bytes,
    partial_bytes_are_retained_bytes,
    a_request_may_be_64_kib,
    a_request_is_held_to_the_json_envelope,
    the_initialization_may_be_64_kib,
    a_control_frame_may_be_4_kib,
    a_control_reply_is_bounded_too,
    control_frames_may_come_64_a_second,
    control_frames_are_counted_per_request,
    a_child_that_asks_and_never_reads_fills_the_queue,
    the_last_four_of_4096_ids_are_protective,
    a_silent_handshake_ends_uncancelled,
    a_frame_that_stays_half_written_fences,
    a_flood_of_stderr_stalls_nothing_and_only_its_tail_is_kept,
}
