//! The run: a device over HTTP with many callers, beside a lab with a device over stdio.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{process, thread};

use mhp::lab::Lab;
use mhp::{Device, Remote};

use crate::await_that;
use crate::callers::{Callers, loiter, pause};
use crate::dice::{Dice, search};
use crate::proxy::{Mishap, Proxy};
use crate::server::{Doser, Server};
use crate::stdio_lab::StdioLab;
use crate::usage::Usage;
use crate::witness::Witness;

/// The doses of each device, unless `MHP_SEARCH` says.
const QUICK_SEARCH: u64 = 300;
/// The tables of receipts and jobs fill, and then the heap must stay as it is.
const FULL_TABLES_AFTER: u32 = 2500;
const FILLING_KIB: usize = 16 << 10;
const FLAT_KIB: usize = 2 << 10;
const MEASURED: [&str; 3] = ["the server", "the lab", "the stdio device"];

struct Soak {
    witness: Arc<Witness>,
    callers: Callers,
    server: Mutex<Server>,
    proxy: Proxy,
    direct: Device<Doser>,
    lab: Lab,
    /// The tags of the doses that went through the lab.
    logged: Mutex<Vec<u64>>,
}

/// The first third of the doses sees kills. The rest goes to the same processes, which are measured.
pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let soak = Soak::start(folder.path());
    let mut stdio = StdioLab::start(folder.path().join("stdio"));
    let third = search(QUICK_SEARCH) as u32 / 3;
    let stage = |stdio: &mut StdioLab, doses, has_kills| {
        thread::scope(|scope| {
            scope.spawn(|| stdio.stage(doses, has_kills));
            soak.stage(doses, has_kills)
        })
    };
    let usage = |stdio: &StdioLab| {
        let [lab, device] = stdio.processes();
        let server = soak.server.lock().unwrap().child.id();
        [server, lab, device, process::id()].map(Usage::of)
    };
    let kills = stage(&mut stdio, third, true);
    let [before, after] = [2, 3].map(|thirds| {
        stage(&mut stdio, thirds * third, false);
        usage(&stdio)
    });
    await_that("threads and files are given back", || {
        let mut pairs = usage(&stdio).into_iter().zip(before);
        pairs.all(|(now, then)| now.has_no_more_handles_than(then))
    });
    println!("over HTTP, with {kills} kills of the server:");
    soak.audit(folder.path());
    stdio.audit();
    let most = match third < FULL_TABLES_AFTER {
        true => FILLING_KIB,
        false => FLAT_KIB,
    };
    // This process grows with what it must remember for the audit.
    for ((name, before), after) in MEASURED.into_iter().zip(before).zip(after) {
        println!("{name} held {before:?}, then {after:?}");
        let growth = after.resident_kib.saturating_sub(before.resident_kib);
        assert!(growth <= most, "{name} grew by {growth} KiB");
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
        let witness = Arc::new(Witness::new());
        let server = Server::start(folder, &witness.instrument.address);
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
            witness: witness.clone(),
            callers: Callers::new(0, move |word| witness.hear(word)),
            server: server.into(),
            proxy,
            direct: Device::connect(url).unwrap(),
            lab,
            logged: Mutex::default(),
        }
    }

    /// Lets everybody loose until `doses` have been made in all. Gives the number of kills.
    fn stage(&self, doses: u32, has_kills: bool) -> u32 {
        let Self {
            witness,
            callers,
            proxy,
            direct,
            ..
        } = self;
        let address = self.server.lock().unwrap().address;
        let progress = || witness.progress();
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
                let tag = callers.dose(&self.lab.device("doser").unwrap(), dice);
                self.logged.lock().unwrap().push(tag);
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
                visit(&|device| callers.stop(device));
            },
            &|dice| {
                callers.reset_if_latched(direct);
                pause(dice, 20);
            },
            &|dice| loiter(address, dice),
            &|dice| {
                await_doses(dice, 5);
                proxy.deliver_late();
                match dice.below(15) {
                    0 => witness.instrument.with(|facts| facts.is_flaky = true),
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

    fn audit(&self, folder: &Path) {
        await_that("a stop is proved", || {
            self.callers.reset_if_latched(&self.direct);
            let stop = self.direct.estop("the end");
            stop.is_ok_and(|it| it.report().stopped)
        });
        self.witness.audit_doses();
        self.witness.audit_methods(&self.direct, folder);
        let logged = self.logged.lock().unwrap().clone();
        self.witness.audit_logs(self.lab.home(), logged);
    }
}
