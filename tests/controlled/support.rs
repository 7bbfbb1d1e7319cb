//! What the tests over a peer in this process share with those over the owned child.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::thread;
use std::time::{Duration, Instant};

use mhp::client::Untyped;
use mhp::controlled::{Bridge, Declaration, McpClientDriver};
use mhp::record::Receipt;
use mhp::{Device, Error, Outcome, Package, PersonsWord};
use mhp_fixtures::rigol::Rigol;
use serde_json::{Value, json};

pub type Scope = Device<Untyped>;

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about");
        thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// The fixture through the stock loader, with deadlines that no test meets unless it shortens them.
pub fn start(bridge: &Bridge, change: impl FnOnce(&mut Declaration)) -> Scope {
    let mut declaration = Rigol::declaration();
    (declaration.request_timeout_ms, declaration.stop_timeout_ms) = (30_000, 10_000);
    change(&mut declaration);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/mhp-fixtures/packages/rigol");
    Device::builder(McpClientDriver::new(declaration.compile().unwrap()))
        .package(Package::open(folder).unwrap())
        .overlay(format!("{folder}/test-overlay.yaml"))
        .link(bridge.clone())
        .start()
        .unwrap()
        .untyped()
}

/// The receipt of an action, or the gate's refusal.
pub fn attempt(scope: &Scope, action: &str, params: Value) -> Result<Receipt, Error> {
    let request = scope.control()?.invoke_named(action, params);
    match request.issue().map_err(|it| it.error)?.settle() {
        Ok(retired) => Ok(retired.receipt().unwrap().clone()),
        Err(fenced) => {
            let receipt = fenced.receipt().unwrap().clone();
            fenced
                .recover_without_outcome(PersonsWord::given())
                .unwrap();
            Ok(receipt)
        }
    }
}

#[track_caller]
pub fn done(scope: &Scope, action: &str, params: Value) -> Value {
    let receipt = attempt(scope, action, params).unwrap();
    assert_eq!(receipt.outcome, Outcome::Done, "{:?}", receipt.error);
    receipt.result().clone()
}

/// The error of an action that ends as `outcome`, having published nothing.
#[track_caller]
pub fn ends_as(outcome: Outcome, scope: &Scope, action: &str, params: Value) -> Error {
    let receipt = attempt(scope, action, params).unwrap();
    assert_eq!(receipt.outcome, outcome, "{action}: {:?}", receipt.error);
    assert_eq!(
        (receipt.result(), &*receipt.artifacts),
        (&Value::Null, &[][..])
    );
    receipt.error.unwrap()
}

pub fn has_proof(scope: &Scope) -> bool {
    scope.query("ping", json!({})).unwrap()["proof"].is_string()
}

pub fn reset(scope: &Scope, with_a_persons_word: bool) -> Result<(), Error> {
    let request = scope.control()?.reset();
    let ran = match with_a_persons_word {
        true => request.approve(|_| true).map_err(|it| it.error)?.run(),
        false => request.run(),
    };
    ran.map(drop).map_err(|it| it.error().clone())
}

/// One session with the stock server.
pub struct Session(PipeWriter, BufReader<PipeReader>);

impl Session {
    pub fn of(scope: &Scope) -> Self {
        let ((input, requests), (frames, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let scope = scope.clone();
        thread::spawn(move || scope.serve(input, output));
        Self(requests, BufReader::new(frames))
    }

    /// The whole reply.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(self.0, "{call}").unwrap();
        let mut frames = (&mut self.1)
            .lines()
            .map(|it| it.unwrap().parse::<Value>().unwrap());
        frames.find(|frame| frame["id"] == 1).unwrap()
    }

    /// The result of a job that is done.
    #[track_caller]
    pub fn invoke(&mut self, request: Value) -> Value {
        let reply = self.ask("actions/invoke", request);
        let mut job = reply["result"]["job"].clone();
        assert!(job.is_object(), "{reply}");
        wait_until(|| {
            job = self.ask("jobs/status", json!({"id": job["id"]}))["result"]["job"].take();
            !job["finished"].is_null()
        });
        assert_eq!(job["state"], "done", "{job}");
        job["result"].take()
    }
}

/// Runs every action that the server lists, and checks one telling value of each result.
pub fn exercise_every_binding(scope: &Scope) {
    #[rustfmt::skip]
    let cases = [
        ("identify", json!({}), "", json!("RIGOL TECHNOLOGIES,DHO804,FAKE0000001,00.00.00")),
        ("run_control", json!({"action": "single"}), "", json!("Sent :SINGle. Trigger status: WAIT")),
        ("get_status", json!({}), "/trigger_status", json!("WAIT")),
        ("configure_channel", json!({"channel": 2, "scale": 0.5}), "/scale_V_per_div", json!("5.000000E-01")),
        ("configure_timebase", json!({"offset": -2}), "/offset_s", json!("-2.000000E+00")),
        ("configure_trigger_edge", json!({"slope": "NEGative"}), "/slope", json!("NEG")),
        ("configure_acquisition", json!({"averages": 16}), "/averages", json!("16")),
        ("configure_cursors", json!({"mode": "TRACk"}), "/mode", json!("TRAC")),
        ("configure_cursors_time", json!({"position_a": 1}), "/mode", json!("MAN")),
        ("configure_cursors_amplitude", json!({"position_a": 2}), "/mode", json!("MAN")),
        ("configure_cursors_current", json!({"voltage_position_b": 5}), "/mode", json!("MAN")),
        ("get_cursor_values", json!({}), "/delta_y", json!("3.000000E+00")),
        ("get_measurement", json!({"item": "VPP"}), "/value", json!(0.8)),
        ("measure_between", json!({"item": "RFDelay"}), "/invalid", json!(true)),
        ("get_waveform", json!({"max_points": 100}), "/points_returned", json!(104)),
        ("get_screenshot", json!({}), "/width", json!(3)),
    ];
    let mut session = Session::of(scope);
    let listed = session.ask("actions/list", json!({}))["result"]["actions"].take();
    let listed = listed.as_array().unwrap();
    assert_eq!(listed.len(), cases.len());
    for (name, params, pointer, expected) in cases {
        let entry = listed.iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(entry["x-cap"], format!("x-cap.sdk-fixture.{name}.v1"));
        let mut result = session.invoke(json!({"name": name, "params": params}));
        if let Some(uri) = result.pointer("/artifact_ref/uri") {
            let read = session.ask("resources/read", json!({"path": uri}));
            result = read["result"]["text"].as_str().unwrap().parse().unwrap();
        }
        assert_eq!(result.pointer(pointer), Some(&expected), "{name}");
    }
    let stop = session.ask("safety/estop", json!({}));
    assert_eq!(stop["result"]["stopped"], true, "{stop}");
}
