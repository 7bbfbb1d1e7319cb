//! A caller on a network that loses, delays and repeats frames, and a device that forgets and dies.
//!
//! The caller asks again under a new id whenever it is told that nothing happened.

use std::fs;

use mhp::Device;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::rig::{Client, Motor, Stirrer, builder, speed, with};

/// How many histories are tried, unless `MHP_SEARCH` says.
const QUICK_SEARCH: u64 = 60;
const MARKER: &str = "stirrer.marker.json";
const WRITE: &str = "settings/write";
const RESET: &str = "safety/reset";

#[derive(Clone, Debug)]
enum Step {
    Write,
    Reset,
    /// A copy of any frame ever sent arrives, however late and however often.
    Deliver {
        frame: Index,
        loses_reply: bool,
    },
    Reconcile(Index),
    /// Makes the device busy.
    Job,
    Stop,
    Recover,
    Evict,
    Restart,
    KillDuringAWrite,
}

fn step() -> impl Strategy<Value = Step> {
    let deliver = any::<(Index, bool)>();
    prop_oneof![
        10 => Just(Step::Write),
        3 => Just(Step::Reset),
        24 => deliver.prop_map(|(frame, loses_reply)| Step::Deliver { frame, loses_reply }),
        6 => any::<Index>().prop_map(Step::Reconcile),
        1 => Just(Step::Job),
        2 => Just(Step::Stop),
        4 => Just(Step::Recover),
        1 => Just(Step::Evict),
        1 => Just(Step::Restart),
        1 => Just(Step::KillDuringAWrite),
    ]
}

struct Frame {
    method: &'static str,
    params: Value,
    /// How many stops and starts came before it was sent.
    era: u32,
    has_run: bool,
    was_called_not_run: bool,
}

struct Lab {
    /// Dropped first, since it holds the device open.
    client: Client,
    device: Device<Stirrer>,
    motor: Motor,
    state: TempDir,
    frames: Vec<Frame>,
    era: u32,
    is_latched: bool,
}

impl Lab {
    fn start(motor: Motor, state: TempDir, frames: Vec<Frame>, era: u32, is_latched: bool) -> Self {
        let device = builder(&motor).state(state.path()).start().unwrap();
        Self {
            client: Client::of(&device),
            device,
            motor,
            state,
            frames,
            era,
            is_latched,
        }
    }

    fn take(mut self, step: &Step) -> Self {
        // Recent frames are the likelier, or few would ever run.
        let pick = |index: &Index| {
            self.frames
                .len()
                .checked_sub(1 + index.index(10).pow(3) / 60)
        };
        match step {
            Step::Write => self.send(WRITE, self.new_speed()),
            Step::Reset => self.send(RESET, json!({})),
            Step::Deliver { frame, loses_reply } => {
                pick(frame)
                    .into_iter()
                    .for_each(|it| self.deliver(it, *loses_reply));
            }
            Step::Reconcile(frame) => pick(frame).into_iter().for_each(|it| self.reconcile(it)),
            Step::Job if self.client.state() == "idle" => {
                self.motor.with(|facts| facts.speed = 0.0);
                self.client.ok("actions/invoke", json!({"name": "stir"}));
                self.motor.wait_for(|facts| facts.speed > 0.0);
            }
            Step::Job => {}
            Step::Stop => self.stop(),
            Step::Recover => self.recover(),
            Step::Evict => {
                for _ in 0..2 * 4096 + 1 {
                    self.device.query("commands/open", Value::Null).unwrap();
                }
            }
            Step::Restart => return self.restart(None),
            Step::KillDuringAWrite => return self.kill_during_a_write(),
        }
        self
    }

    /// Every write that the caller intends has a speed of its own.
    fn new_speed(&self) -> Value {
        speed(1000 + self.frames.len())
    }

    fn send(&mut self, method: &'static str, params: Value) {
        self.frames.push(Frame {
            method,
            params: with(params, "commandId", self.client.open()),
            era: self.era,
            has_run: false,
            was_called_not_run: false,
        });
    }

