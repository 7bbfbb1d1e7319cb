//! Requests, the two lanes, control traffic and cancellation.

use std::time::{Duration, Instant};
use std::{fs, thread};

use mhp::controlled::stdio::OwnerState;
use mhp::controlled::{Lane, Peer, Request};
use mhp_fixtures::rigol::{FakeServer, Scenario, Step, tools};
use serde_json::{Value, json};

use crate::puppet::{Act, NOTICE, OK, say};
use crate::rig::{Rig, assert_not_sent, assert_unknown, call, list, until};

/// Cancels `request` once the puppet has created the file `read`.
fn cancel_once_read(rig: &Rig, request: &Request) {
    thread::scope(|threads| {
        threads.spawn(|| assert_unknown(rig.exchange(request), "cancelled"));
        rig.await_file("read");
        request.cancellation.cancel();
        request.cancellation.cancel();
    });
}

fn every_tool_answers_over_the_pipe_as_it_does_in_process() {
    let (rig, twin) = (Rig::scope(&Scenario::default()), FakeServer::default());
    let calls = tools::all().map(|(name, _)| {
        let arguments = match name {
            "run_control" => json!({"action": "run"}),
            "configure_channel" => json!({"channel": 3, "scale": 0.2}),
            "get_measurement" => json!({"item": "FREQuency"}),
            "measure_between" => json!({"item": "RRDelay"}),
            "get_waveform" => json!({"mode": "memory", "max_points": 10000}),
            _ => json!({}),
        };
        call(Lane::Ordinary, name, arguments)
    });
    for request in calls.iter().chain([&list(Lane::Ordinary)]) {
        assert_eq!(rig.exchange(request), twin.exchange(request));
    }
    assert_eq!(rig.loss(), None);
}

fn a_stop_is_answered_while_an_ordinary_call_is_held() {
    let rig = Rig::scope(&Scenario::default().once("tools/list", [Step::Hold]));
    thread::scope(|threads| {
        let held = threads.spawn(|| rig.ask());
        rig.await_file(Step::HELD_FILE);
        assert_not_sent(rig.ask(), "busy");
        let stop = call(Lane::Protective, "run_control", json!({"action": "stop"}));
        assert_eq!(rig.exchange(&stop).unwrap()["id"], json!(stop.id));
        assert!(!held.is_finished());
        fs::remove_file(rig.path(Step::HELD_FILE)).unwrap();
        assert!(held.join().unwrap().unwrap()["result"]["tools"].is_array());
    });
}

fn busy_lanes_never_mix_their_frames_or_responses() {
    let rig = Rig::scope(&Scenario::default());
    thread::scope(|threads| {
        for (lane, tool) in [
            (Lane::Ordinary, "get_waveform"),
            (Lane::Protective, "identify"),
        ] {
            let rig = &rig;
            threads.spawn(move || {
                for request in (0..200).map(|_| call(lane, tool, json!({}))) {
                    assert_eq!(rig.exchange(&request).unwrap()["id"], json!(request.id));
                }
            });
        }
    });
}

