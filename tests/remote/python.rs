//! Against Python's server. `MHP_PYTHON` names a Python that has `openmhp`.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use mhp::methods::Draft;
use mhp::{Device, DeviceState, ErrorKind, Event, PersonsWord, Progress, RunError};
use mhp_fixtures::pump::{Dose, Pump};
use mhp_fixtures::thermocycler::{Protocol, Step, Thermocycler};
use serde_json::json;

use crate::proxy::{Mishap, Proxy};
use crate::served::{Over, await_event};

const PUMP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/remote/pump.py");

trials! {
    a_lost_reply_is_never_resent_or_reconciled,
    an_approval_holds_its_method_to_the_version_shown,
    ; each:
    the_typed_program_runs,
    its_stop_is_only_an_acknowledgement,
    an_error_after_the_gate_is_no_refusal,
}

fn python() -> String {
    std::env::var("MHP_PYTHON").expect("MHP_PYTHON names a Python with openmhp")
}

struct Server(Child, SocketAddr);

impl Server {
    fn start() -> Self {
        let mut command = Command::new(python());
        command.args([PUMP, "http"]).stderr(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let port = lines.next().unwrap().unwrap().parse().unwrap();
        Self(child, ([127, 0, 0, 1], port).into())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn pump(over: Over) -> (Option<Server>, Device<Pump>) {
    let server = (over == Over::Http).then(Server::start);
    let target = match &server {
        Some(Server(_, address)) => format!("http://{address}"),
        None => format!("stdio:'{}' '{PUMP}'", python()),
    };
    (server, Device::connect(target).unwrap())
}

fn the_typed_program_runs(over: Over) {
    let (_server, device) = pump(over);
    let pump = device.control().unwrap().write(Pump::RATE, 2.5).run();
    let refused = pump.unwrap().write(Pump::RATE, 0.5).issue().unwrap_err();
    assert_eq!(refused.error.kind(), ErrorKind::LimitViolation);
    let dose = (refused.request.abandon()).invoke(Pump::DISPENSE, Dose { volume: 1.5 });
    let (pump, dispensed) = dose.run().unwrap();
    assert_eq!(dispensed.volume, 1.5);

    let purge = pump.invoke(Pump::PURGE, ());
    assert!(purge.dry_run().unwrap().obstacles.needs_approval);
    let purge = purge.approve(|it| it.to_string() == "run purge on pump-py");
    let (pump, ()) = purge.unwrap().run().unwrap();
    assert_eq!(device.read(Pump::DOSES), Ok(2));

    let job = pump.invoke(Pump::DISPENSE, Dose { volume: 10.0 }).issue();
    let job = job.unwrap();
    assert!(device.status().unwrap().lease.is_some());
    job.cancel().unwrap();
    assert!(matches!(job.wait(), Err(RunError::Cancelled { .. })));
    assert_eq!(device.status().unwrap().lease, None);
    let trace = device.untyped().read_named("trace");
    assert_eq!(trace, Ok(json!([null, null, "a \"NaN\" \\", null])));
}

fn its_stop_is_only_an_acknowledgement(over: Over) {
    let (_server, device) = pump(over);
    let mut events = device.subscribe().unwrap();
    let stop = device.estop("smoke").unwrap();
    assert!(stop.report().acknowledged && !stop.report().stopped);
    assert_eq!(stop.observe().unwrap_err().kind(), ErrorKind::NotSupported);
    let event = await_event(&mut events, |it| matches!(it, Event::Estop { .. }));
    assert!(matches!(event, Event::Estop { report, .. } if report == *stop.report()));

    // Python would carry out a reset that says `dryRun`.
    let reset = device.control().unwrap().reset();
    reset.dry_run().unwrap();
    let reset = reset.approve(|_| false).err().unwrap().request;
    assert_eq!(device.status().unwrap().state, DeviceState::Estop);
    reset.run().unwrap();
    assert_eq!(device.status().unwrap().state, DeviceState::Idle);
}

fn an_error_after_the_gate_is_no_refusal(over: Over) {
    let (_server, device) = pump(over);
    let write = device.control().unwrap().write(Pump::RATE, 19.0).issue();
    let fenced = write.unwrap().settle().unwrap_err();
    let pump = fenced.recover_without_outcome(PersonsWord::given());
    let refused = pump.unwrap().write(Pump::RATE, 2.0).issue().unwrap_err();
    assert_eq!(refused.error.kind(), ErrorKind::DeviceFault);

    let pump = refused.request.abandon().reset().run().unwrap();
    let jammed = pump.invoke(Pump::DISPENSE, Dose { volume: 9.0 }).run();
    assert!(matches!(jammed, Err(RunError::Fenced(_))));
}

fn a_lost_reply_is_never_resent_or_reconciled() {
    let server = Server::start();
    let proxy = Proxy::before(server.1);
    let device = Device::<Pump>::connect(&proxy.url).unwrap();
    let mut events = device.subscribe().unwrap();
    proxy.spoil_next("actions/invoke", Mishap::CutReply(0));
    let dose = (device.control().unwrap()).invoke(Pump::DISPENSE, Dose { volume: 1.0 });
    let fenced = dose.issue().unwrap().settle().unwrap_err();
    await_event(&mut events, |it| matches!(it, Event::JobFinished { .. }));

    let Progress::Fenced(fenced) = fenced.reconcile() else {
        panic!("this device has no receipts");
    };
    let last = proxy.with(|state| state.methods.last().cloned());
    assert_eq!(last.as_deref(), Some("actions/invoke"));
    let pump = fenced.recover_without_outcome(PersonsWord::given());
    assert_eq!(pump.unwrap().read(Pump::DOSES), Ok(1));
    assert_eq!(proxy.count("actions/invoke"), 1);
}

fn an_approval_holds_its_method_to_the_version_shown() {
    const SERVE_A_COPY: &str = "
import pathlib, shutil, sys, openmhp.package, openmhp.transport
own = pathlib.Path(openmhp.__file__).parent / \"devices/thermocycler-01\"
copy = shutil.copytree(own, pathlib.Path(sys.argv[1]) / own.name)
openmhp.transport.serve_stdio(openmhp.package.load_driver(copy))";
    let folder = tempfile::tempdir().unwrap();
    let (python, path) = (python(), folder.path().display());
    let target = format!("stdio:'{python}' -c '{SERVE_A_COPY}' '{path}'");
    let device = Device::<Thermocycler>::connect(target).unwrap();
    let save = |cycles| {
        let (temp, hold_s) = (25.0, 0.0);
        let steps = vec![Step { temp, hold_s }];
        let draft = Draft::new("lab/quick", Protocol { steps, cycles }).compounds(["dna"]);
        (device.methods().save(Thermocycler::RUN_PROTOCOL, draft)).unwrap();
    };
    save(1);
    let run = (device.control().unwrap()).invoke_method(Thermocycler::RUN_PROTOCOL, "lab/quick");
    let run = run.approve(|shown| {
        save(2);
        shown.input["cycles"] == 1
    });
    assert_eq!(run.unwrap().run().unwrap().1.cycles_completed, 1);
}
