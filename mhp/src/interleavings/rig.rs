//! Callers of one real runtime, and what must hold when they have all ended.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, Runner, thread};
use tempfile::TempDir;

use super::drivers::{LineStage, VendorStage};
use super::world::{Tag, World};
use crate::client::{Builder, Untyped};
use crate::record::{CommandId, Error, Operation, Outcome};
use crate::runtime::{Consent, Order, Origin, Pace, Runtime, Session, Stamp, Standing};
use crate::{Device, Driver, Package};

/// How many schedules each scheduler tries, unless `MHP_SEARCH` says.
const QUICK_SEARCH: u64 = 250;
/// How many times the priority scheduler changes its mind in one schedule.
const DEPTH: usize = 4;
const MOST_RECOVERIES: Tag = 100;

#[derive(Clone, Copy, Default)]
pub(super) struct Setup {
    pub(super) watchdog: bool,
    pub(super) marker: bool,
}

pub(super) struct Rig {
    pub(super) device: Device<Untyped>,
    pub(super) runtime: Arc<Runtime>,
    pub(super) world: World,
    /// Everything that a caller was told of a request.
    told: Mutex<Vec<(Request, Standing)>>,
    _state: Option<TempDir>,
}

/// A request that has arrived, and may be taken up at any later time.
#[derive(Clone)]
pub(super) struct Request {
    tag: Tag,
    order: Order,
    pub(super) session: Session,
    command: CommandId,
    arrived: Stamp,
}

/// Runs `scenario` under many schedules, over either link. A thread that never ends fails it too.
pub(super) fn search(setup: Setup, scenario: fn(&Rig)) {
    let number = |name| std::env::var(name).ok().map(|it| it.parse().expect(name));
    let schedules = number("MHP_SEARCH").unwrap_or(QUICK_SEARCH) as usize;
    let seed = number("MHP_SEED").unwrap_or_default();
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.failure_persistence = FailurePersistence::None;
    config.silence_warnings = true;
    let run = move || {
        let rig = Rig::start(setup);
        scenario(&rig);
        rig.judge();
    };
    let random = RandomScheduler::new_from_seed(seed, schedules);
    Runner::new(random, config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(seed, DEPTH, schedules), config).run(run);
}

pub(super) fn at_once(callers: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| {
        for caller in callers {
            scope.spawn(move || {
                dawdle();
                caller();
            });
        }
    });
}

/// Lets the others get ahead, which a random schedule seldom does by itself.
pub(super) fn dawdle() {
    (0..thread_rng().gen_range(0..60)).for_each(|_| thread::sleep(Duration::ZERO));
}

pub(super) fn is_done(standing: &Standing) -> bool {
    matches!(standing, Standing::Finished(receipt) if receipt.outcome == Outcome::Done)
}

impl Rig {
    fn start(setup: Setup) -> Self {
        fn finish(
            builder: Builder<impl Driver>,
            setup: Setup,
            state: Option<&TempDir>,
        ) -> Device<Untyped> {
            let mut builder = builder.simulated();
            if setup.watchdog {
                let card = ("DEVICE.md", "---\nid: stage\nclass: stage\n---\n");
                let rules = ("descriptor.yaml", "safety: {watchdog_s: 10}");
                builder = builder.package(Package::embedded(&[card, rules]).unwrap());
            }
            if let Some(state) = state {
                builder = builder.state(state.path());
            }
            builder.start().unwrap().untyped()
        }
        let (world, state) = (
            World::default(),
            setup.marker.then(|| TempDir::new().unwrap()),
        );
        world.facts().marker = state.as_ref().map(|it| it.path().join("stage.marker.json"));
        let device = match thread_rng().gen_ratio(2, 3) {
            true => finish(VendorStage::builder(&world), setup, state.as_ref()),
            false => finish(LineStage::builder(&world), setup, state.as_ref()),
        };
        let runtime = device.runtime().unwrap().clone();
        runtime.subscribe(Box::new(world.clone()));
        Self {
            device,
            runtime,
            world,
            told: Mutex::default(),
            _state: state,
        }
    }

    pub(super) fn write(&self, tag: Tag) -> Request {
        self.arrive(tag, Order::new(Operation::Write, "arm", tag.into()))
    }

    pub(super) fn job(&self, tag: Tag) -> Request {
        self.arrive(
            tag,
            Order::new(Operation::Invoke, "travel", json!({"tag": tag})),
        )
    }

