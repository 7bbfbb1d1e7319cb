//! Steering a job from outside, and how its result reads.

use mhp::{Event, Package};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::thermocycler::Thermocycler;
use serde_json::json;

use super::effects::lose_replies;
use super::{Bench, await_event, finish, pump, run};

const FOR_HOURS: &str = r#"invoke run_protocol cycles=100 steps=[{"temp":30,"hold_s":3600}]"#;

/// Runs `steer` with the id of a job that another command waits for, and then cancels that.
fn during_a_job(rules: &str, steer: impl FnOnce(&Bench<Thermocycler>, &str)) {
    let card = ("DEVICE.md", "---\nid: cycler\nclass: thermocycler\n---\n");
    let package = Package::embedded(&[card, ("descriptor.yaml", rules)]).unwrap();
    let bench = Bench::serve(Thermocycler::simulated(Speed::default()).0.package(package));
    let mut events = bench.device.subscribe().unwrap();
    let waiting = bench.mhp(FOR_HOURS).spawn().unwrap();
    await_event(&mut events, |it| matches!(it, Event::JobStarted { .. }));
    let id = bench.device.jobs().unwrap().remove(0).id;
    steer(&bench, &id);
    bench.run(&format!("jobs {id} --cancel")).says(0, &id);
    finish(waiting).says(5, "cancelled");
    for flag in ["--pause", "--resume"] {
        bench.run(&format!("jobs {id} {flag}")).says(3, "has ended");
    }
}

#[test]
fn a_job_is_paused_and_resumed() {
    during_a_job("{}", |bench, id| {
        let steer = |flags| bench.run(&format!("jobs {id} {flags}"));
        let is_paused = || bench.device.job(id).unwrap().paused;
        steer("--pause")
            .says(0, "run_protocol paused")
            .says(0, "not stopped");
        assert!(is_paused());
        steer("--resume --cancel").says(2, "cannot be used with");
        assert_eq!(steer("--resume --json").json(0)["job"]["id"], id);
        assert!(!is_paused());
        steer("--resume").says(0, "run_protocol running");
        bench.run("jobs job_0 --resume").says(3, "job_0");
        bench.run("jobs --pause").says(2, "<ID>");
    });
}

#[test]
fn a_pause_or_resume_whose_reply_is_lost_is_not_called_a_failure() {
    during_a_job("{}", |bench, id| {
        let (losses, _lost) = std::sync::mpsc::channel();
        for (flag, mark, is_paused) in [
            ("--pause", r#""paused":true"#, true),
            ("--resume", "nextCommandId", false),
        ] {
            let lossy = lose_replies(bench.server.address(), mark, losses.clone());
            run(&lossy, &format!("jobs {id} {flag}")).says(4, "may have happened");
            assert_eq!(bench.device.job(id).unwrap().paused, is_paused);
        }
    });
}

#[test]
fn anybody_pauses_but_only_the_holder_of_the_lease_resumes() {
    during_a_job("safety: {watchdog_s: 60}", |bench, id| {
        (bench.run(&format!("jobs {id} --pause"))).says(0, "only it can resume");
        bench.run(&format!("jobs {id} --resume")).says(3, "lease");
        assert!(bench.device.job(id).unwrap().paused);
    });
}

#[test]
fn a_job_that_cannot_be_paused_says_so() {
    let (bench, probe) = pump(Speed::default());
    // Too slow for the dose to end by itself.
    probe.change(|syringe| syringe.rate = 1e-6);
    let mut events = bench.device.subscribe().unwrap();
    let waiting = bench.mhp("invoke dispense volume=10").spawn().unwrap();
    await_event(&mut events, |it| matches!(it, Event::JobStarted { .. }));
    let id = bench.device.jobs().unwrap().remove(0).id;
    let steer = |flag| bench.run(&format!("jobs {id} {flag}"));
    steer("--pause").says(3, "`dispense` cannot be paused");
    steer("--cancel").says(0, &id);
    finish(waiting).says(5, "cancelled");
}

#[test]
fn a_long_result_is_laid_out_for_people_and_whole_for_programs() {
    let bench = Bench::serve(Gc::simulated(Speed::default()).0);
    let program = json!([{"temp": 60, "ramp_c_min": 20, "hold_s": 1}]);
    let ran = bench.run(&format!(
        "invoke run_method injection_volume_ul=1 oven_program={program}"
    ));
    let id = bench.device.jobs().unwrap().remove(0).id;
    let job = bench.run(&format!("jobs {id} --json")).json(0)["job"].take();
    let result = &job["result"];
    assert_eq!(*result, bench.device.job(&id).unwrap().result);

    let points = result["chromatogram"].as_array().unwrap();
    ran.says(0, &format!("chromatogram: {} {}", points[0], points[1]))
        .says(0, &format!("and {} more items", points.len() - 5))
        .says(0, "injection_volume_ul 1.0 uL");
    (bench.run(&format!("jobs {id}"))).says(0, "injection_volume_ul 1.0 uL");
    for peak in result["peaks"].as_array().unwrap() {
        let name = peak["name"].as_str().unwrap();
        ran.says(0, &format!("{name} {} s", peak["rt_s"]));
    }
    assert!(ran.out.lines().all(|line| line.len() <= 100), "{}", ran.out);
}
