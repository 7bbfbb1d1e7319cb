//! A lab in a process that can be killed, with a second doser as its `stdio:` child.
//!
//! It prints each thing that it is told, and goes on once a line of input says that this was heard.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio, exit};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use mhp::lab::Lab;
use mhp::{Device, Remote};
use rustix::process::{Pid, Signal, kill_process};

use crate::callers::{Callers, pause, take_up_owed};
use crate::dice::Dice;
use crate::server::{self, Doser};
use crate::usage;
use crate::witness::{Witness, Word};
use crate::{PATIENCE, await_that};

const ROLE: &str = "as-lab";
const GLANCE: Duration = Duration::from_millis(1);

fn target(link: &str) -> Remote {
    let program = env::current_exe().unwrap();
    let arguments = server::ARGUMENTS.join(" ");
    Remote::new(format!("stdio:{program:?} {arguments} --link {link}"))
}

/// Works, and never returns, if this process was started for that.
pub fn enter() {
    let [_, role, link, life] = &Vec::from_iter(env::args())[..] else {
        return;
    };
    if role == ROLE {
        work(link, life.parse().unwrap());
    }
}

fn work(link: &str, life: u64) {
    let (hear, heard) = channel();
    thread::spawn(move || {
        io::stdin().lines().for_each(|_| _ = hear.send(()));
        exit(1)
    });
    let heard = Mutex::new(heard);
    let callers = Callers::new(life << 32, move |word| {
        let heard = heard.lock().unwrap();
        println!("{}", serde_json::to_string(&word).unwrap());
        heard.recv().unwrap();
    });
    let lab = Lab::builder().home("home").target("doser", target(link));
    let lab = lab.open().unwrap();
    // The last lab's child may still be ending, and this one's may just have been killed.
    let visit = |role: u64, work: &dyn Fn(&Device<Doser>, &mut Dice)| {
        let mut dice = Dice::new(life << 4 | role);
        loop {
            match lab.device("doser").and_then(|it| it.typed()) {
                Ok(device) => work(&device, &mut dice),
                Err(_) => pause(&mut dice, 10),
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            visit(0, &|device, dice| {
                callers.save(device, dice);
                callers.await_doses(dice, 20);
            })
        });
        scope.spawn(|| {
            visit(1, &|device, dice| {
                callers.await_doses(dice, 20);
                pause(dice, 10);
                callers.stop(device);
            })
        });
        visit(2, &|device, dice| {
            take_up_owed(device);
            callers.reset_if_latched(device);
            callers.dose(&device.untyped(), dice);
        })
    });
}

pub struct StdioLab {
    pub witness: Witness,
    folder: PathBuf,
    process: Process,
    lives: u64,
    /// The tags of the doses whose outcome it has told.
    tags: Vec<u64>,
    /// The devices that have lost their lab.
    orphans: Vec<u32>,
}

struct Process {
    child: Child,
    words: Receiver<Word>,
}

impl Process {
    fn start(folder: &Path, witness: &Witness, life: u64) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .args([ROLE, &witness.instrument.address, &life.to_string()])
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (say, words)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| say.send(serde_json::from_str(&line).unwrap()))
        });
        Self { child, words }
    }
}

impl StdioLab {
    pub fn start(folder: PathBuf) -> Self {
        fs::create_dir(&folder).unwrap();
        server::create_package(&folder);
        let witness = Witness::new();
        Self {
            process: Process::start(&folder, &witness, 0),
            witness,
            folder,
            lives: 1,
            tags: Vec::new(),
            orphans: Vec::new(),
        }
    }

    /// The lab's process and its device's.
    pub fn processes(&self) -> [u32; 2] {
        let lab = self.process.child.id();
        [lab, usage::children(lab)[0]]
    }

    /// Lets it work until `doses` have been made in all.
    pub fn stage(&mut self, doses: u32, has_kills: bool) {
        let mut dice = Dice::new(doses.into());
        while self.witness.progress() < doses {
            let due = doses.min(self.witness.progress() + 1 + dice.below(20) as u32);
            self.listen_until(|it| it.progress() >= due);
            match dice.below(2) {
                0 => pause(&mut dice, 10),
                _ => self.listen_until_a_dose_begins(),
            }
            match dice.below(4) {
                0 => self.witness.instrument.with(|facts| facts.is_flaky = true),
                _ if !has_kills => {}
                1 => usage::children(self.process.child.id())
                    .into_iter()
                    .for_each(|it| {
                        _ = kill_process(Pid::from_raw(it as i32).unwrap(), Signal::KILL)
                    }),
                _ => {
                    self.kill();
                    self.process = Process::start(&self.folder, &self.witness, self.lives);
                    self.lives += 1;
                }
            }
        }
    }

    fn listen_until(&mut self, holds: impl Fn(&Witness) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(&self.witness) {
            assert!(Instant::now() < deadline, "the lab doses no more");
            if let Ok(word) = self.process.words.recv_timeout(GLANCE) {
                self.hear(word);
                writeln!(self.process.child.stdin.as_ref().unwrap()).unwrap();
            }
        }
    }

    fn listen_until_a_dose_begins(&mut self) {
        let begun = |witness: &Witness| witness.instrument.with(|facts| facts.begun.len());
        let before = begun(&self.witness);
        self.listen_until(|it| begun(it) > before);
    }

    fn hear(&mut self, word: Word) {
        if let Word::Dose(tag, _) = word {
            self.tags.push(tag);
        }
        self.witness.hear(word);
    }

    fn kill(&mut self) {
        let lab = &mut self.process.child;
        assert_eq!(lab.try_wait().unwrap(), None, "it ended by itself");
        self.orphans.retain(|it| usage::is_alive(*it));
        self.orphans.extend(usage::children(lab.id()));
        lab.kill().and_then(|()| lab.wait()).unwrap();
        while let Ok(word) = self.process.words.recv() {
            self.hear(word);
        }
    }

    pub fn audit(mut self) {
        self.kill();
        await_that("a device ends with its lab", || {
            !self.orphans.iter().any(|it| usage::is_alive(*it))
        });
        println!("over stdio, with {} kills of the lab:", self.lives);
        let witness = &self.witness;
        witness.audit_doses();
        let target = target(&witness.instrument.address).current_dir(&self.folder);
        witness.audit_methods(&Device::connect(target).unwrap(), &self.folder);
        let tags = self.tags.into_iter().chain(witness.begun());
        witness.audit_logs(&self.folder.join("home"), tags);
    }
}