    pub(super) fn snap(&self, tag: Tag) -> Request {
        self.arrive(tag, Order::new(Operation::Invoke, "snap", Value::Null))
    }

    pub(super) fn resume(&self, tag: Tag, job: &str) -> Request {
        self.arrive(
            tag,
            Order::new(Operation::Resume, job.to_owned(), Value::Null),
        )
    }

    /// A person vouches for it only where a lost reply has put a proof out of reach.
    pub(super) fn reset(&self, tag: Tag) -> Request {
        let mut order = Order::new(Operation::Reset, "", Value::Null);
        if self.world.facts().has_lost_a_reply {
            order.consent = Consent::Given;
        }
        self.arrive(tag, order)
    }

    fn arrive(&self, tag: Tag, order: Order) -> Request {
        let session = tag.to_string().into();
        let (command, arrived) = (self.runtime.open_command(&session), self.runtime.stamp());
        let facts = &mut *self.world.facts();
        facts.arrivals.insert(tag, facts.stops_begun);
        Request {
            tag,
            order,
            session,
            command,
            arrived,
        }
    }

    /// Gives the id of the job that it started, if that is running.
    pub(super) fn submit(&self, request: &Request) -> Option<Arc<str>> {
        let mut origin = Origin::new(&request.session, request.arrived);
        (origin.command, origin.keeps_lease) = (Some(request.command), true);
        let answer = self
            .runtime
            .submit(&origin, &request.order, Pace::Background);
        match self.note(request, answer.ok()?.standing) {
            Standing::Running(job) => Some(job?.id),
            _ => None,
        }
    }

    pub(super) fn reconcile(&self, request: &Request, patience: Option<Duration>) -> Standing {
        let standing = (self.runtime).reconcile(&request.session, request.command, patience);
        self.note(request, standing)
    }

    /// Submits it, waits for its end, and says whether it is done.
    pub(super) fn run(&self, request: &Request) -> bool {
        self.submit(request);
        is_done(&self.reconcile(request, None))
    }

    fn note(&self, request: &Request, standing: Standing) -> Standing {
        let told = (request.clone(), standing.clone());
        self.told.lock().unwrap().push(told);
        standing
    }

    pub(super) fn ask(&self, method: &str, params: Value) -> Result<Value, Error> {
        self.device.query(method, params)
    }

    pub(super) fn stop(&self) {
        let number = {
            let mut facts = self.world.facts();
            facts.stops_begun += 1;
            facts.stops_begun
        };
        let halt = self.runtime.engage_estop();
        // No reset can come between the latch and the stop that is owed.
        let lifts = {
            let mut facts = self.world.facts();
            facts.latest_stop_engaged = number.max(facts.latest_stop_engaged);
            facts.lifts
        };
        let report = self.runtime.estop(halt, &"operator".into(), None);
        let mut facts = self.world.facts();
        if report.stopped && facts.lifts == lifts {
            facts.check_proof();
        }
    }

    /// Whatever has happened, a stop and a reset lead back to a device that takes a write.
    pub(super) fn recover(&self) {
        let has_recovered = (0..MOST_RECOVERIES).any(|attempt| {
            dawdle();
            self.stop();
            let reset = self.reset(1000 + attempt);
            let is_reset = self.run(&reset);
            self.runtime.release(&reset.session);
            is_reset && self.run(&self.write(2000 + attempt))
        });
        assert!(
            has_recovered,
            "the device is stuck: {:?}",
            self.device.status()
        );
    }

    fn judge(self) {
        // A handler that a stop left behind has its last chance here.
        dawdle();
        let facts = self.world.facts();
        let mut broken = facts.broken.clone();
        for (request, standing) in self.told.lock().unwrap().iter() {
            let has_landed = facts.landed.contains_key(&request.tag);
            let is_true = match (standing, request.order.operation) {
                (Standing::NotRun, _) => !has_landed,
                (Standing::Finished(receipt), operation) => match (receipt.outcome, operation) {
                    (Outcome::Refused | Outcome::Failed, _) => !has_landed,
                    (Outcome::Done, Operation::Write) => has_landed,
                    (Outcome::Done, _) if request.order.name == "travel" => {
                        facts.arrived.contains(&request.tag)
                    }
                    _ => true,
                },
                (Standing::Running(_) | Standing::Unknown, _) => true,
            };
            if !is_true {
                broken.push(format!("a caller was wrongly told {standing:?}"));
            }
        }
        drop(facts);
        assert!(broken.is_empty(), "{broken:#?}");
        self.runtime.close();
    }
}
