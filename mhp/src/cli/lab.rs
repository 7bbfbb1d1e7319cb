//! `mhp lab`: the fleet, and the stop of all of it.

use std::error::Error;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::device::text;
use crate::lab::fleet::{Candidate, Entry};
use crate::lab::{Fleet, Lab, Route, Stopped, printable};
use crate::record::ErrorKind;

/// The exit code of a stop that was not observed.
const UNOBSERVED: u8 = 4;

pub(super) type Ran = Result<ExitCode, Box<dyn Error + Send + Sync>>;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Reach a device for its card, and record it with its package's fingerprint
    Add(Add),
    /// List the fleet, without starting or reaching any device
    List {
        /// Print each device's card, with its target and its package's state, as JSON
        #[arg(long)]
        json: bool,
    },
    /// Forget a device; its package, methods and runs stay
    Remove {
        /// The device's id in the fleet
        id: String,
    },
    /// Show or record where a device stands
    Location {
        /// The device's id in the fleet
        id: String,
        /// Such as "bay 3"; "" goes back to the package's
        location: Option<String>,
    },
    /// Show how a device's package has changed, and accept that
    Reload {
        /// The device's id in the fleet
        id: String,
        /// Accept without being asked
        #[arg(long)]
        yes: bool,
    },
    /// Stop every device, or one, in whichever process it runs; fails unless all were observed to stop
    Estop {
        /// One device [default: all]
        id: Option<String>,
        /// Why, for the log
        #[arg(long, default_value = "mhp lab estop")]
        reason: String,
        /// Print the answers as JSON
        #[arg(long)]
        json: bool,
    },
    /// Clear a device's unknown outcomes, and lift its stop or fault once it is observed to be stopped
    Reset {
        /// The device's id in the fleet
        id: String,
        /// Where an outcome is unknown or the stop cannot be observed, say that you have checked the instrument
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct Add {
    /// stdio:<command>, or a URL
    #[arg(required_unless_present = "sim")]
    target: Option<String>,
    /// Add a simulator instead: thermocycler, pump, gc or rigol
    #[arg(long, value_name = "INSTRUMENT", conflicts_with_all = ["target", "package"])]
    sim: Option<String>,
    /// Its id in this lab [default: its card's]
    #[arg(long)]
    id: Option<String>,
    /// Where it stands [default: its card's]
    #[arg(long)]
    location: Option<String>,
    /// The package to watch [default: the one that the command names]
    #[arg(long, value_name = "DIR")]
    package: Option<PathBuf>,
    /// The bearer token for a URL [default: $MHP_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The certificates to trust for a URL, as PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

impl Command {
    pub(super) fn run(self) -> Ran {
        let lab = Lab::builder().name("mhp lab").open()?;
        let fleet = lab.fleet();
        match self {
            Self::Add(add) => {
                let entry = fleet.add(add.candidate())?;
                let watched = entry.package.as_ref().and_then(|it| it.folder.as_ref());
                let watched = watched
                    .map(|folder| format!(", and accepted the package in {}", folder.display()));
                say(&format!(
                    "added {}{}",
                    entry.id,
                    watched.unwrap_or_default()
                ))
            }
            Self::List { json } => list(fleet, json),
            Self::Remove { id } => {
                fleet.remove(&id)?;
                say(&format!("removed {id}"))
            }
            Self::Location { id, location } => {
                let entry = match location.as_deref() {
                    Some(given) => fleet.set_location(&id, Some(given)),
                    None => fleet.get(&id),
                };
                say(entry?.card()["location"].as_str().unwrap_or_default())
            }
            Self::Reload { id, yes } => reload(fleet, &id, yes),
            Self::Estop { id, reason, json } => Ok(estop(&lab, id.as_deref(), &reason, json)?),
            Self::Reset { id, yes } => reset(&lab, &id, yes),
        }
    }
}

impl Add {
    fn candidate(self) -> Candidate {
        fn with<T>(
            it: Candidate,
            value: Option<T>,
            set: fn(Candidate, T) -> Candidate,
        ) -> Candidate {
            value.into_iter().fold(it, set)
        }
        let target = self.target.unwrap_or_default();
        let it = (self.sim).map_or_else(|| Candidate::new(target), Candidate::simulated);
        let it = with(it, self.id, Candidate::id);
        let it = with(it, self.location, Candidate::location);
        let it = with(it, self.package, Candidate::package);
        let it = with(it, self.token_file, Candidate::token_file);
        with(it, self.ca_file, Candidate::ca_file)
    }
}

fn list(fleet: &Fleet, as_json: bool) -> Ran {
    let describe = |entry: Entry| {
        let mut card = entry.card();
        card["package"] = match (&entry.package, entry.changes()) {
            (None, _) => "unwatched",
            (_, Ok(changes)) if changes.is_empty() => "accepted",
            (_, Ok(_)) => "changed",
            (_, Err(_)) => "unreadable",
        }
        .into();
        card["target"] = entry.target.into();
        card
    };
    let mut code = ExitCode::SUCCESS;
    let mut cards = Vec::new();
    for id in fleet.ids()? {
        match fleet.get(&id) {
            Ok(entry) => cards.push(describe(entry)),
            Err(why) => {
                eprintln!("error: {why}");
                code = ExitCode::FAILURE;
            }
        }
    }
    if as_json {
        writeln!(io::stdout(), "{:#}", json!(cards))?;
    } else if cards.is_empty() {
        say("the fleet is empty; try `mhp lab add --sim thermocycler`")?;
    } else {
        let keys = ["id", "class", "location", "package", "target"];
        let row = |card: &Value| keys.map(|key| card[key].as_str().unwrap_or("-").to_owned());
        table(keys, cards.iter().map(row))?;
    }
    Ok(code)
}

fn reload(fleet: &Fleet, id: &str, yes: bool) -> Ran {
    let reload = fleet.reload(id)?;
    write!(io::stdout(), "{reload}")?;
    if !(reload.changes().is_empty() || yes || ask("Accept these changes?")) {
        return Err("nothing was accepted; to accept the changes above, add --yes".into());
    }
    reload.accept()?;
    say(&format!("reloaded {id}"))
}

fn estop(
    lab: &Lab,
    id: Option<&str>,
    reason: &str,
    as_json: bool,
) -> Result<ExitCode, crate::record::Error> {
    let show = |stopped: &Stopped| match stopped.route {
        _ if as_json => {}
        Route::Started => _ = say(&format!("{stopped} (its program was started for this)")),
        _ => _ = say(&stopped.to_string()),
    };
    let is_stopped = |it: &Stopped| it.report.stopped;
    let (report, has_stopped) = match id.filter(|id| *id != "*") {
        Some(id) => {
            let answer = lab.estop(id, reason).inspect(show)?;
            (json!(answer), is_stopped(&answer))
        }
        None => {
            let answers = lab.estop_all_with(reason, show);
            if answers.is_empty() {
                let message = format!("the lab in {} has no device", lab.home().display());
                return Err(crate::record::Error::new(ErrorKind::Failed, message));
            }
            answers.iter().filter(|it| !is_stopped(it)).for_each(show);
            (json!(answers), answers.iter().all(is_stopped))
        }
    };
    if as_json {
        _ = writeln!(io::stdout(), "{report}");
    }
    Ok(ExitCode::from(if has_stopped { 0 } else { UNOBSERVED }))
}

/// `mhp estop` of `*`, of an id, or of a `stdio:` target that is the lab's: a second child would
/// stop nothing that the first is doing. None for any other target.
pub(super) fn estop_target(target: &str, reason: &str, as_json: bool) -> Option<ExitCode> {
    let is_program = target.starts_with("stdio:");
    let has_lab = crate::os::home().is_ok_and(|home| home.join("live").exists());
    if !(target == "*" || (has_lab && (is_program || !target.contains(':')))) {
        return None;
    }
    let stopped = Lab::builder().name("mhp estop").open().and_then(|lab| {
        let fleet = lab.fleet();
        let ids = is_program
            .then(|| fleet.ids().ok())
            .flatten()
            .unwrap_or_default();
        let id = ids
            .iter()
            .find(|id| fleet.get(id).is_ok_and(|it| it.target == target));
        estop(
            &lab,
            Some(id.map_or(target, String::as_str)),
            reason,
            as_json,
        )
    });
    match stopped {
        Err(_) if is_program => None,
        stopped => Some(stopped.unwrap_or_else(|why| {
            eprintln!("error: {why}");
            ExitCode::from(UNOBSERVED)
        })),
    }
}

fn reset(lab: &Lab, id: &str, yes: bool) -> Ran {
    let device = lab.device(id)?;
    super::owed::clear(&device, id, |why| match yes {
        true => say(&format!("{why}; going on, on your word")).is_ok(),
        false => ask(&format!("{why}. Have you checked the instrument?")),
    })?;
    let refusal = match device.control()?.reset().issue() {
        Ok(reset) => {
            return reset
                .wait()
                .map_err(Into::into)
                .and_then(|_| say(&format!("reset {id}")));
        }
        Err(refusal) if refusal.error.kind() == ErrorKind::ApprovalRequired => refusal,
        Err(refusal) => return Err(refusal.error.into()),
    };
    say(&refusal.error.to_string())?;
    let vouches = yes || ask("Have you checked that the instrument is stopped?");
    (refusal.request.approve(|_| vouches))?.run()?;
    say(&format!("reset {id}, on your word"))
}

/// Only a person at a terminal can say yes.
fn ask(question: &str) -> bool {
    io::stdin().is_terminal() && text::ask(question)
}

pub(super) fn say(line: &str) -> Ran {
    writeln!(io::stdout(), "{}", printable(line))?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn table<const N: usize>(
    titles: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Ran {
    let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell)));
    write!(io::stdout(), "{}", text::table(titles, rows))?;
    Ok(ExitCode::SUCCESS)
}
