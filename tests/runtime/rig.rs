//! A stirrer whose handlers each test writes, over a motor that it can watch and spoil.

use std::fmt::Debug;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use mhp::client::{Asked, Builder, Events, Issued};
use mhp::driver::Rules;
use mhp::link::Sdk;
use mhp::request::{Cleared, Gives, Nothing, Pending};
use mhp::{Action, Control, Device, DeviceState, Error, Event, Fault, Fenced, Job, Package};
use mhp::{Reader, RunError, Schema, Setting, Signal, Stopper, Unissued, Vendor};
use serde::{Deserialize, Serialize};

/// How long a test waits for something that must come.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub type Link = Vendor<Motor>;
type Script = Box<dyn Fn(Control<Link>, &Job) -> Result<f64, Fault> + Send + Sync>;

#[derive(Device, Default)]
#[device(class = "stirrer", link = Link, estop = Self::stop, stopped = Self::is_still)]
#[device(stopped_within_s = 0.02)]
pub struct Stirrer {
    #[signal(read = Self::read_lid)]
    lid_closed: Signal<bool>,
    #[setting(min = 0, max = 100, resolution = 0.5, write = Self::set_speed, during_job)]
    #[setting(validate = Self::check_speed)]
    speed: Setting<f64>,
    #[setting(min = 0, max = 100, write = Self::set_heat, approval = confirm, interlocks(lid_closed))]
    heat: Setting<f64>,
    #[setting(cell, approval = forbid)]
    firmware: Setting<u8>,
    #[action(run = Self::stir, long, pausable, cancellable)]
    stir: Action<(), f64>,
    #[action(run = Self::beep, concurrent)]
    beep: Action,
    #[action(run = Self::dose, methods, interlocks(lid_closed))]
    dose: Action<Dose, f64>,
    script: Option<Script>,
    validation: Hold,
}

#[derive(Schema, Serialize, Deserialize)]
pub struct Dose {
    #[schema(unit = "mL", min = 0.1, max = 10)]
    pub volume: f64,
}

impl Stirrer {
    /// `script` is the handler of `stir`.
    pub fn running(
        script: impl Fn(Control<Link>, &Job) -> Result<f64, Fault> + Send + Sync + 'static,
    ) -> Self {
        Self {
            script: Some(Box::new(script)),
            ..Self::default()
        }
    }

    /// A speed of 13 waits in `validate`, at this hold.
    pub fn validating_at(validation: &Hold) -> Self {
        Self {
            validation: validation.clone(),
            ..Self::default()
        }
    }

    fn read_lid(&self, link: &Reader<Link>) -> Result<bool, Fault> {
        link.observe(|motor| match motor.world().lid {
            Lid::Unreadable => Err(Fault::new("the lid's sensor is unplugged")),
            lid => Ok(lid == Lid::Closed),
        })
    }

    fn check_speed(&self, speed: &f64) -> Result<(), Fault> {
        match speed {
            13.0 => self.validation.wait_here(),
            50.0 => return Err(Fault::limit("the vessel resonates at 50")),
            _ => {}
        }
        Ok(())
    }

    fn set_speed(&self, link: Control<Link>, speed: f64) -> Result<(), Fault> {
        send(link, format!("speed {speed}")).map(drop)
    }

    fn set_heat(&self, link: Control<Link>, heat: f64) -> Result<(), Fault> {
        send(link, format!("heat {heat}")).map(drop)
    }

    /// Unless the test has a script, it runs the motor until it is ended.
    fn stir(&self, link: Control<Link>, job: &Job) -> Result<f64, Fault> {
        if let Some(script) = &self.script {
            return script(link, job);
        }
        send(link, "run")?;
        job.sleep(PATIENCE * 2).map(|()| 0.0)
    }

    fn beep(&self, link: Control<Link>, _: &Job) -> Result<(), Fault> {
        send(link, "beep").map(drop)
    }

    fn dose(&self, link: Control<Link>, _: &Job, dose: Dose) -> Result<f64, Fault> {
        send(link, format!("dose {}", dose.volume)).map(|_| dose.volume)
    }

    fn stop(&self, link: &Stopper<Link>) -> Result<(), Fault> {
        link.effect(|motor| motor.stop())
    }

    fn is_still(&self, link: &Stopper<Link>) -> Result<bool, Fault> {
        link.observe(|motor| Ok(!motor.world().is_on))
    }
}

pub fn send(link: Control<Link>, command: impl Into<String>) -> Result<Control<Link>, Fault> {
    let command = command.into();
    Ok(link.effect(|motor| motor.take(command)).run()?.0)
}

/// Clones are handles to one motor.
#[derive(Clone, Default)]
pub struct Motor(Arc<Mutex<World>>);

