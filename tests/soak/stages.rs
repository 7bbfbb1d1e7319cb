//! The run, and the audit of what callers were told against what happened.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{fs, process, thread};

use mhp::lab::Lab;
use mhp::methods::MethodRef;
use mhp::{Device, DeviceState, Outcome, Remote};

use crate::callers::{Callers, METHOD, loiter, pause};
use crate::dice::{Dice, search};
use crate::instrument::Instrument;
use crate::proxy::{Mishap, Proxy};
use crate::server::{Doser, Server};
use crate::usage::Usage;

/// The doses in all, unless `MHP_SEARCH` says.
const QUICK_SEARCH: u64 = 300;
const PATIENCE: Duration = Duration::from_secs(60);
/// The tables of receipts and jobs fill, and then the heap must stay as it is.
const FULL_TABLES_AFTER: u32 = 2500;
const FILLING_KIB: usize = 16 << 10;
const FLAT_KIB: usize = 2 << 10;

struct Soak {
    callers: Callers,
    server: Mutex<Server>,
    proxy: Proxy,
    direct: Device<Doser>,
    lab: Lab,
    /// The doses that went through the lab.
    logged: Mutex<Vec<(u32, Outcome)>>,
}

/// The first third of the doses sees kills. The rest goes to one process, which is measured.
pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let soak = Soak::start(folder.path());
    let third = search(QUICK_SEARCH) as u32 / 3;
    let kills = soak.stage(third, true);
    let [before, after] = [2, 3].map(|thirds| {
        soak.stage(thirds * third, false);
        soak.usage()
    });
    println!("{kills} kills; server and callers held {before:?}, then {after:?}");
    soak.audit_doses();
    soak.audit_methods(folder.path());
    soak.audit_log();
    await_that("threads and files are given back", || {
        (soak.usage().into_iter().zip(before)).all(|(now, then)| now.has_no_more_handles_than(then))
    });
    let growth = after[0].resident_kib.saturating_sub(before[0].resident_kib);
    let most = match third < FULL_TABLES_AFTER {
        true => FILLING_KIB,
        false => FLAT_KIB,
    };
    assert!(growth <= most, "the server grew by {growth} KiB");
}

#[track_caller]
fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never came about: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

fn mishap(dice: &mut Dice) -> Mishap {
    match dice.below(100) {
        0..3 => Mishap::CutRequest(dice.below(500)),
        3..8 => Mishap::CutReply(dice.below(300)),
        8..10 => Mishap::Status(502),
        10..13 => Mishap::Delay(Duration::from_millis(dice.below(30) as u64)),
        _ => Mishap::None,
    }
}

impl Soak {
    fn start(folder: &Path) -> Self {
        let instrument = Instrument::start();
        let server = Server::start(folder, &instrument.address);
        let (url, proxy) = (
            format!("http://{}", server.address),
            Proxy::before(server.address),
        );
        let lab = Lab::builder().home(folder.join("home"));
        let lab = lab.target("doser", &proxy.url).open().unwrap();
        lab.device("doser").unwrap();
        let mut dice = Dice::new(0);
        // A late copy of a stop or a save is no fault, and would only blur the audit.
        proxy.plan(move |method| match (method, dice.below(20)) {
            ("actions/invoke", 0) => Mishap::Hold,
            ("actions/invoke", 1) => Mishap::Copy,
            _ => mishap(&mut dice),
        });
        Self {
            callers: Callers::of(instrument),
            server: server.into(),
            proxy,
            direct: Device::connect(url).unwrap(),
            lab,
            logged: Mutex::default(),
        }
    }

    fn usage(&self) -> [Usage; 2] {
        [self.server.lock().unwrap().child.id(), process::id()].map(Usage::of)
    }

