//! A stirrer behind a pair of pipes, whose motor the tests can see and hold up.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mhp::client::Builder;
use mhp::link::{Opener, Sdk};
use mhp::{Action, Control, Device, Fault, Job, Package, Reader, Setting, Signal, Stopper, Vendor};
use serde_json::{Value, json};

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

/// One session.
pub struct Client {
    requests: Option<PipeWriter>,
    frames: BufReader<PipeReader>,
    server: Option<JoinHandle<io::Result<()>>>,
    ids: u64,
    early: HashMap<u64, Value>,
    pub events: Vec<Value>,
}

impl Client {
    pub fn of(device: &Device<Stirrer>) -> Self {
        let ((input, requests), (frames, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let device = device.clone();
        Self {
            requests: Some(requests),
            frames: BufReader::new(frames),
            server: Some(thread::spawn(move || device.serve(input, output))),
            ids: 0,
            early: HashMap::new(),
            events: Vec::new(),
        }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.requests.as_ref().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.ids += 1;
        let call = json!({"jsonrpc": "2.0", "id": self.ids, "method": method, "params": params});
        self.send_bytes(format!("{call}\n").as_bytes());
        self.ids
    }

    /// None at the end of output.
    pub fn frame(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.frames.read_line(&mut line).unwrap();
        assert!(line.is_ascii(), "{line}");
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    pub fn reply(&mut self, id: u64) -> Value {
        while !self.early.contains_key(&id) {
            self.sort_frame();
        }
        self.early.remove(&id).unwrap()
    }

    pub fn event(&mut self, name: &str) -> Value {
        let name = format!("notifications/{name}");
        loop {
            match self.events.iter().position(|event| event["method"] == name) {
                Some(place) => return self.events.remove(place)["params"].take(),
                None => self.sort_frame(),
            }
        }
    }

    fn sort_frame(&mut self) {
        let frame = self.frame().expect("the output has ended");
        match frame["id"].as_u64() {
            Some(id) => assert!(
                self.early.insert(id, frame).is_none(),
                "two replies to {id}"
            ),
            None => self.events.push(frame),
        }
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(id);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn fails(&mut self, code: i32, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(id);
        assert_eq!(reply["error"]["code"], code, "{method}: {reply}");
        assert!(reply.get("result").is_none());
        reply["error"].take()
    }

    pub fn open(&mut self) -> Value {
        self.ok("commands/open", json!({}))["commandId"].take()
    }

    pub fn outcome(&mut self, command: &Value) -> Value {
        self.ok("commands/reconcile", json!({"commandId": command}))["outcome"].take()
    }

    pub fn state(&mut self) -> Value {
        self.ok("ping", json!({}))["state"].take()
    }

    /// Ends the input, and gives every frame that is still to come.
    pub fn finish(mut self) -> Vec<Value> {
        self.requests = None;
        let frames = std::iter::from_fn(|| self.frame()).collect();
        self.server.take().unwrap().join().unwrap().unwrap();
        frames
    }
}

pub fn speed(value: impl Into<Value>) -> Value {
    json!({"name": "speed", "value": value.into()})
}

pub fn with(mut params: Value, key: &str, value: impl Into<Value>) -> Value {
    params[key] = value.into();
    params
}
