use std::thread;

use mhp::client::Untyped;
use mhp::{Device, DeviceState, ErrorKind, Event, Outcome, RunError};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::{Dose, Pump};
use serde_json::json;

use crate::rig::Stirrer;
use crate::served::{Over, await_event};

trials! {
    ; each:
    a_job_gives_its_result_and_receipt,
    a_refusal_gives_the_request_back,
    an_approval_shows_the_request_and_runs_it_once,
    a_job_is_steered_while_it_runs,
    an_untyped_handle_has_the_same_states,
    a_stop_passes_a_blocked_write_and_proves_itself,
    anothers_stop_and_reset_cost_no_refusal,
    threads_get_their_own_answers,
}

fn a_job_gives_its_result_and_receipt(over: Over) {
    let (builder, probe) = Pump::simulated(Speed::default());
    let (target, _server) = over.serve(&builder.start().unwrap());
    let device = Device::<Pump>::connect(target).unwrap();
    let mut events = device.subscribe().unwrap();
    let pump = device.control().unwrap().write(Pump::RATE, 2.5).run();
    let job = pump.unwrap().invoke(Pump::DISPENSE, Dose { volume: 1.5 });
    let retired = job.issue().unwrap().settle().unwrap();
    assert_eq!(retired.receipt().unwrap().outcome, Outcome::Done);
    assert_eq!(retired.finish().unwrap().1.volume, 1.5);
    assert_eq!((device.read(Pump::DOSES), probe.look().doses), (Ok(1), 1));
    await_event(&mut events, |it| matches!(it, Event::JobFinished { .. }));
}

fn a_refusal_gives_the_request_back(over: Over) {
    let served = over.stirrer();
    let stirrer = served.remote.control().unwrap();
    let refused = stirrer.write(Stirrer::SPEED, -1.0).issue().unwrap_err();
    let here = served.local.control().unwrap().write(Stirrer::SPEED, -1.0);
    assert_eq!(refused.error, here.issue().unwrap_err().error);

    let huge = (refused.request.abandon()).write(Stirrer::LABEL, "x".repeat(5 << 20));
    let refused = huge.issue().unwrap_err();
    assert_eq!(refused.error.data()["reason"], "not_sent");
    let large = (refused.request.abandon()).write(Stirrer::LABEL, "x".repeat(1 << 20));
    let refused = large.issue().unwrap_err();
    assert!(refused.error.to_string().contains("2000"), "{refused}");
    drop(refused);
    // Brackets in text neither add to the depth nor hide it.
    let nest = |inside, times| (0..times).fold(json!(0), |it, _| json!([inside, it]));
    for (value, is_sent) in [(nest("\"[[", 62), true), (nest("\"]]\\", 63), false)] {
        let stirrer = served.remote.untyped().control().unwrap();
        let error = stirrer
            .write_named("label", value)
            .issue()
            .unwrap_err()
            .error;
        assert_eq!(error.to_string().contains("64 deep"), !is_sent, "{error}");
        assert_eq!(error.kind() == ErrorKind::InvalidValue, is_sent, "{error}");
    }
    assert!(served.motor.writes().is_empty());
}

fn an_approval_shows_the_request_and_runs_it_once(over: Over) {
    let served = over.stirrer();
    let kick = served.remote.control().unwrap().invoke(Stirrer::KICK, ());
    assert!(kick.dry_run().unwrap().obstacles.needs_approval);
    let kick = kick.approve(|_| false).err().unwrap().request;
    assert!(served.motor.writes().is_empty());
    let kick = kick.approve(|it| it.to_string().starts_with("run kick on stirrer"));
    let retired = kick.unwrap().issue().unwrap().settle().unwrap();
    assert!(retired.receipt().unwrap().approved);
    assert_eq!(served.motor.writes(), [1.0]);
}

fn a_job_is_steered_while_it_runs(over: Over) {
    let served = over.stirrer();
    let stir = served.remote.control().unwrap().invoke(Stirrer::STIR, ());
    let job = stir.issue().unwrap();
    served.motor.wait_for(|facts| facts.speed == 300.0);
    let job = job.write(Stirrer::LABEL, "batch 7".into()).run().unwrap();
    assert!(job.pause().unwrap().paused);
    job.resume().unwrap();
    assert!(!job.job().unwrap().paused);
    job.cancel().unwrap();
    assert!(matches!(job.wait(), Err(RunError::Cancelled { .. })));
    // The cancel ran the stop, which voided every id that was open.
    let stirrer = served.remote.control().unwrap();
    stirrer.write(Stirrer::SPEED, 5.0).run().unwrap();
    assert_eq!(served.motor.writes(), [300.0, 5.0]);
}

fn an_untyped_handle_has_the_same_states(over: Over) {
    let (local, motor) = crate::rig::start();
    let (target, _server) = over.serve(&local);
    let device = Device::<Untyped>::connect(target).unwrap();
    let write = device.control().unwrap().write_named("speed", 40);
    let (any, _) = write.run().unwrap();
    assert_eq!(device.read_named("rpm"), Ok(json!(40.0)));
    let refused = any.invoke_named("kick", json!({})).issue().unwrap_err();
    assert_eq!(refused.error.kind(), ErrorKind::ApprovalRequired);
    refused.request.approve(|_| true).unwrap().run().unwrap();
    assert_eq!(motor.writes(), [40.0, 1.0]);
}

fn a_stop_passes_a_blocked_write_and_proves_itself(over: Over) {
    let served = over.stirrer();
    served.motor.with(|facts| facts.is_held = true);
    let stirrer = served.remote.control().unwrap();
    let writer = thread::spawn(|| stirrer.write(Stirrer::SPEED, 9.0).run().err());
    served.motor.wait_for(|facts| facts.is_waiting);
    let stop = served.remote.estop("smoke").unwrap();
    assert!(served.motor.with(|facts| facts.stops > 0 && facts.is_held));
    assert!(stop.observe().is_err());

    served.motor.with(|facts| facts.is_held = false);
    let Some(RunError::Fenced(fenced)) = writer.join().unwrap() else {
        panic!("the stop came in the middle of the write");
    };
    let proof = served.remote.estop("again").unwrap().observe().unwrap();
    let stirrer = fenced.recover_without_outcome(proof).unwrap();
    let stirrer = stirrer.reset().run().unwrap();
    stirrer.write(Stirrer::SPEED, 2.0).run().unwrap();
    assert_eq!(served.motor.writes(), [9.0, 2.0]);
}

fn anothers_stop_and_reset_cost_no_refusal(over: Over) {
    let served = over.stirrer();
    let mut events = served.remote.subscribe().unwrap();
    let mut stirrer = served.remote.control().unwrap();
    for speed in 0..20 {
        stirrer = stirrer.write(Stirrer::SPEED, speed.into()).run().unwrap();
        served.local.estop("a drill").unwrap();
        served.local.control().unwrap().reset().run().unwrap();
        await_event(&mut events, |it| matches!(it, Event::Reset { .. }));
    }
    assert_eq!(served.remote.status().unwrap().state, DeviceState::Idle);
}

fn threads_get_their_own_answers(over: Over) {
    let device = &over.stirrer();
    thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for call in 0..100 {
                    let id = format!("job_{thread}_{call}_");
                    let error = device.remote.job(&id).unwrap_err();
                    assert!(error.to_string().contains(&id), "{error}");
                }
            });
        }
    });
}
