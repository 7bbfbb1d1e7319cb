use serde_json::json;

use crate::caller::Caller;
use crate::rig::Stirrer;
use crate::serve;

#[test]
fn a_subscriber_hears_what_happens_from_then_on_and_is_kept_alive() {
    let (server, ..) = serve();
    let mut writer = Caller::of(&server);
    let mut write = |speed| writer.ok("settings/write", json!({"name": "speed", "value": speed}));
    let _earlier = Caller::of(&server).subscribe();
    write(1);
    let mut events = Caller::of(&server).subscribe();
    write(2);
    let event = events.next().unwrap();
    assert_eq!(event["method"], "notifications/settings/changed");
    assert_eq!(event["params"]["value"], 2);

    let mut idle = Caller::of(&server);
    idle.ask("GET /events", "");
    assert_eq!(
        [(); 2].map(|()| idle.chunk().unwrap()),
        [": keepalive\n\n"; 2]
    );
}

#[test]
fn a_stalled_subscriber_holds_nobody_up_and_is_told_exactly_what_it_missed() {
    // Far more than the backlog and the sockets hold.
    const WRITES: u64 = 12_000;
    let (server, device, _) = serve();
    let mut stalled = Caller::of(&server).subscribe();
    let mut prompt = Caller::of(&server).subscribe();
    let label = |number: u64| format!("{number:<2000}");
    let mut control = device.control().unwrap();
    for number in 0..WRITES {
        control = control.write(Stirrer::LABEL, label(number)).run().unwrap();
        assert_eq!(prompt.next().unwrap()["params"]["value"], label(number));
    }

    let (mut next, mut gaps) = (0, 0);
    while next < WRITES {
        let event = stalled.next().unwrap();
        if event["method"] == "notifications/events/gap" {
            next += event["params"]["missed"].as_u64().unwrap();
            gaps += 1;
        } else {
            assert_eq!(event["params"]["value"], label(next));
            next += 1;
        }
    }
    assert!(gaps > 0 && next == WRITES);
}
