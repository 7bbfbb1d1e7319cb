use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use mhp::record::JobState;
use mhp::{Device, DeviceState, ErrorKind, Event, Fault, PersonsWord, Setting};

use crate::rig::*;

#[test]
fn a_stop_is_repeated_behind_a_write_that_lands_late() {
    let (device, motor) = start(Stirrer::default());
    let delay = motor.delay_next();
    let write = device.control().unwrap().write(Stirrer::SPEED, 10.0);
    let write = thread::spawn(|| fenced(write.run()));
    delay.wait_until_reached();

    let stop = device.estop("test").unwrap();
    assert!(!stop.report().stopped);
    assert_says(stop.observe().unwrap_err(), "in flight");
    delay.release();
    let lost = write.join().unwrap();
    assert_eq!(motor.log(), ["stop", "speed 10", "stop"]);

    let proof = device.estop("again").unwrap().observe().unwrap();
    let control = lost.recover_without_outcome(proof).unwrap();
    control.reset().run().unwrap();
    assert_eq!(state(&device), DeviceState::Idle);
}

#[test]
fn not_even_a_persons_word_resets_past_an_effect_in_flight() {
    let (device, motor) = start(Stirrer::default());
    let delay = motor.delay_next();
    let job = stir(&device);
    delay.wait_until_reached();
    device.estop("test").unwrap();

    let control = fenced(job.wait()).recover_without_outcome(PersonsWord::given());
    let (_, error) = refused(control.unwrap().reset().approve(|_| true).unwrap().run());
    assert_eq!(error.kind(), ErrorKind::DeviceBusy);
    delay.release();
    motor.wait_for("run");
    eventually("a reset", || reset(&device).run().is_ok());
    assert!(!motor.world().is_on);
}

#[test]
fn a_fault_that_follows_an_estop_does_not_replace_it() {
    let (device, motor) = start(Stirrer::running(|link, _| {
        link.effect(|motor| {
            motor
                .take("run".into())
                .and(Err::<(), _>(Fault::new("no reply")))
        })
        .run()?;
        Ok(0.0)
    }));
    let delay = motor.delay_next();
    drop(stir(&device));
    delay.wait_until_reached();
    device.estop("test").unwrap();
    delay.release();
    eventually("the fault", || {
        device.status().unwrap().fault_reason.is_some()
    });
    assert_eq!(state(&device), DeviceState::Estop);
}

#[test]
fn a_move_that_someone_else_stopped_is_not_done() {
    let (device, motor) = start(Stirrer::running(|link, _| {
        let link = send(link, "run")?;
        while link.observe(|motor| Ok(motor.world().is_on))? {
            thread::yield_now();
        }
        Ok(1.0)
    }));
    let reply = Hold::default();
    motor.world().slow_stop = Some(reply.clone());
    let job = stir(&device);
    motor.wait_for("run");
    // The handler sees a still motor, and returns, while the stop waits for its reply.
    let job = thread::scope(|scope| {
        scope.spawn(|| device.estop("test").unwrap());
        reply.wait_until_reached();
        let job = job.poll(Duration::from_millis(100));
        reply.release();
        job
    });
    assert_eq!(cancelled(job.wait()).1.kind(), ErrorKind::EStopActive);
    assert_eq!(device.jobs().unwrap()[0].state, JobState::Cancelled);
}

#[test]
fn a_handler_that_wakes_after_a_stop_and_a_reset_sends_nothing() {
    let (hung, (tell, told)) = (Hold::default(), mpsc::channel());
    let hold = hung.clone();
    let (device, motor) = start(Stirrer::running(move |link, _| {
        hold.wait_here();
        tell.send(send(link, "run").is_ok())?;
        Ok(0.0)
    }));
    let job = stir(&device);
    hung.wait_until_reached();

    assert!(device.estop("test").unwrap().report().stopped);
    cancelled(job.wait()).0.reset().run().unwrap();
    hung.release();
    assert!(!told.recv().unwrap());
    assert_eq!(motor.log(), ["stop", "stop"]);
    assert_eq!(state(&device), DeviceState::Idle);
}

