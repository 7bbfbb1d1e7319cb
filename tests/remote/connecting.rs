use std::process::Command;

use mhp::client::Untyped;
use mhp::http::Http;
use mhp::{Action, Device, ErrorKind, Remote, RunError, Schema, Setting, Signal};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use rustix::process::{Pid, Signal as Kill, kill_process, test_kill_process};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::child;
use crate::proxy::Proxy;
use crate::rig::{self, Stirrer};
use crate::served::serve_http;

const TOKEN: &str = "a-token-for-these-tests";

trials! {
    every_mismatch_is_reported_at_once,
    the_device_may_be_tighter_and_have_more,
    a_bad_target_is_named_with_its_fix,
    the_last_handle_closes_the_childs_input_and_reaps_it,
    a_child_that_dies_fences_its_job_and_takes_no_more,
    a_child_that_never_answers_or_ends_is_ended,
    another_device_at_the_same_url_gets_no_effect,
    tls_needs_the_authority_and_the_token,
    the_environment_gives_a_token_and_no_proxy,
}

#[derive(Device, Default)]
#[device(class = "pump")]
struct OtherPump {
    #[signal(read = |_, _| Ok(0.0))]
    clamped: Signal<f64>,
    #[signal(unit = "uL", read = |_, _| Ok(0.0))]
    delivered: Signal<f64>,
    #[signal(read = |_, _| Ok(true))]
    runing: Signal<bool>,
    #[setting(cell, unit = "mL/min", min = 0.01, max = 5)]
    rate: Setting<f64>,
    #[action(run = |_, _, _, _| Ok(()), approval = confirm)]
    dispense: Action<Amount>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Amount {
    amount: f64,
}

fn every_mismatch_is_reported_at_once() {
    let server = serve_http(&Pump::simulated(Speed::default()).0.start().unwrap());
    let error = Device::<OtherPump>::connect(server.url()).unwrap_err();
    let expected = [
        "signal `runing`: the device has none; did you mean `running`?",
        "signal `clamped`: its type is boolean, not number",
        "signal `delivered`: its unit is mL, not uL",
        "setting `rate`: the device takes values above 5",
        "action `dispense`, field `amount`: the device has none; use one of: volume",
        "action `dispense`: the device also requires `volume`",
        "action `dispense`: the device asks for less approval than the driver",
    ];
    assert_eq!(error.data()["mismatches"], json!(expected), "{error}");
    assert!(error.to_string().ends_with(&expected.join("\n  ")));
}

fn the_device_may_be_tighter_and_have_more() {
    #[derive(Device, Default)]
    #[device(class = "pump")]
    struct AnyPump {
        #[setting(cell, unit = "mL/min", min = 0, max = 100)]
        rate: Setting<f64>,
    }
    let server = serve_http(&Pump::simulated(Speed::default()).0.start().unwrap());
    let device = Device::connect_as(&AnyPump::default(), server.url()).unwrap();
    let pump = device.control().unwrap();
    let pump = pump.write(AnyPump::RATE, 2.0).run().unwrap();
    let refused = pump.write(AnyPump::RATE, 50.0).run().unwrap_err();
    assert_eq!(refused.error().kind(), ErrorKind::LimitViolation);

    let server = serve_http(&Gc::simulated(Speed::default()).0.start().unwrap());
    Device::<Gc>::connect(server.url()).unwrap();
}

fn a_bad_target_is_named_with_its_fix() {
    let server = serve_http(&rig::start().0);
    let cases = [
        ("pump-01".to_owned(), "give `stdio:<command>`, or a URL"),
        ("stdio: ".to_owned(), "give a command"),
        ("stdio:pump 'open".to_owned(), "into words"),
        ("stdio:./no-such-pump".to_owned(), "cannot start `./no-such"),
        ("stdio:true".to_owned(), "`true` "),
        ("http://".to_owned(), "give the URL as"),
        (format!("{}?a=1", server.url()), "give the URL as"),
        (format!("{}/elsewhere", server.url()), "answered 404"),
    ];
    for (target, part) in cases {
        let error = Device::<Untyped>::connect(&target).unwrap_err();
        assert!(error.to_string().contains(part), "{target}: {error}");
    }
}

fn start_child() -> (Device<Stirrer>, Pid, tempfile::NamedTempFile) {
    let note = tempfile::Builder::new().prefix("a $b ").tempfile().unwrap();
    let device = Device::connect(child::target("as-device", note.path().display())).unwrap();
    let id = std::fs::read_to_string(&note).unwrap().parse().unwrap();
    (device, Pid::from_raw(id).unwrap(), note)
}

fn the_last_handle_closes_the_childs_input_and_reaps_it() {
    let (device, child, note) = start_child();
    let (other, events) = (device.clone(), device.subscribe().unwrap());
    drop(device);
    assert_eq!(other.read(Stirrer::RPM), Ok(0.0));
    drop(other);
    assert_eq!(std::fs::read_to_string(&note).unwrap(), "its input ended");
    assert!(test_kill_process(child).is_err());
    assert_eq!(events.count(), 0);
}

fn a_child_that_dies_fences_its_job_and_takes_no_more() {
    let (device, child, _note) = start_child();
    let job = device.control().unwrap().invoke(Stirrer::STIR, ()).issue();
    kill_process(child, Kill::KILL).unwrap();
    let fenced = job.unwrap().settle().unwrap_err();
    let Err(RunError::Fenced(fenced)) = fenced.reconcile().wait() else {
        panic!("nobody can say what became of the job");
    };
    assert!(device.estop("it died").is_err());
    let stirrer = fenced.recover_without_outcome(mhp::PersonsWord::given());
    let refused = stirrer.unwrap().write(Stirrer::SPEED, 1.0).issue();
    assert_eq!(refused.unwrap_err().error.data()["reason"], "not_sent");
}

fn a_child_that_never_answers_or_ends_is_ended() {
    let note = tempfile::NamedTempFile::new().unwrap();
    let file = note.path().display();
    let target = format!("stdio:sh -c 'echo $$ > {file}; exec sleep 3600'");
    let remote = Remote::new(target).timeout(std::time::Duration::from_millis(10));
    let error = Device::<Untyped>::connect(remote).unwrap_err();
    assert!(error.to_string().contains("timed out"), "{error}");
    let id = std::fs::read_to_string(&note).unwrap().trim().parse();
    assert!(test_kill_process(Pid::from_raw(id.unwrap()).unwrap()).is_err());
}

fn another_device_at_the_same_url_gets_no_effect() {
    let server = serve_http(&rig::start().0);
    let (address, device) = (server.address(), Device::connect(server.url()).unwrap());
    drop(server);
    let (other, motor) = rig::start_with("{}");
    let _server = other.serve_http(Http::at(address).bind().unwrap()).unwrap();
    let write = device.control().unwrap().write(Stirrer::SPEED, 1.0);
    let refused = write.issue().unwrap_err().to_string();
    assert!(refused.contains("restarted as `stirrer-01`"), "{refused}");
    assert!(motor.writes().is_empty());

    let stop = device.estop("smoke").unwrap();
    assert!(!stop.report().stopped, "it was another that stopped");
    let unproved = stop.observe().unwrap_err().to_string();
    assert!(unproved.contains("restarted as `stirrer-01`"), "{unproved}");
}

fn tls_needs_the_authority_and_the_token() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let authority = tempfile::NamedTempFile::new().unwrap();
    let http = Http::at(0).token(TOKEN);
    let http = http.tls(own.cert.pem(), own.signing_key.serialize_pem());
    let server = rig::start().0.serve_http(http.bind().unwrap()).unwrap();
    let trusting = Remote::new(server.url()).ca_file(authority.path());
    let assert_fails = |remote: Remote, part: &str| {
        let error = Device::<Stirrer>::connect(remote.clone()).unwrap_err();
        assert!(error.to_string().contains(part), "{error}");
        assert!(!format!("{error:?} {remote:?}").contains(TOKEN));
    };
    assert_fails(trusting.clone(), "no PEM certificate");
    std::fs::write(&authority, own.cert.pem()).unwrap();
    assert_fails(Remote::new(server.url()).token(TOKEN), "as the CA file");
    assert_fails(trusting.clone().token("another"), "set MHP_TOKEN");
    assert_fails(trusting.clone().token(format!("{TOKEN}\nx")), "one line");

    let device = Device::<Stirrer>::connect(trusting.token(TOKEN)).unwrap();
    assert_eq!(device.read(Stirrer::RPM), Ok(0.0));
    _ = device.subscribe().unwrap();
}

fn the_environment_gives_a_token_and_no_proxy() {
    let listener = Http::at(0).token(TOKEN).bind().unwrap();
    let server = rig::start().0.serve_http(listener).unwrap();
    let proxy = Proxy::before(server.address());
    let status = Command::new(std::env::current_exe().unwrap())
        .args(["as-caller", &server.url()])
        .env_clear()
        .envs([("MHP_TOKEN", TOKEN), ("ALL_PROXY", &proxy.url)])
        .status();
    assert!(status.unwrap().success());
    assert_eq!(proxy.with(|state| state.connections), 0);
}
