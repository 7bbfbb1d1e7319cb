//! A person as a link.

use std::sync::Arc;
use std::time::Duration;

use mhp::client::{Events, Issued};
use mhp::driver::{Acknowledgement, Rules};
use mhp::record::JobState;
use mhp::request::{Cleared, Gives, Pending};
use mhp::{Action, Control, Device, DeviceState, Event, Fault, Job, Operator, Setting};
use serde_json::json;

use crate::{Running, assert_fails, assert_refused, assert_unknown, try_start};

#[derive(Device, Default)]
#[device(class = "centrifuge", link = Operator)]
struct Centrifuge {
    #[setting(max = 15000, write = Self::request_speed)]
    speed: Setting<u32>,
    #[setting(write = Self::await_brake)]
    brake: Setting<bool>,
    #[action(run = Self::spin, long, cancellable)]
    spin: Action<(), Option<String>>,
}

impl Centrifuge {
    fn request_speed(&self, operator: Control<Operator>, speed: u32) -> Result<(), Fault> {
        operator
            .tell(format_args!("Set the speed to {speed}."))
            .run()?;
        Ok(())
    }

    fn await_brake(&self, operator: Control<Operator>, _: bool) -> Result<(), Fault> {
        operator.ask("Set the brake.").run()?;
        Ok(())
    }

    fn spin(&self, operator: Control<Operator>, _: &Job) -> Result<Option<String>, Fault> {
        Ok(operator.ask("Spin the tubes.").run()?.1)
    }
}

fn bench() -> (Running<Centrifuge>, Events) {
    let centrifuge = try_start(Device::builder(Centrifuge::default()), json!({})).unwrap();
    let events = centrifuge.subscribe().unwrap();
    (centrifuge, events)
}

type Spinning = Issued<Centrifuge, Gives<Option<String>>, Rules<Cleared, false, false, true>>;

fn start_spin(centrifuge: &Device<Centrifuge>) -> Pending<Control<Centrifuge>, Spinning> {
    let request = centrifuge.control().unwrap().invoke(Centrifuge::SPIN, ());
    request.issue().unwrap()
}

fn next_instruction(events: &mut Events) -> (String, Option<Arc<str>>) {
    loop {
        if let Event::Instruction { text, job } =
            events.next_within(Duration::from_secs(30)).unwrap()
        {
            return (text, job);
        }
    }
}

fn word(job: &str, done: bool) -> Acknowledgement {
    let (job, notes) = (job.into(), Some("one tube cracked".into()));
    Acknowledgement { job, done, notes }
}

#[test]
fn a_job_waits_until_a_person_acknowledges_it() {
    let (centrifuge, mut events) = bench();
    let spin = start_spin(&centrifuge);
    let (text, job) = next_instruction(&mut events);
    let waiting = spin.job().unwrap();
    assert_eq!(
        (text.as_str(), job.as_ref()),
        ("Spin the tubes.", Some(&waiting.id))
    );
    assert_eq!(
        (waiting.state, waiting.waiting),
        (JobState::WaitingOperator, Some(text))
    );
    let acknowledge = spin.invoke(Acknowledgement::key(), word(&waiting.id, true));
    let (spin, ()) = acknowledge.approve(|_| true).unwrap().run().unwrap();
    assert_eq!(spin.wait().unwrap().1.as_deref(), Some("one tube cracked"));
}

#[test]
fn only_a_person_can_acknowledge_and_only_a_waiting_job() {
    let (centrifuge, mut events) = bench();
    let spin = start_spin(&centrifuge);
    next_instruction(&mut events);
    let (_, job) = spin.detach().unwrap();
    let control = centrifuge.untyped().control().unwrap();
    let unapproved = control
        .invoke_named("acknowledge", json!({"job": &*job}))
        .run();
    assert_eq!(
        unapproved.unwrap_err().error().kind(),
        mhp::ErrorKind::ApprovalRequired
    );
    let stray = centrifuge
        .control()
        .unwrap()
        .invoke(Acknowledgement::key(), word("job_0", true));
    assert_refused(stray.approve(|_| true).unwrap().run(), "is not waiting");
    assert_eq!(
        centrifuge.job(&job).unwrap().state,
        JobState::WaitingOperator
    );
}

#[test]
fn work_that_was_not_completed_has_an_unknown_outcome() {
    let (centrifuge, mut events) = bench();
    let spin = start_spin(&centrifuge);
    let job = next_instruction(&mut events).1.unwrap();
    let acknowledge = spin.invoke(Acknowledgement::key(), word(&job, false));
    let (spin, ()) = acknowledge.approve(|_| true).unwrap().run().unwrap();
    assert_unknown(spin.wait(), "one tube cracked");
    assert_eq!(centrifuge.state(), DeviceState::Fault);
}

#[test]
fn a_stop_or_a_cancel_ends_the_wait_and_tells_the_operator() {
    for is_cancel in [false, true] {
        let (centrifuge, mut events) = bench();
        let spin = start_spin(&centrifuge);
        next_instruction(&mut events);
        match is_cancel {
            true => drop(spin.cancel().unwrap()),
            false => assert_fails(centrifuge.estop("test"), "has no stop"),
        }
        assert!(next_instruction(&mut events).0.contains("STOP"));
        let control = assert_unknown(spin.wait(), "spin");
        assert_refused(control.reset().run(), "a person must check");
        let reset = centrifuge
            .control()
            .unwrap()
            .reset()
            .approve(|_| true)
            .unwrap();
        reset.run().unwrap();
    }
}

#[test]
fn a_setting_tells_the_operator_and_cannot_wait_for_them() {
    let (centrifuge, mut events) = bench();
    let control = centrifuge
        .control()
        .unwrap()
        .write(Centrifuge::SPEED, 3000)
        .run()
        .unwrap();
    assert_eq!(
        next_instruction(&mut events),
        ("Set the speed to 3000.".into(), None)
    );
    assert_refused(control.write(Centrifuge::BRAKE, true).run(), "use `tell`");
}
