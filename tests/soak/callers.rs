//! Those who use the device at once.

use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use mhp::client::Untyped;
use mhp::methods::{Draft, MethodRef};
use mhp::{Device, DeviceState, Outcome, PersonsWord, Progress};
use serde_json::json;

use crate::dice::Dice;
use crate::server::{Dose, Doser};
use crate::witness::Word;

pub const METHOD: &str = "soak/usual";

pub struct Callers {
    tell: Box<dyn Fn(Word) + Send + Sync>,
    tags: AtomicU64,
    /// How many doses have begun or may have.
    progress: AtomicU64,
    /// Held from a stop until the motor has been looked at, so that nobody resets meanwhile.
    latch: Mutex<()>,
}

pub fn pause(dice: &mut Dice, most_ms: usize) {
    sleep(Duration::from_millis(dice.below(most_ms) as u64));
}

impl Callers {
    pub fn new(first_tag: u64, tell: impl Fn(Word) + Send + Sync + 'static) -> Self {
        Self {
            tell: Box::new(tell),
            tags: first_tag.into(),
            progress: 0.into(),
            latch: Mutex::default(),
        }
    }

    pub fn await_doses(&self, dice: &mut Dice, most: usize) {
        let due = self.progress.load(SeqCst) + 1 + dice.below(most) as u64;
        while self.progress.load(SeqCst) < due {
            sleep(Duration::from_millis(5));
        }
    }

    fn next_dose(&self, dice: &mut Dice) -> Dose {
        Dose {
            tag: self.tags.fetch_add(1, SeqCst),
            looks: *dice.pick(&[1, 1, 2, 3, 20]),
        }
    }

    /// Asks for one dose, plainly or by the method, and sees it to an end. Gives its tag.
    pub fn dose(&self, device: &Device<Untyped>, dice: &mut Dice) -> u64 {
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
                    if is_by_method {
                        (self.tell)(Word::MethodJob(job.id.to_string()));
                    }
                    Outcome::Done
                }
                Ok(retired) => retired.outcome(),
                Err(fenced) => {
                    (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
                    Outcome::Unknown
                }
            }
        });
        (self.tell)(Word::Dose(dose.tag, outcome));
        match outcome {
            Outcome::Refused => pause(dice, 20),
            _ => _ = self.progress.fetch_add(1, SeqCst),
        }
        dose.tag
    }

    pub fn save(&self, device: &Device<Doser>, dice: &mut Dice) {
        let dose = self.next_dose(dice);
        let draft = Draft::new("usual", dose).project("soak").compounds(["dye"]);
        if let Ok(card) = device.methods().save(Doser::DOSE, draft) {
            (self.tell)(Word::Save(card.version, dose));
        }
    }

    /// A stop that was reported must hold until a reset.
    pub fn stop(&self, device: &Device<Doser>) {
        let _latch = self.latch.lock().unwrap();
        let stop = device.estop("a drill");
        if stop.is_ok_and(|stop| stop.report().stopped || stop.observe().is_ok()) {
            (self.tell)(Word::Proof);
        }
    }

    pub fn reset_if_latched(&self, device: &Device<Doser>) {
        let is_latched = |state| matches!(state, DeviceState::Estop | DeviceState::Fault);
        if !device.status().is_ok_and(|it| is_latched(it.state)) {
            return;
        }
        let _latch = self.latch.lock().unwrap();
        let Ok(reset) = device.control().unwrap().reset().approve(|_| true) else {
            return;
        };
        if let Ok(Err(fenced)) = reset.issue().map(|pending| pending.settle()) {
            (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
        }
    }
}

/// Gives a person's word on each outcome that a killed lab has left unknown.
pub fn take_up_owed(device: &Device<Doser>) {
    while let Some(owed) = device.collect() {
        let fenced = owed.settle().expect_err("nobody can know its outcome");
        (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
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
