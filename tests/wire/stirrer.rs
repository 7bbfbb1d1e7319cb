//! A stirrer whose motor the tests can see and hold up.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use mhp::client::Builder;
use mhp::link::{Opener, Sdk};
use mhp::{Action, Control, Device, Fault, Job, Package, Reader, Setting, Signal, Stopper, Vendor};
use serde_json::Value;

#[derive(Default)]
pub struct Facts {
    pub speed: f64,
    /// Every speed that was ever set, in order.
    pub writes: Vec<f64>,
    pub stops: usize,
    /// Writes, and reads of the torque, wait inside the instrument while this is set.
    pub is_held: bool,
    pub is_waiting: bool,
}

#[derive(Clone, Default)]
pub struct Motor(Arc<(Mutex<Facts>, Condvar)>);

impl Motor {
    pub fn with<T>(&self, look: impl FnOnce(&mut Facts) -> T) -> T {
        let seen = look(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
        seen
    }

    pub fn wait_for(&self, has_come: impl Fn(&Facts) -> bool) {
        let (facts, changed) = &*self.0;
        let patience = Duration::from_secs(60);
        let waited =
            changed.wait_timeout_while(facts.lock().unwrap(), patience, |it| !has_come(it));
        assert!(!waited.unwrap().1.timed_out(), "the motor never came to it");
    }

    fn set(&self, speed: f64) {
        self.with(|facts| facts.is_waiting = facts.is_held);
        self.wait_for(|facts| !facts.is_held);
        self.with(|facts| {
            facts.speed = speed;
            facts.writes.push(speed);
        });
    }
}

impl Sdk for Motor {
    type Config = Value;

    fn open(_: &Value) -> Result<Self, Fault> {
        Err(Fault::new("the tests supply the motor"))
    }
}

type Link = Vendor<Motor>;

#[derive(Device, Default)]
#[device(class = "stirrer", link = Link, estop = Self::stop, stopped = Self::is_still)]
pub struct Stirrer {
    #[signal(read = Self::rpm)]
    rpm: Signal<f64>,
    #[signal(read = Self::broken)]
    torque: Signal<f64>,
    #[setting(min = 0, max = 1_000_000, write = Self::set_speed)]
    speed: Setting<f64>,
    #[setting(cell, during_job, max_len = 2000)]
    label: Setting<String>,
    #[action(run = Self::stir, long, pausable, cancellable)]
    stir: Action,
    #[action(run = Self::kick, approval = confirm)]
    kick: Action,
}

impl Stirrer {
    fn rpm(&self, motor: &Reader<Link>) -> Result<f64, Fault> {
        motor.observe(|motor| Ok(motor.with(|facts| facts.speed)))
    }

    fn broken(&self, motor: &Reader<Link>) -> Result<f64, Fault> {
        motor.observe(|motor| {
            motor.wait_for(|facts| !facts.is_held);
            Ok(())
        })?;
        Ok(f64::NAN)
    }

    fn set_speed(&self, motor: Control<Link>, speed: f64) -> Result<(), Fault> {
        let set = |motor: &mut Motor| {
            motor.set(speed);
            Ok(())
        };
        motor.effect(set).run()?;
        Ok(())
    }

    fn stir(&self, motor: Control<Link>, job: &Job) -> Result<(), Fault> {
        self.set_speed(motor, 300.0)?;
        job.sleep(Duration::from_secs(3600))
    }

    fn kick(&self, motor: Control<Link>, _: &Job) -> Result<(), Fault> {
        self.set_speed(motor, 1.0)
    }

    fn stop(&self, motor: &Stopper<Link>) -> Result<(), Fault> {
        motor.effect(|motor| {
            motor.with(|facts| (facts.speed, facts.stops) = (0.0, facts.stops + 1));
            Ok(())
        })
    }

    fn is_still(&self, motor: &Stopper<Link>) -> Result<bool, Fault> {
        Ok(self.rpm(motor)? == 0.0)
    }
}

pub fn builder(motor: &Motor) -> Builder<Stirrer> {
    let motor = motor.clone();
    let opener: Opener<Motor> = (move || Ok(motor.clone())).into();
    Device::builder(Stirrer::default()).link(opener).simulated()
}

pub fn start() -> (Device<Stirrer>, Motor) {
    let motor = Motor::default();
    (builder(&motor).start().unwrap(), motor)
}

pub fn start_with(descriptor: &str) -> (Device<Stirrer>, Motor) {
    let motor = Motor::default();
    let card = ("DEVICE.md", "---\nid: stirrer-01\nclass: stirrer\n---\n");
    let package = Package::embedded(&[card, ("descriptor.yaml", descriptor)]).unwrap();
    (builder(&motor).package(package).start().unwrap(), motor)
}
