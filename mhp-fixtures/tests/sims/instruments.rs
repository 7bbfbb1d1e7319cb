//! Each driver over its simulated instrument, through the typed client.

use mhp::{DeviceState, ErrorKind, RunError};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::{Dose, Pump};
use mhp_fixtures::thermocycler::{Protocol, Step, Thermocycler};

use crate::wait_until;

fn protocol(hold_s: f64, cycles: u32) -> Protocol {
    let steps = [95.0, 60.0].map(|temp| Step { temp, hold_s }).into();
    Protocol { steps, cycles }
}

#[test]
fn the_pump_delivers_each_dose_in_full() -> anyhow::Result<()> {
    let (builder, probe) = Pump::simulated(Speed::default());
    let device = builder.start()?;
    let mut pump = device.control()?.write(Pump::RATE, 7.5).run()?;
    for volume in [0.25, 1.0] {
        let dispensed;
        (pump, dispensed) = pump.invoke(Pump::DISPENSE, Dose { volume }).run()?;
        assert_eq!(dispensed.volume, volume);
    }
    let syringe = probe.look();
    assert_eq!((syringe.doses, syringe.delivered), (2, 1.25));
    assert_eq!((syringe.rate, syringe.running), (7.5, false));
    assert_eq!(device.read(Pump::DELIVERED)?, 1.25);
    Ok(())
}

#[test]
fn an_open_clamp_keeps_the_pump_still() -> anyhow::Result<()> {
    let (builder, probe) = Pump::simulated(Speed::default());
    let pump = builder.start()?.control()?;
    probe.change(|syringe| syringe.clamped = false);
    let refusal = pump.invoke(Pump::DISPENSE, Dose { volume: 1.0 }).run();
    assert_eq!(
        refusal.unwrap_err().error().kind(),
        ErrorKind::InterlockOpen
    );
    assert_eq!(probe.look().doses, 0);
    Ok(())
}

#[test]
fn a_stop_halts_the_motor_and_is_observed() -> anyhow::Result<()> {
    let (builder, probe) = Pump::simulated(Speed::REAL_TIME);
    let device = builder.start()?;
    let dose = Dose { volume: 10.0 };
    let job = device.control()?.invoke(Pump::DISPENSE, dose).issue()?;
    wait_until("the motor turns", || probe.look().running);
    let _job = job.write(Pump::RATE, 0.5).run()?;
    assert_eq!(probe.look().rate, 0.5);

    assert!(device.estop("test")?.report().stopped);
    assert!(!probe.look().running);
    Ok(())
}

#[test]
fn the_thermocycler_runs_every_step_once() -> anyhow::Result<()> {
    let (builder, probe) = Thermocycler::simulated(Speed::default());
    let cycler = builder.start()?.control()?;
    let run = cycler.invoke(Thermocycler::RUN_PROTOCOL, protocol(5.0, 3));
    let (cycler, cycled) = run.run()?;
    assert_eq!(cycled.cycles_completed, 3);
    assert_eq!(cycled.final_block_temperature, 60.0);
    assert_eq!(probe.look().steps, 6);
    assert_eq!(cycler.read(Thermocycler::CYCLE)?, 0);
    Ok(())
}

#[test]
fn a_cancel_switches_the_heaters_off_and_leaves_no_latch() -> anyhow::Result<()> {
    let (builder, probe) = Thermocycler::simulated(Speed::REAL_TIME);
    let device = builder.start()?;
    let cycler = device.control()?;
    let cycler = cycler.write(Thermocycler::LID_HEATER, true).run()?;
    let run = cycler.invoke(Thermocycler::RUN_PROTOCOL, protocol(3600.0, 1));
    let job = run.issue()?;
    wait_until("a step begins", || probe.look().steps == 1);
    assert!(job.pause()?.paused);
    job.cancel()?;
    assert!(matches!(job.wait(), Err(RunError::Cancelled { .. })));
    assert!(!probe.look().is_powered());
    assert_eq!(device.status()?.state, DeviceState::Idle);
    Ok(())
}

#[test]
fn the_lid_opens_only_once_it_has_cooled() -> anyhow::Result<()> {
    let (builder, probe) = Thermocycler::simulated(Speed::default());
    let cycler = builder.start()?.control()?;
    let cycler = cycler.write(Thermocycler::LID_HEATER, true).run()?;
    wait_until("the lid is hot", || probe.look().lid_temperature > 100.0);
    let open = cycler.invoke(Thermocycler::OPEN_LID, ());
    assert_eq!(open.dry_run().unwrap_err().kind(), ErrorKind::InterlockOpen);

    let cycler = open
        .abandon()
        .write(Thermocycler::LID_HEATER, false)
        .run()?;
    wait_until("the lid is cool", || probe.look().lid_temperature < 50.0);
    let open = cycler.invoke(Thermocycler::OPEN_LID, ());
    let (_, lid) = open.approve(|_| true)?.run()?;
    assert!(!lid.lid_closed && !probe.look().lid_closed);
    Ok(())
}
