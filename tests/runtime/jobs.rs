use std::thread;
use std::time::Duration;

use mhp::record::JobState;
use mhp::{DeviceState, ErrorKind, Event, Job, Outcome, PersonsWord, Progress};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_job_announces_its_start_its_progress_and_its_end() {
    let (device, _) = start(Stirrer::running(|_, job| {
        for fraction in [0.25, 0.2501, f64::NAN, 0.66666, 7.0] {
            job.progress(fraction);
        }
        Ok(4.5)
    }));
    let mut events = device.subscribe().unwrap();
    let retired = stir(&device).settle().unwrap();
    let receipt = retired.receipt().unwrap();
    assert_eq!(
        (receipt.outcome, receipt.result()),
        (Outcome::Done, &json!(4.5))
    );

    let seen = drain(&mut events).into_iter().map(|event| match event {
        Event::JobStarted { job } | Event::JobProgress { job, .. } | Event::JobFinished { job } => {
            (job.state, job.progress)
        }
        other => panic!("{other:?}"),
    });
    let running = [0.0, 0.25, 0.667, 1.0].map(|progress| (JobState::Running, progress));
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [&running[..], &[(JobState::Done, 1.0)]].concat()
    );
}

/// The progress events of a job whose handler is `report`.
fn reported(report: fn(&Job)) -> Vec<Event> {
    let (device, _) = start(Stirrer::running(move |_, job| {
        report(job);
        Ok(1.0)
    }));
    let mut events = device.subscribe().unwrap();
    let retired = stir(&device).settle().unwrap();
    assert_eq!(retired.receipt().unwrap().outcome, Outcome::Done);
    let mut events = drain(&mut events);
    events.retain(|event| matches!(event, Event::JobProgress { .. }));
    events
}

#[test]
fn the_details_of_progress_travel_beside_the_job() {
    let events = reported(|job| {
        job.progress_with(0.5, [("cycle", 1.into()), ("phase", "ramp".into())]);
        job.progress_with(0.5, [("cycle", 2.into())]);
        job.progress_with(f64::NAN, [("cycle", 3.into())]);
        job.progress(0.75);
    });
    let on_the_wire = events.iter().map(|event| {
        let mut frame = json!(event);
        assert_eq!(
            serde_json::from_value::<Event>(frame.clone()).unwrap(),
            *event
        );
        frame["params"]["job"] = frame["params"]["job"]["progress"].take();
        frame["params"].take()
    });
    let expected = [
        json!({"job": 0.5, "cycle": 1, "phase": "ramp"}),
        json!({"job": 0.5, "cycle": 2}),
        json!({"job": 0.5, "cycle": 3}),
        json!({"job": 0.75}),
    ];
    assert_eq!(on_the_wire.collect::<Vec<_>>(), expected);
}

#[test]
fn details_that_cannot_be_sent_give_way_to_the_reason() {
    let events = reported(|job| {
        job.progress_with(0.1, [("job", 1.into())]);
        job.progress_with(0.2, [("cycle", 1.into()), ("state", "hot".into())]);
        job.progress_with(0.3, [("trace", vec![1000; 1000].into())]);
    });
    assert_eq!(events.len(), 3);
    for (event, cause) in events.iter().zip(["`job`", "`state`", "4096 bytes"]) {
        let Event::JobProgress { details, .. } = event else {
            panic!("{event:?}");
        };
        assert_eq!(details.len(), 1);
        let reason = details["details_omitted"].as_str().unwrap();
        assert!(reason.contains(cause), "{reason}");
    }
}

/// Its job waits at the hold, passes a checkpoint, then runs the motor.
fn with_a_checkpoint(hold: &Hold) -> Stirrer {
    let hold = hold.clone();
    Stirrer::running(move |link, job| {
        hold.wait_here();
        job.checkpoint()?;
        send(link, "run").map(|_| 1.0)
    })
}

#[test]
fn a_paused_job_holds_at_its_checkpoint_until_it_is_resumed() {
    let hold = Hold::default();
    let (device, motor) = start(with_a_checkpoint(&hold));
    let job = stir(&device);
    assert!(job.pause().unwrap().paused);
    hold.release();
    let Progress::Pending(job) = job.poll(Duration::from_millis(50)) else {
        panic!("the job ran past its checkpoint");
    };
    assert_eq!((motor.log(), state(&device)), (vec![], DeviceState::Busy));
    job.resume().unwrap();
    job.wait().unwrap();
    assert_eq!(motor.log(), ["run"]);
}