#[derive(Default)]
pub struct World {
    /// Every command that landed, and every stop.
    pub log: Vec<String>,
    pub is_on: bool,
    pub lid: Lid,
    pub brake: Brake,
    /// What befalls the next command.
    pub mishap: Option<Mishap>,
    /// A stop lands, and its reply waits here.
    pub slow_stop: Option<Hold>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lid {
    #[default]
    Closed,
    Open,
    Unreadable,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Brake {
    #[default]
    Works,
    /// It takes the stop, and runs on.
    Slips,
    Unreachable,
}

pub enum Mishap {
    Reject,
    LoseReply,
    /// It lands once the hold is released.
    Delay(Hold),
}

impl Sdk for Motor {
    type Config = ();

    fn open((): &()) -> Result<Self, Fault> {
        Err(Fault::new("each test brings its own motor"))
    }
}

impl Motor {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    pub fn log(&self) -> Vec<String> {
        self.world().log.clone()
    }

    pub fn wait_for(&self, command: &str) {
        eventually(command, || self.log().iter().any(|it| it == command));
    }

    pub fn delay_next(&self) -> Hold {
        let hold = Hold::default();
        self.world().mishap = Some(Mishap::Delay(hold.clone()));
        hold
    }

    /// As a real instrument, which needs a folder for its state.
    pub fn under<D: mhp::Driver<Link = Link>>(&self, driver: D) -> Builder<D> {
        let motor = self.clone();
        Device::builder(driver).link(move || Ok(motor.clone()))
    }

    pub fn take(&self, command: String) -> Result<(), Fault> {
        let mishap = self.world().mishap.take();
        match &mishap {
            Some(Mishap::Reject) => return Err(Fault::rejected("E07: not now")),
            Some(Mishap::Delay(hold)) => hold.wait_here(),
            Some(Mishap::LoseReply) | None => {}
        }
        let mut world = self.world();
        world.is_on |= command == "run" || command.starts_with("speed");
        world.log.push(command);
        match mishap {
            Some(Mishap::LoseReply) => Err(Fault::new("no reply")),
            _ => Ok(()),
        }
    }

    pub fn stop(&self) -> Result<(), Fault> {
        let mut world = self.world();
        match world.brake {
            Brake::Works => world.is_on = false,
            Brake::Slips => {}
            Brake::Unreachable => return Err(Fault::new("the brake's cable is out")),
        }
        world.log.push("stop".into());
        let reply = world.slow_stop.clone();
        drop(world);
        reply.inspect(Hold::wait_here);
        Ok(())
    }
}

/// A place where one thread waits until the test lets it go on.
#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<Passage>, Condvar)>);

#[derive(Default)]
struct Passage {
    is_reached: bool,
    is_released: bool,
}

impl Hold {
    pub fn wait_here(&self) {
        self.change(|it| it.is_reached = true);
        self.wait(|it| it.is_released);
    }

    pub fn wait_until_reached(&self) {
        self.wait(|it| it.is_reached);
    }

    pub fn release(&self) {
        self.change(|it| it.is_released = true);
    }

    fn change(&self, change: impl FnOnce(&mut Passage)) {
        change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
    }

    fn wait(&self, has_come: impl Fn(&Passage) -> bool) {
        let (passage, changed) = &*self.0;
        let waited =
            changed.wait_timeout_while(passage.lock().unwrap(), PATIENCE, |it| !has_come(it));
        assert!(!waited.unwrap().1.timed_out(), "a hold waited in vain");
    }
}

pub fn start(stirrer: Stirrer) -> (Device<Stirrer>, Motor) {
    let motor = Motor::default();
    (motor.under(stirrer).simulated().start().unwrap(), motor)
}

/// `card` is added to the frontmatter.
pub fn package(card: &str, descriptor: &str) -> Package {
    let card = card_with(card);
    Package::embedded(&[("DEVICE.md", &card), ("descriptor.yaml", descriptor)]).unwrap()
}

pub fn card_with(keys: &str) -> String {
    format!("---\nid: stirrer\nclass: stirrer\n{keys}\n---\nStir.\n")
}

pub fn state<D>(device: &Device<D>) -> DeviceState {
    device.status().unwrap().state
}

type Stirring = Issued<Stirrer, Gives<f64>, Rules<Cleared, false, true, true>>;

pub fn stir(device: &Device<Stirrer>) -> Pending<Control<Stirrer>, Stirring> {
    let request = device.control().unwrap().invoke(Stirrer::STIR, ());
    request.issue().unwrap()
}

pub fn reset<D: mhp::Driver>(device: &Device<D>) -> Unissued<Control<D>, Asked<D, Nothing>> {
    device.control().unwrap().reset()
}

#[track_caller]
pub fn refused<T: Debug, H, F>(result: Result<T, RunError<H, F>>) -> (H, Error) {
    match result {
        Err(RunError::Refused { control, error }) => (control, error),
        other => panic!("expected a refusal, and got {other:?}"),
    }
}

#[track_caller]
pub fn cancelled<T: Debug, H, F>(result: Result<T, RunError<H, F>>) -> (H, Error) {
    match result {
        Err(RunError::Cancelled { control, error }) => (control, error),
        other => panic!("expected a cancellation, and got {other:?}"),
    }
}

#[track_caller]
pub fn fenced<T: Debug, H, F>(result: Result<T, RunError<H, F>>) -> Fenced<H, F> {
    match result {
        Err(RunError::Fenced(fenced)) => fenced,
        other => panic!("expected an unknown outcome, and got {other:?}"),
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text:?} does not say {part:?}");
}

#[track_caller]
pub fn eventually(what: &str, has_come: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_come() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The events that have already been announced.
pub fn drain(events: &mut Events) -> Vec<Event> {
    std::iter::from_fn(|| events.next_within(Duration::ZERO)).collect()
}
