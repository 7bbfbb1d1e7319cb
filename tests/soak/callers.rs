//! Those who use the device at once, and what each was told.

use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use mhp::client::Untyped;
use mhp::methods::{Draft, MethodRef};
use mhp::{Device, Outcome, PersonsWord, Progress};
use serde_json::json;

use crate::dice::Dice;
use crate::instrument::Instrument;
use crate::server::{Dose, Doser};

pub const METHOD: &str = "soak/usual";

#[derive(Default)]
pub struct Told {
    /// Each dose's tag, with its outcome.
    pub doses: Vec<(u32, Outcome)>,
    /// The jobs that ran the method to its end.
    pub method_jobs: Vec<String>,
    /// The version that each save was given.
    pub saves: Vec<(u64, Dose)>,
    pub proofs: u32,
}

pub struct Callers {
    pub instrument: Instrument,
    pub told: Mutex<Told>,
    /// How many doses have begun or may have.
    pub progress: AtomicU32,
    tags: AtomicU32,
    /// Held from a stop until the motor has been looked at, so that nobody resets meanwhile.
    latch: Mutex<()>,
}

pub fn pause(dice: &mut Dice, most_ms: usize) {
    sleep(Duration::from_millis(dice.below(most_ms) as u64));
}

impl Callers {
    pub fn of(instrument: Instrument) -> Self {
        Self {
            instrument,
            told: Mutex::default(),
            progress: 0.into(),
            tags: 0.into(),
            latch: Mutex::default(),
        }
    }

    fn next_dose(&self, dice: &mut Dice) -> Dose {
        Dose {
            tag: self.tags.fetch_add(1, SeqCst),
            looks: *dice.pick(&[1, 1, 2, 3, 20]),
        }
    }

    /// Asks for one dose, plainly or by the method, and sees it to an end.
    pub fn dose(&self, device: &Device<Untyped>, dice: &mut Dice) -> (u32, Outcome) {
        let dose = self.next_dose(dice);
        let mut request = device.control().unwrap().invoke_named("dose", json!(dose));
        let is_by_method = dice.below(3) == 0;
        if is_by_method {
            request = request.method(MethodRef::new(METHOD));
        }
        let outcome = request.issue().map_or(Outcome::Refused, |pending| {
            if dice.below(20) == 0 {
                _ = pending.cancel();
            }
            let ended = pending.settle().or_else(|fenced| match fenced.reconcile() {
                Progress::Pending(pending) => pending.settle(),
                Progress::Retired(retired) => Ok(retired),
                Progress::Fenced(fenced) => Err(fenced),
            });
            match ended {
                Ok(retired) if retired.outcome() == Outcome::Done => {
                    let job = retired.receipt().unwrap().job.clone().unwrap();
                    assert_eq!(retired.finish().unwrap().1, dose.tag);
                    let jobs = &mut self.told.lock().unwrap().method_jobs;
                    jobs.extend(is_by_method.then(|| job.id.to_string()));
                    Outcome::Done
                }
                Ok(retired) => retired.outcome(),
                Err(fenced) => {
                    (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
                    Outcome::Unknown
                }
            }
        });
        self.told.lock().unwrap().doses.push((dose.tag, outcome));
        match outcome {
            Outcome::Refused => pause(dice, 20),
            _ => _ = self.progress.fetch_add(1, SeqCst),
        }
        (dose.tag, outcome)
    }

    pub fn save(&self, device: &Device<Doser>, dice: &mut Dice) {
        let dose = self.next_dose(dice);
        let draft = Draft::new("usual", dose).project("soak").compounds(["dye"]);
        if let Ok(card) = device.methods().save(Doser::DOSE, draft) {
            self.told.lock().unwrap().saves.push((card.version, dose));
        }
    }

    /// A stop that was reported must hold until a reset.
    pub fn stop(&self, device: &Device<Doser>, dice: &mut Dice) {
        let _latch = self.latch.lock().unwrap();
        let stop = device.estop("a drill");
        if stop.is_ok_and(|stop| stop.report().stopped || stop.observe().is_ok()) {
            let look = || self.instrument.with(|it| (it.looks_left, it.begun.len()));
            let (looks_left, begun) = look();
            assert_eq!(looks_left, 0, "a stop was reported while the motor ran");
            pause(dice, 10);
            assert_eq!(look(), (0, begun), "a dose began after a proved stop");
            self.told.lock().unwrap().proofs += 1;
        }
    }

    pub fn reset(&self, device: &Device<Doser>) {
        let _latch = self.latch.lock().unwrap();
        let Ok(reset) = device.control().unwrap().reset().approve(|_| true) else {
            return;
        };
        if let Ok(Err(fenced)) = reset.issue().map(|pending| pending.settle()) {
            (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
        }
    }
}

/// Opens a connection, sends some of a request, reads nothing and hangs up.
pub fn loiter(address: SocketAddr, dice: &mut Dice) {
    let request = dice.pick(&[
        "GET /events HTTP/1.1\r\n\r\n",
        "GET /mhp.json HTTP/1.1\r\n\r\n",
        "POST /rpc HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{",
        "POST /r",
    ]);
    if let Ok(mut socket) = TcpStream::connect(address) {
        _ = socket.write_all(request.as_bytes());
        pause(dice, 100);
    }
}