#[test]
fn a_paused_job_resumes_only_while_its_interlocks_hold() {
    let (hold, motor) = (Hold::default(), Motor::default());
    let rules = package("", "actions: [{name: stir, interlocks: [lid_closed]}]");
    let builder = motor.under(with_a_checkpoint(&hold)).package(rules);
    let device = builder.simulated().start().unwrap();
    let job = stir(&device);
    job.pause().unwrap();
    hold.release();
    motor.world().lid = Lid::Open;
    assert_eq!(job.resume().unwrap_err().kind(), ErrorKind::InterlockOpen);
    assert!(job.job().unwrap().paused);
}

#[test]
fn a_cancel_before_any_effect_needs_no_stop() {
    let hold = Hold::default();
    let (device, motor) = start(with_a_checkpoint(&hold));
    let job = stir(&device);
    job.pause().unwrap();
    hold.release();
    job.cancel().unwrap();
    cancelled(job.wait());
    assert_eq!((motor.log(), state(&device)), (vec![], DeviceState::Idle));
}

#[test]
fn a_cancel_runs_the_stop_and_lifts_its_own_latch() {
    let (device, motor) = start(Stirrer::default());
    let job = stir(&device);
    motor.wait_for("run");
    job.cancel().unwrap();
    let (control, _) = cancelled(job.wait());
    control.write(Stirrer::SPEED, 1.0).run().unwrap();
    assert_eq!(motor.log(), ["run", "stop", "speed 1"]);
}

#[test]
fn a_cancel_never_lifts_an_estop() {
    let (device, motor) = start(Stirrer::default());
    let reply = Hold::default();
    motor.world().slow_stop = Some(reply.clone());
    let job = stir(&device);
    motor.wait_for("run");
    job.cancel().unwrap();
    reply.wait_until_reached();
    thread::scope(|scope| {
        scope.spawn(|| device.estop("test").unwrap());
        eventually("the latch", || state(&device) == DeviceState::Estop);
        reply.release();
    });
    cancelled(job.wait());
    assert_eq!(state(&device), DeviceState::Estop);
}

#[test]
fn a_cancel_whose_stop_is_not_observed_is_a_fault() {
    let (device, motor) = start(Stirrer::default());
    motor.world().brake = Brake::Slips;
    let job = stir(&device);
    motor.wait_for("run");
    job.cancel().unwrap();
    let control = fenced(job.wait()).recover_without_outcome(PersonsWord::given());
    let (_, error) = refused(control.unwrap().write(Stirrer::SPEED, 1.0).run());
    assert_eq!(error.kind(), ErrorKind::DeviceFault);
    assert_says(error, "not observed");
}

#[test]
fn a_handler_that_winds_down_by_itself_is_cancelled_without_the_stop() {
    let (device, motor) = start(Stirrer::running(|link, job| {
        let link = send(link, "run")?;
        job.sleep(PATIENCE).unwrap_err();
        send(link, "ramp down").map(|_| 0.5)
    }));
    let job = stir(&device);
    job.cancel().unwrap();
    cancelled(job.wait());
    assert_eq!(motor.log(), ["run", "ramp down"]);
    assert_eq!(device.jobs().unwrap()[0].result, 0.5);
}

#[test]
fn a_cancel_that_no_checkpoint_saw_leaves_the_job_done() {
    let hold = Hold::default();
    let handlers = hold.clone();
    let (device, _) = start(Stirrer::running(move |_, _| {
        handlers.wait_here();
        Ok(1.0)
    }));
    let job = stir(&device);
    job.cancel().unwrap();
    hold.release();
    assert_eq!(job.wait().unwrap().1, 1.0);
}

#[test]
fn only_during_job_settings_and_concurrent_actions_run_beside_a_job() {
    let (device, motor) = start(Stirrer::default());
    let job = stir(&device);
    motor.wait_for("run");
    let job = job.write(Stirrer::SPEED, 5.0).run().unwrap();
    let (job, ()) = job.invoke(Stirrer::BEEP, ()).run().unwrap();

    let (control, id) = job.detach().unwrap();
    let (_, error) = refused(control.invoke(Stirrer::DOSE, Dose { volume: 1.0 }).run());
    assert_eq!(error.kind(), ErrorKind::DeviceBusy);
    assert_says(error, &id);
    assert_eq!(device.job(&id).unwrap().state, JobState::Running);
    assert_eq!(motor.log(), ["run", "speed 5", "beep"]);
}

#[test]
fn an_action_that_does_not_declare_it_is_neither_paused_nor_cancelled() {
    let (device, motor) = start(Stirrer::default());
    let delay = motor.delay_next();
    let job = device
        .untyped()
        .control()
        .unwrap()
        .invoke_named("beep", json!({}));
    let job = job.issue().unwrap();
    assert_eq!(job.pause().unwrap_err().kind(), ErrorKind::NotSupported);
    assert_eq!(job.cancel().unwrap_err().kind(), ErrorKind::NotSupported);
    delay.release();
    job.wait().unwrap();
}
