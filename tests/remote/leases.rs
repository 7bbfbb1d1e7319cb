use mhp::{Device, DeviceState, ErrorKind, RunError};

use crate::proxy::Proxy;
use crate::rig::{self, Stirrer};
use crate::served::{Over, Served, serve_http, wait_until};

trials! {
    a_silent_control_keeps_the_watchdog_fed,
    another_sessions_lease_refuses_before_anything_is_sent,
    a_program_that_ends_on_an_error_leaves_its_job_to_the_watchdog,
    ; each:
    the_lease_lasts_from_the_first_effect_to_the_controls_end,
    a_reset_takes_the_lease_that_the_stop_cleared,
    a_collected_job_gives_back_the_lease_that_it_took,
}

fn watched(over: Over) -> Served {
    over.reach(rig::start_with("safety: {watchdog_s: 60}\n"))
}

fn is_leased(served: &Served) -> bool {
    served.local.status().unwrap().lease.is_some()
}

fn the_lease_lasts_from_the_first_effect_to_the_controls_end(over: Over) {
    let served = watched(over);
    for speed in [1.0, 2.0] {
        let write = served
            .remote
            .control()
            .unwrap()
            .write(Stirrer::SPEED, speed);
        assert!(!write.dry_run().unwrap().obstacles.needs_lease);
        assert!(!is_leased(&served));
        let stirrer = write.run().unwrap();
        assert!(is_leased(&served));
        drop(stirrer);
        assert!(!is_leased(&served));
    }
    assert_eq!(served.motor.with(|facts| facts.stops), 0);
}

fn a_reset_takes_the_lease_that_the_stop_cleared(over: Over) {
    let served = watched(over);
    let stirrer = served.remote.control().unwrap();
    let stirrer = stirrer.write(Stirrer::SPEED, 1.0).run().unwrap();
    served.local.estop("a drill").unwrap();
    let stirrer = stirrer.reset().run().unwrap();
    stirrer.write(Stirrer::SPEED, 2.0).run().unwrap();
    assert_eq!(served.motor.writes(), [1.0, 2.0]);
}

fn a_collected_job_gives_back_the_lease_that_it_took(over: Over) {
    let served = watched(over);
    let stir = served.remote.control().unwrap().invoke(Stirrer::STIR, ());
    drop(stir.issue().unwrap());
    assert!(served.remote.control().is_err());
    let job = served.remote.collect().unwrap();
    let job = job.write(Stirrer::LABEL, "mine".into()).run().unwrap();
    assert!(is_leased(&served));
    job.detach().unwrap();
    assert!(!is_leased(&served));
}

fn a_silent_control_keeps_the_watchdog_fed() {
    let (local, _) = rig::start_with("safety: {watchdog_s: 2}\n");
    let server = serve_http(&local);
    let proxy = Proxy::before(server.address());
    let device = Device::<Stirrer>::connect(&proxy.url).unwrap();
    let job = device.control().unwrap().invoke(Stirrer::STIR, ()).issue();
    // Four renewals make one term of the watchdog.
    wait_until(|| proxy.count("session/renew") > 5);
    assert_eq!(local.status().unwrap().state, DeviceState::Busy);

    proxy.plan(|_| crate::proxy::Mishap::CutRequest(0));
    wait_until(|| local.status().unwrap().state == DeviceState::Estop);
    proxy.plan(|_| crate::proxy::Mishap::None);
    let ended = job.unwrap().wait();
    assert!(
        matches!(ended, Err(RunError::Cancelled { .. })),
        "{ended:?}"
    );
}

fn another_sessions_lease_refuses_before_anything_is_sent() {
    let (local, motor) = rig::start_with("safety: {watchdog_s: 60}\n");
    let server = serve_http(&local);
    let [first, second] = [(); 2].map(|()| Device::<Stirrer>::connect(server.url()).unwrap());
    let holder = first.control().unwrap().write(Stirrer::SPEED, 1.0).run();
    let write = second.control().unwrap().write(Stirrer::SPEED, 2.0);
    let refused = write.issue().unwrap_err();
    assert_eq!(refused.error.kind(), ErrorKind::NotLeased);
    drop(holder);
    refused.request.run().unwrap();
    assert_eq!(motor.writes(), [1.0, 2.0]);
}

fn a_program_that_ends_on_an_error_leaves_its_job_to_the_watchdog() {
    let served = Over::Http.reach(rig::start_with("safety: {watchdog_s: 2}\n"));
    let stir = served.remote.control().unwrap().invoke(Stirrer::STIR, ());
    drop((stir.issue().unwrap(), served.remote));
    wait_until(|| served.local.status().unwrap().state == DeviceState::Estop);
}