fn a_frame_may_come_bytewise_and_end_in_crlf() {
    let frame = OK.replace("{}", r#"{"unit":"µs 🧪"}"#) + "\r\n";
    let response = Rig::puppet(&[Act::Read, Act::Drip(frame)]).ask().unwrap();
    assert_eq!(response["result"]["unit"], "µs 🧪");
}

fn a_frame_without_its_line_end_is_not_a_response() {
    let rig = Rig::puppet(&[Act::Read, Act::Write(OK.into()), Act::CloseStdout]);
    assert_unknown(rig.ask(), "ended in a frame");
}

fn a_result_is_not_unwrapped() {
    let wrapped = json!({"result": {"content": []}});
    let rig = Rig::puppet(&[Act::Read, say(&OK.replace("{}", &wrapped.to_string()))]);
    assert_eq!(rig.ask().unwrap()["result"], wrapped);
}

fn an_error_reply_is_returned_whole_and_fences() {
    for step in [Step::ProtocolError, Step::ToolError] {
        let scenario = Scenario::default().once("identify", [step]);
        let (rig, request) = (
            Rig::scope(&scenario),
            call(Lane::Ordinary, "identify", json!({})),
        );
        let expected = FakeServer::new(scenario).exchange(&request);
        assert_eq!(rig.exchange(&request), expected);
        assert!(rig.while_live(&mut || panic!("committed")).is_err());
        rig.assert_fenced("error");
    }
}

fn a_duplicate_response_fences() {
    let rig = Rig::puppet(&[Act::Read, say(&format!("{OK}\n{OK}"))]);
    rig.ask().unwrap();
    rig.assert_fenced("repeats");
}

fn an_id_is_never_used_twice() {
    let (rig, mut request) = (Rig::puppet(&[Act::Read, say(OK)]), list(Lane::Ordinary));
    rig.exchange(&request).unwrap();
    assert_not_sent(rig.exchange(&request), "used before");
    request.lane = Lane::Protective;
    assert_not_sent(rig.exchange(&request), "used before");
    assert_eq!(rig.received().len(), 3);
}

fn pings_are_answered_other_requests_refused_and_notifications_ignored() {
    let rig = Rig::puppet(&[
        Act::Read,
        say(NOTICE),
        say(r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#),
        say(r#"{"jsonrpc":"2.0","id":"x","method":"sampling/createMessage","params":{}}"#),
        say(OK),
    ]);
    rig.ask().unwrap();
    let [pong, refusal] = &rig.received()[3..] else {
        panic!("two replies were due");
    };
    assert_eq!(*pong, json!({"jsonrpc": "2.0", "id": 7, "result": {}}));
    assert_eq!(refusal["id"], "x");
    assert_eq!(refusal["error"]["code"], -32601);
}

fn a_ping_is_answered_between_calls() {
    let ping = say(r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#);
    let (go, done) = (Act::Await("go".into()), Act::Touch("done".into()));
    let rig = Rig::puppet(&[Act::Read, say(OK), go, ping, Act::Read, done]);
    rig.ask().unwrap();
    rig.touch("go");
    rig.await_file("done");
    assert_eq!(rig.received()[3]["id"], 7);
}

fn an_issued_request_is_cancelled_once_and_never_sent_again() {
    let rig = Rig::puppet(&[Act::Read, Act::Touch("read".into())]);
    let request = list(Lane::Ordinary);
    cancel_once_read(&rig, &request);
    rig.assert_fenced("cancelled");
    assert_eq!(
        rig.methods()[2..],
        ["tools/list", "notifications/cancelled"]
    );
    assert_eq!(rig.received()[3]["params"]["requestId"], json!(request.id));
}

fn a_timeout_is_unknown_and_cancels() {
    let rig = Rig::puppet(&[Act::Read, say(OK)]);
    rig.ask().unwrap();
    let mut request = list(Lane::Ordinary);
    request.deadline = Instant::now() + Duration::from_millis(300);
    assert_unknown(rig.exchange(&request), "deadline");
    rig.assert_fenced("deadline");
    assert_eq!(
        rig.methods()[3..],
        ["tools/list", "notifications/cancelled"]
    );
}

fn a_protective_request_is_never_called_off() {
    let rig = Rig::puppet(&[Act::Read, Act::Touch("read".into())]);
    cancel_once_read(&rig, &list(Lane::Protective));
    assert_eq!(rig.methods()[2..], ["tools/list"]);
}

fn a_withdrawn_or_overdue_request_is_not_sent_and_fences_nothing() {
    let rig = Rig::puppet(&[Act::Read, say(OK)]);
    let (withdrawn, mut overdue) = (list(Lane::Ordinary), list(Lane::Ordinary));
    withdrawn.cancellation.withdraw();
    overdue.deadline = Instant::now();
    assert_not_sent(rig.exchange(&withdrawn), "withdrawn");
    assert_not_sent(rig.exchange(&overdue), "deadline");
    assert_eq!(rig.state(), OwnerState::New);
    rig.ask().unwrap();
    assert_eq!(rig.received().len(), 3);
}

fn a_request_withdrawn_after_it_left_is_still_awaited() {
    let (read, go) = (Act::Touch("read".into()), Act::Await("go".into()));
    let (rig, request) = (
        Rig::puppet(&[Act::Read, read, go, say(OK)]),
        list(Lane::Ordinary),
    );
    thread::scope(|threads| {
        threads.spawn(|| rig.exchange(&request).unwrap());
        rig.await_file("read");
        request.cancellation.withdraw();
        rig.touch("go");
    });
    assert_eq!(rig.loss(), None);
}

fn a_late_success_retires_nothing() {
    let rig = Rig::puppet(&[
        Act::Grandchild { leaves_group: true },
        Act::Read,
        Act::Touch("read".into()),
        Act::Read,
        say(OK),
        Act::Touch("answered".into()),
    ]);
    let request = list(Lane::Ordinary);
    cancel_once_read(&rig, &request);
    rig.await_file("answered");
    until(|| rig.state() == OwnerState::RetirementUnconfirmed);
    assert!(rig.retains(request.id));
    rig.touch("leave");
    rig.assert_fenced("cancelled");
    assert!(!rig.retains(request.id));
}

fn a_cancellation_that_cannot_be_written_does_not_strand_the_child() {
    let (read, hang) = (Act::Touch("read".into()), Act::Await("never".into()));
    let rig = Rig::puppet(&[Act::Read, Act::CloseStdin, read, hang]);
    cancel_once_read(&rig, &list(Lane::Ordinary));
    rig.assert_fenced("cancelled");
}

fn cancellation_racing_a_reply_gives_the_reply_or_one_cancellation() {
    for head_start in 0..20 {
        let rig = Rig::puppet(&[Act::Read, say(OK), Act::Read, say(OK)]);
        rig.ask().unwrap();
        let request = list(Lane::Ordinary);
        let outcome = thread::scope(|threads| {
            threads.spawn(|| {
                thread::sleep(Duration::from_micros(15) * head_start);
                request.cancellation.cancel();
            });
            rig.exchange(&request)
        });
        let expected: &[Value] = match outcome {
            Ok(_) => &["tools/list".into()],
            Err(mhp::controlled::Unanswered::NotSent(_)) => &[],
            Err(_) => &["tools/list".into(), "notifications/cancelled".into()],
        };
        assert_eq!(rig.loss().is_some(), expected.len() == 2);
        assert_eq!(rig.methods()[3..], *expected);
    }
}

trials! {
    every_tool_answers_over_the_pipe_as_it_does_in_process,
    a_stop_is_answered_while_an_ordinary_call_is_held,
    busy_lanes_never_mix_their_frames_or_responses,
    a_frame_may_come_bytewise_and_end_in_crlf,
    a_frame_without_its_line_end_is_not_a_response,
    a_result_is_not_unwrapped,
    an_error_reply_is_returned_whole_and_fences,
    a_duplicate_response_fences,
    an_id_is_never_used_twice,
    pings_are_answered_other_requests_refused_and_notifications_ignored,
    a_ping_is_answered_between_calls,
    an_issued_request_is_cancelled_once_and_never_sent_again,
    a_timeout_is_unknown_and_cancels,
    a_protective_request_is_never_called_off,
    a_withdrawn_or_overdue_request_is_not_sent_and_fences_nothing,
    a_request_withdrawn_after_it_left_is_still_awaited,
    a_late_success_retires_nothing,
    a_cancellation_that_cannot_be_written_does_not_strand_the_child,
    cancellation_racing_a_reply_gives_the_reply_or_one_cancellation,
}