    fn deliver(&mut self, frame: usize, loses_reply: bool) {
        let writes = self.motor.with(|facts| facts.writes.len());
        let Frame { method, params, .. } = &self.frames[frame];
        let id = self.client.send(method, params.clone());
        let reply = self.client.reply(id);
        let has_written = self.motor.with(|facts| facts.writes.len()) > writes;
        let has_lifted = self.is_latched && self.client.state() == "idle";
        if has_written || has_lifted {
            assert!(has_lifted || !self.is_latched, "a write passed a latch");
            assert_eq!(self.frames[frame].era, self.era, "it passed a later stop");
            (self.frames[frame].has_run, self.is_latched) = (true, false);
        }
        if self.frames[frame].method == WRITE && reply.get("result").is_some() {
            assert!(self.frames[frame].has_run, "it never ran: {reply}");
        }
        let data = &reply["error"]["data"];
        if !loses_reply && (data["reason"] == "command_closed" || is_refusal(&data["receipt"])) {
            self.ask_again(frame);
        }
    }

    fn reconcile(&mut self, frame: usize) {
        let params = json!({"commandId": self.frames[frame].params["commandId"]});
        let reply = self.client.ok("commands/reconcile", params);
        if reply["outcome"] == "not_run" || is_refusal(&reply["receipt"]) {
            self.ask_again(frame);
        }
    }

    fn ask_again(&mut self, frame: usize) {
        let frame = &mut self.frames[frame];
        if !std::mem::replace(&mut frame.was_called_not_run, true) {
            let (method, params) = (frame.method, frame.params.clone());
            self.send(method, params);
        }
    }

    fn stop(&mut self) {
        assert_eq!(self.client.ok("safety/estop", json!({}))["stopped"], true);
        (self.era, self.is_latched) = (self.era + 1, true);
    }

    fn recover(&mut self) {
        self.stop();
        self.client.ok(RESET, json!({}));
        self.is_latched = false;
        self.send(WRITE, self.new_speed());
        let last = self.frames.len() - 1;
        self.deliver(last, true);
        assert!(self.frames[last].has_run, "the device is stuck");
    }

    fn kill_during_a_write(mut self) -> Self {
        if self.client.state() != "idle" {
            return self;
        }
        self.motor
            .with(|facts| (facts.is_held, facts.is_waiting) = (true, false));
        self.send(WRITE, self.new_speed());
        let frame = self.frames.last_mut().unwrap();
        self.client.send(WRITE, frame.params.clone());
        frame.has_run = true;
        self.motor.wait_for(|facts| facts.is_waiting);
        let left = fs::read(self.state.path().join(MARKER));
        self.motor.with(|facts| facts.is_held = false);
        self.restart(Some(left.expect("an effect left with no marker")))
    }

    /// After a kill, the next process finds the marker as it was at that moment.
    fn restart(self, left_by_kill: Option<Vec<u8>>) -> Self {
        self.client.finish();
        drop(self.device);
        let is_latched = self.is_latched || left_by_kill.is_some();
        if let Some(marker) = left_by_kill {
            fs::write(self.state.path().join(MARKER), marker).unwrap();
        }
        Self::start(
            self.motor,
            self.state,
            self.frames,
            self.era + 1,
            is_latched,
        )
    }

    fn check(&mut self) {
        let (speed, mut writes) = self.motor.with(|facts| (facts.speed, facts.writes.clone()));
        writes.retain(|speed| *speed >= 1000.0);
        writes.sort_by(f64::total_cmp);
        assert!(writes.is_sorted_by(|a, b| a < b), "twice: {writes:?}");
        let is_lie = |frame: &Frame| frame.has_run && frame.was_called_not_run;
        assert!(
            !self.frames.iter().any(is_lie),
            "it ran, and was called not run"
        );
        let state = self.client.state();
        assert_eq!(
            state == "estop" || state == "fault",
            self.is_latched,
            "{state}"
        );
        assert!(
            !self.is_latched || speed == 0.0,
            "the motor runs under a latch"
        );
    }
}

fn is_refusal(receipt: &Value) -> bool {
    receipt["outcome"] == "refused" || receipt["outcome"] == "failed"
}

#[test]
fn no_history_of_frames_repeats_an_effect_hides_one_or_leaves_the_device_stuck() {
    let number = |name| std::env::var(name).ok().map(|it| it.parse().expect(name));
    let mut runner = TestRunner::new(Config {
        cases: number("MHP_SEARCH").unwrap_or(QUICK_SEARCH) as u32,
        rng_seed: RngSeed::Fixed(number("MHP_SEED").unwrap_or_default()),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    });
    let verdict = runner.run(&prop::collection::vec(step(), 0..80), |steps| {
        let mut lab = Lab::start(Motor::default(), tempdir().unwrap(), Vec::new(), 0, false);
        for step in steps.iter().chain([&Step::Recover]) {
            lab = lab.take(step);
            lab.check();
        }
        lab.client.finish();
        Ok(())
    });
    verdict.unwrap();
}
