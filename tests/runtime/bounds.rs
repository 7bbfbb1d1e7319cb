use mhp::testing::lose_next_reply;
use mhp::{Action, Device, ErrorKind, Event, Progress};

use crate::rig::*;

#[test]
fn a_subscriber_that_stops_reading_is_told_of_the_gap_and_holds_nobody_up() {
    let (device, _) = start(Stirrer::default());
    let mut asleep = device.subscribe().unwrap();
    let mut control = device.control().unwrap();
    for _ in 0..1499 {
        control = control.write(Stirrer::SPEED, 1.0).run().unwrap();
    }
    control.write(Stirrer::SPEED, 2.0).run().unwrap();
    let events = drain(&mut asleep);
    assert_eq!(
        (events.len(), &events[0]),
        (1025, &Event::Gap { missed: 476 })
    );
    assert!(matches!(&events[1024], Event::SettingChanged { value, .. } if *value == 2.0));
}

#[test]
fn old_jobs_and_receipts_are_forgotten_and_running_ones_never() {
    let (device, _) = start(Stirrer::default());
    lose_next_reply(&device);
    let running = fenced(device.control().unwrap().invoke(Stirrer::STIR, ()).run());
    let Progress::Pending(mut running) = running.reconcile() else {
        panic!("the job has ended");
    };
    (running, ()) = running.invoke(Stirrer::BEEP, ()).run().unwrap();
    let first = device.jobs().unwrap()[0].id.clone();
    for _ in 0..4100 {
        (running, ()) = running.invoke(Stirrer::BEEP, ()).run().unwrap();
    }
    assert_eq!(device.jobs().unwrap().len(), 1024 + 1);
    assert_eq!(
        device.job(&first).unwrap_err().kind(),
        ErrorKind::JobNotFound
    );
    running.cancel().unwrap();
    cancelled(running.wait());
}

#[test]
fn at_most_64_jobs_run_at_once() {
    #[derive(Device, Default)]
    #[device(class = "timer", link = Link)]
    struct Timer {
        #[action(run = |_, _, job| job.sleep(PATIENCE), concurrent)]
        wait: Action,
    }
    let device = Motor::default()
        .under(Timer::default())
        .simulated()
        .start()
        .unwrap();
    let wait = || device.control().unwrap().invoke(Timer::WAIT, ()).issue();
    for _ in 0..64 {
        wait().unwrap().detach().unwrap();
    }
    assert_eq!(wait().unwrap_err().error.kind(), ErrorKind::DeviceBusy);
}

#[test]
fn hung_handlers_take_128_threads_at_most_and_the_next_job_has_no_effect() {
    let hold = Hold::default();
    let stuck = hold.clone();
    let (device, motor) = start(Stirrer::running(move |link, _| {
        stuck.wait_here();
        send(link, "run").map(|_| 0.0)
    }));
    for _ in 0..128 {
        let job = stir(&device);
        drop(device.estop("it hangs").unwrap());
        cancelled(job.wait()).0.reset().run().unwrap();
    }
    let (_, error) = refused(stir(&device).wait());
    assert_says(error, "too many handlers are hung");
    assert!(motor.log().iter().all(|command| command == "stop"));

    hold.release();
    eventually("a free thread", || stir(&device).wait().is_ok());
    let runs = motor.log().into_iter().filter(|command| command == "run");
    assert_eq!(runs.count(), 1);
}