    /// Lets everybody loose until `doses` have been made in all. Gives the number of kills.
    fn stage(&self, doses: u32, has_kills: bool) -> u32 {
        let Self {
            callers,
            proxy,
            direct,
            ..
        } = self;
        let address = self.server.lock().unwrap().address;
        let progress = || callers.progress.load(SeqCst);
        // Trouble is paced by doses, so that a slow machine still gets some done.
        let await_doses = |dice: &mut Dice, most| {
            let due = doses.min(progress() + 1 + dice.below(most) as u32);
            await_that("the device doses again", || progress() >= due);
        };
        let visit = |work: &dyn Fn(&Device<Doser>)| {
            Device::connect(Remote::new(&proxy.url))
                .iter()
                .for_each(work);
        };
        let own = Device::connect(format!("http://{address}")).unwrap();
        let kills = Mutex::new(0);
        let roles: [&(dyn Fn(&mut Dice) + Sync); 9] = [
            &|dice| _ = callers.dose(&own, dice),
            &|dice| {
                let told = callers.dose(&self.lab.device("doser").unwrap(), dice);
                self.logged.lock().unwrap().push(told);
            },
            &|dice| {
                let seed = dice.below(1 << 30) as u64;
                visit(&|device| {
                    let (mut dice, _events) = (Dice::new(seed), device.subscribe());
                    (0..5).for_each(|_| _ = callers.dose(&device.untyped(), &mut dice));
                });
                pause(dice, 20);
            },
            &|dice| {
                callers.save(direct, dice);
                await_doses(dice, 20);
            },
            &|dice| {
                await_doses(dice, 30);
                pause(dice, 10);
                let seed = dice.below(1 << 30) as u64;
                visit(&|device| callers.stop(device, &mut Dice::new(seed)));
            },
            &|dice| {
                let is_latched = |state| matches!(state, DeviceState::Estop | DeviceState::Fault);
                if direct.status().is_ok_and(|it| is_latched(it.state)) {
                    callers.reset(direct);
                }
                pause(dice, 20);
            },
            &|dice| loiter(address, dice),
            &|dice| {
                await_doses(dice, 5);
                proxy.deliver_late();
                match dice.below(15) {
                    0 => callers.instrument.with(|facts| facts.is_flaky = true),
                    1..4 => proxy.cut_streams(),
                    _ => {}
                }
            },
            &|dice| {
                await_doses(dice, 40);
                if has_kills {
                    pause(dice, 10);
                    self.server.lock().unwrap().kill_and_restart();
                    *kills.lock().unwrap() += 1;
                }
            },
        ];
        thread::scope(|scope| {
            for (role, number) in roles.into_iter().zip(1..) {
                let mut dice = Dice::new(u64::from(doses) << 4 | number);
                scope.spawn(move || {
                    role(&mut dice);
                    while progress() < doses {
                        role(&mut dice);
                    }
                });
            }
        });
        proxy.deliver_late();
        proxy.cut_streams();
        kills.into_inner().unwrap()
    }

    fn audit_doses(&self) {
        await_that("a stop is proved", || {
            self.callers.reset(&self.direct);
            self.direct
                .estop("the end")
                .is_ok_and(|it| it.report().stopped)
        });
        let begun = self.callers.instrument.with(|facts| facts.begun.clone());
        let told = self.callers.told.lock().unwrap();
        let mut tally = HashMap::<_, u32>::new();
        for (tag, outcome) in &told.doses {
            let times = begun.get(tag).copied().unwrap_or_default();
            let allowed = match outcome {
                Outcome::Done => 1..=1,
                Outcome::Refused | Outcome::Failed => 0..=0,
                _ => 0..=1,
            };
            assert!(
                allowed.contains(&times),
                "{outcome:?} dose {tag} ran {times} times"
            );
            *tally.entry(format!("{outcome:?}")).or_default() += 1;
        }
        println!("doses: {tally:?}; {} proved stops", told.proofs);
        assert!(tally.contains_key("Done"));
    }

    fn audit_methods(&self, folder: &Path) {
        let told = self.callers.told.lock().unwrap();
        for (version, dose) in &told.saves {
            let method = MethodRef::new(METHOD).version(*version);
            assert_eq!(self.direct.methods().params(Doser::DOSE, method), Ok(*dose));
        }
        let runs = folder.join(format!("package/methods/{METHOD}.runs.jsonl"));
        let runs = fs::read_to_string(runs).unwrap();
        let mut jobs = HashSet::new();
        for run in runs
            .lines()
            .flat_map(serde_json::from_str::<serde_json::Value>)
        {
            assert!(jobs.insert(run["job"].to_string()), "recorded twice: {run}");
        }
        for job in &told.method_jobs {
            assert!(jobs.contains(&format!("{job:?}")), "{job} is not recorded");
        }
        println!(
            "{} saves; {} method runs",
            told.saves.len(),
            told.method_jobs.len()
        );
    }

    fn audit_log(&self) {
        let log = self.lab.runs().read(self.lab.run_id().unwrap()).unwrap();
        assert_eq!(log.flaws, [""; 0]);
        let effects = log.effects();
        let lines: HashMap<_, _> = effects
            .map(|(request, end)| (request.input["tag"].as_u64(), end.map(|it| it.outcome)))
            .collect();
        for (tag, outcome) in self.logged.lock().unwrap().iter() {
            let line = lines.get(&Some(u64::from(*tag))).copied().flatten();
            // The lab watches a job too, and may hear of its end just before a kill.
            let agrees = line.is_some_and(|it| it == *outcome || *outcome == Outcome::Unknown);
            assert!(agrees, "{outcome:?} dose {tag} is logged as {line:?}");
        }
        println!("{} lines in the run log", log.entries.len());
    }
}