#[test]
fn a_device_without_a_stop_never_says_that_it_stopped() {
    #[derive(Device, Default)]
    #[device(class = "lamp")]
    struct Lamp {
        #[setting(cell)]
        lit: Setting<bool>,
    }
    let device = Device::builder(Lamp::default())
        .simulated()
        .start()
        .unwrap();
    let mut events = device.subscribe().unwrap();
    assert_says(device.estop("test").unwrap_err(), "has no stop");
    assert!(matches!(&drain(&mut events)[..], [Event::Estop { report, .. }] if !report.stopped));

    let (control, error) = refused(device.control().unwrap().write(Lamp::LIT, true).run());
    assert_eq!(error.kind(), ErrorKind::EStopActive);
    let control = control.reset().approve(|_| true).unwrap().run().unwrap();
    control.write(Lamp::LIT, true).run().unwrap();
}

#[test]
fn an_unobservable_stop_is_only_acknowledged_and_its_reset_takes_a_person() {
    #[derive(Device, Default)]
    #[device(class = "valve", link = Link, stopped = unobservable)]
    #[device(estop = |_, link| link.effect(|motor| motor.stop()))]
    struct Valve {}
    let motor = Motor::default();
    let device = motor.under(Valve::default()).simulated().start().unwrap();
    let stop = device.estop("test").unwrap();
    assert!(stop.report().acknowledged && !stop.report().stopped);
    assert_says(stop.observe().unwrap_err(), "cannot observe");

    let (control, error) = refused(reset(&device).run());
    assert_eq!(error.kind(), ErrorKind::ApprovalRequired);
    let vouched = control.reset().approve(|_| true).unwrap().issue().unwrap();
    let retired = vouched.settle().unwrap();
    assert_says(&retired.receipt().unwrap().value, "a person's word");
    assert_eq!(state(&device), DeviceState::Idle);
}

#[test]
fn a_stopped_handler_that_asks_nothing_proves_nothing() {
    #[derive(Device, Default)]
    #[device(class = "valve", link = Link, estop = |_, _| Ok(()), stopped = |_, _| Ok(true))]
    struct Hopeful {}
    let device = Motor::default()
        .under(Hopeful::default())
        .simulated()
        .start()
        .unwrap();
    assert!(!device.estop("test").unwrap().report().stopped);
}

#[test]
fn a_motor_that_runs_on_leaves_its_job_unknown_and_refuses_a_reset() {
    let (device, motor) = start(Stirrer::default());
    motor.world().brake = Brake::Slips;
    let job = stir(&device);
    motor.wait_for("run");
    assert!(!device.estop("test").unwrap().report().stopped);

    let control = fenced(job.wait()).recover_without_outcome(PersonsWord::given());
    let (control, error) = refused(control.unwrap().reset().run());
    assert_says(error, "does not read as stopped");
    motor.world().brake = Brake::Works;
    control.reset().run().unwrap();
    assert!(!motor.world().is_on);
}

#[test]
fn a_call_that_was_never_answered_forbids_a_proof_until_a_person_resets() {
    let (device, motor) = start(Stirrer::default());
    motor.world().mishap = Some(Mishap::LoseReply);
    let lost = fenced(device.control().unwrap().write(Stirrer::SPEED, 10.0).run());
    assert_says(
        device.estop("test").unwrap().observe().unwrap_err(),
        "may yet land",
    );

    let control = lost.recover_without_outcome(PersonsWord::given()).unwrap();
    let (control, _) = refused(control.reset().run());
    control.reset().approve(|_| true).unwrap().run().unwrap();
    device.estop("test").unwrap().observe().unwrap();
}

#[test]
fn dropping_the_last_handle_during_a_job_stops_the_motor() {
    let (device, motor) = start(Stirrer::default());
    let events = device.subscribe().unwrap();
    let job = stir(&device);
    motor.wait_for("run");
    drop(device);
    assert_eq!(motor.log(), ["run"]);
    drop(job);
    assert_eq!(motor.log(), ["run", "stop"]);
    let last = events.last();
    assert!(matches!(last, Some(Event::JobFinished { job }) if job.state == JobState::Cancelled));
}

#[test]
fn dropping_the_last_handle_of_an_idle_device_frees_the_driver_and_sends_no_stop() {
    let (alive, freed) = mpsc::channel::<()>();
    let alive = Mutex::new(alive);
    let (device, motor) = start(Stirrer::running(move |link, _| {
        drop(alive.lock());
        send(link, "run").map(|_| 0.0)
    }));
    device
        .control()
        .unwrap()
        .invoke(Stirrer::STIR, ())
        .run()
        .unwrap();
    drop(device);
    assert_eq!(
        freed.recv_timeout(PATIENCE),
        Err(mpsc::RecvTimeoutError::Disconnected)
    );
    assert_eq!(motor.log(), ["run"]);
}
