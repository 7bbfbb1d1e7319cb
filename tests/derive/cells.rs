use std::time::Duration;

use mhp::testing::Transcript;
use mhp::{Action, Control, Device, Event, Fault, Job, Line, Setting, Signal};

use crate::{assert_says, refusal, start};

#[derive(Device, Default)]
#[device(class = "camera", link = Line, sync = "ID?")]
struct Camera {
    #[signal(cell, max_age_s = forever, initial = 0)]
    frames: Signal<u32>,
    #[signal(cell, max_age_s = 1e-9)]
    fleeting: Signal<bool>,
    #[setting(cell, min = 1, initial = 20)]
    exposure: Setting<f64>,
    #[setting(command = "GAIN {}", initial = 1)]
    gain: Setting<u8>,
    #[action(run = Self::snap)]
    snap: Action,
}

impl Camera {
    fn snap(&self, line: Control<Line>, _: &Job) -> Result<(), Fault> {
        let exposure = self.exposure.get().unwrap();
        line.command(format_args!("SNAP {exposure}")).run()?;
        self.frames.set(self.frames.get().unwrap() + 1);
        Ok(())
    }
}

#[test]
fn handlers_and_callers_share_cells() -> anyhow::Result<()> {
    let (device, instrument) = start(Camera::default());
    instrument.command("SNAP 20").command("SNAP 2.5");
    assert_eq!(device.read(Camera::FRAMES)?, 0);
    let (camera, ()) = device.control()?.invoke(Camera::SNAP, ()).run()?;
    let camera = camera.write(Camera::EXPOSURE, 2.5).run()?;
    camera.invoke(Camera::SNAP, ()).run()?;
    assert_eq!(device.read(Camera::FRAMES)?, 2);
    instrument.finish();
    Ok(())
}

#[test]
fn a_value_set_before_the_start_wins_over_the_initial_one() {
    let camera = Camera::default();
    camera.frames.set(7);
    assert_eq!(start(camera).0.read(Camera::FRAMES).unwrap(), 7);
}

#[test]
fn a_cell_is_unreadable_while_empty_or_stale() {
    let camera = Camera::default();
    let fleeting = camera.fleeting.clone();
    let (device, _) = start(camera);
    assert_says(device.read(Camera::FLEETING).unwrap_err(), "no value yet");
    fleeting.set(true);
    assert_says(
        device.read(Camera::FLEETING).unwrap_err(),
        "more than 1ns old",
    );
}

#[test]
fn a_polled_reading_is_kept_in_its_field() {
    #[derive(Device, Default)]
    #[device(class = "gauge", link = Line, sync = "ID?")]
    struct Gauge {
        #[signal(query = "P?", poll_s = 0.005, max_age_s = 60)]
        pressure: Signal<f64>,
    }

    let gauge = Gauge::default();
    let pressure = gauge.pressure.clone();
    let instrument = Transcript::new()
        .whenever("ID?", "GAUGE")
        .whenever("P?", "1");
    let device = Device::builder(gauge)
        .link(instrument.clone())
        .start()
        .unwrap();
    let mut events = device.subscribe().unwrap();
    instrument.whenever("P?", "2.5");
    let mut announced = std::iter::from_fn(|| events.next_within(Duration::from_secs(30)));
    assert!(announced.any(|event| matches!(event, Event::Signal { value, .. } if value == 2.5)));
    assert_eq!(pressure.get(), Some(2.5));
}

#[test]
fn a_setting_remembers_only_what_was_written() -> anyhow::Result<()> {
    let camera = Camera::default();
    let (gain, exposure) = (camera.gain.clone(), camera.exposure.clone());
    let (device, instrument) = start(camera);
    assert_eq!(gain.get(), Some(1));
    instrument.command("GAIN 4");
    let camera = device.control()?.write(Camera::GAIN, 4).run()?;
    assert!(camera.write(Camera::EXPOSURE, 0.5).run().is_err());
    assert_eq!((gain.get(), exposure.get()), (Some(4), Some(20.0)));
    instrument.finish();
    Ok(())
}

#[test]
fn an_initial_constant_outside_the_limits_fails_the_start() {
    const DIM: f64 = 0.5;

    #[derive(Device, Default)]
    #[device(class = "camera", link = Line)]
    struct Dim {
        #[setting(cell, min = 1, initial = DIM)]
        exposure: Setting<f64>,
    }

    assert_says(refusal(Dim::default()), "`exposure`: initial");
}
