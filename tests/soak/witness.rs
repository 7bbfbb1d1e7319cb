//! What callers were told, and the audit of that against what happened.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use mhp::lab::log::{Fact, Runs};
use mhp::methods::MethodRef;
use mhp::{Device, Outcome};
use serde::{Deserialize, Serialize};

use crate::callers::METHOD;
use crate::instrument::Instrument;
use crate::server::{Dose, Doser};

/// Something that a caller was told.
#[derive(Serialize, Deserialize)]
pub enum Word {
    /// The outcome of the dose with this tag.
    Dose(u64, Outcome),
    /// This job ran the method to its end.
    MethodJob(String),
    /// The version that a save was given.
    Save(u64, Dose),
    /// The motor has stopped. Nobody resets until this has been heard.
    Proof,
}

#[derive(Default)]
struct Told {
    doses: HashMap<u64, Outcome>,
    /// How many of them have begun or may have.
    progress: u32,
    method_jobs: Vec<String>,
    saves: Vec<(u64, Dose)>,
    proofs: u32,
}

/// It stands beside one instrument.
pub struct Witness {
    pub instrument: Instrument,
    told: Mutex<Told>,
}

impl Witness {
    pub fn new() -> Self {
        Self {
            instrument: Instrument::start(),
            told: Mutex::default(),
        }
    }

    pub fn progress(&self) -> u32 {
        self.told.lock().unwrap().progress
    }

    pub fn hear(&self, word: Word) {
        if let Word::Proof = word {
            let look = || self.instrument.with(|it| (it.looks_left, it.begun.len()));
            let (looks_left, begun) = look();
            assert_eq!(looks_left, 0, "a stop was reported while the motor ran");
            sleep(Duration::from_millis(5));
            assert_eq!(look(), (0, begun), "a dose began after a proved stop");
        }
        let mut told = self.told.lock().unwrap();
        match word {
            Word::Dose(tag, outcome) => {
                told.doses.insert(tag, outcome);
                told.progress += u32::from(outcome != Outcome::Refused);
            }
            Word::MethodJob(job) => told.method_jobs.push(job),
            Word::Save(version, dose) => told.saves.push((version, dose)),
            Word::Proof => told.proofs += 1,
        }
    }

    fn times_begun(&self, tag: u64) -> u32 {
        (self.instrument).with(|facts| facts.begun.get(&tag).copied().unwrap_or_default())
    }

    fn audit_dose(&self, tag: u64, outcome: Outcome) {
        let times = self.times_begun(tag);
        let allowed = match outcome {
            Outcome::Done => 1..=1,
            Outcome::Refused | Outcome::Failed => 0..=0,
            _ => 0..=1,
        };
        let is_allowed = allowed.contains(&times);
        assert!(is_allowed, "{outcome:?} dose {tag} ran {times} times");
    }

    /// The tags of the doses that the instrument has begun.
    pub fn begun(&self) -> Vec<u64> {
        (self.instrument).with(|facts| facts.begun.keys().copied().collect())
    }

    pub fn audit_doses(&self) {
        // A caller that was killed was told nothing.
        for tag in self.begun() {
            self.audit_dose(tag, Outcome::Unknown);
        }
        let told = self.told.lock().unwrap();
        let mut tally = HashMap::<_, u32>::new();
        for (tag, outcome) in &told.doses {
            self.audit_dose(*tag, *outcome);
            *tally.entry(format!("{outcome:?}")).or_default() += 1;
        }
        println!("doses: {tally:?}; {} proved stops", told.proofs);
        assert!(tally.contains_key("Done"));
    }

    pub fn audit_methods(&self, device: &Device<Doser>, folder: &Path) {
        let told = self.told.lock().unwrap();
        for (version, dose) in &told.saves {
            let method = MethodRef::new(METHOD).version(*version);
            assert_eq!(device.methods().params(Doser::DOSE, method), Ok(*dose));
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
        let (saves, runs) = (told.saves.len(), told.method_jobs.len());
        println!("{saves} saves; {runs} method runs");
    }

    /// Each of `tags` must be in a sound log under `home`, with the outcome that its caller got.
    pub fn audit_logs(&self, home: &Path, tags: impl IntoIterator<Item = u64>) {
        let runs = Runs::new(home);
        let (mut logged, mut lines, mut owed, mut fences) = (HashMap::new(), 0, None, 0);
        for id in runs.ids().unwrap() {
            let log = runs.read(&id).unwrap();
            assert_eq!(log.flaws, [""; 0]);
            lines += log.entries.len();
            let mut endings = log.effects().map(|(_, end)| end.map(|it| it.outcome));
            for entry in &log.entries {
                let (request, outcome) = match &entry.fact {
                    Fact::Effect(request) => (request, endings.next().unwrap()),
                    Fact::Confirmation(word) if word.operation == "recover" => {
                        fences += u32::from(owed.take().is_some());
                        continue;
                    }
                    _ => continue,
                };
                if let ("invoke", Some(tag)) = (&*request.operation, request.input["tag"].as_u64())
                {
                    assert_eq!(owed, None, "dose {tag} passed one that a killed lab left");
                    self.audit_dose(tag, outcome.unwrap_or(Outcome::Unknown));
                    logged.insert(tag, outcome);
                    owed = (outcome.is_none() && self.times_begun(tag) > 0).then_some(tag);
                }
            }
        }
        let told = self.told.lock().unwrap();
        for tag in tags {
            let (line, outcome) = (logged.get(&tag), told.doses.get(&tag));
            let agrees = match (line, outcome) {
                // The lab watches a job too, and may hear of its end just before a kill.
                (Some(Some(line)), Some(outcome)) => {
                    line == outcome || *outcome == Outcome::Unknown
                }
                (line, outcome) => line.is_some() && outcome.is_none(),
            };
            assert!(agrees, "{outcome:?} dose {tag} is logged as {line:?}");
        }
        println!("{lines} lines in the run logs; {fences} doses fenced the next lab");
    }
}
