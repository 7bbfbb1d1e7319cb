//! `mhp runs`: reading the run log.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::lab::{Ran, say, table};
use crate::codec::calendar::timestamp;
use crate::lab::log::{Fact, Log, Runs};
use crate::record::Outcome;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the runs, newest first
    List {
        /// How many
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// Show what a run did
    Show {
        #[command(flatten)]
        run: Run,
        /// Show its signals too
        #[arg(long)]
        signals: bool,
        /// Print every entry, as JSON Lines
        #[arg(long)]
        json: bool,
    },
    /// Check that no line was changed, added or removed
    Verify {
        /// One run [default: all]
        run: Option<String>,
    },
    /// Print a run as CSV that is safe to open in a spreadsheet
    Export(Run),
    /// Draw a run's signals as SVG
    Plot {
        #[command(flatten)]
        run: Run,
        /// Draw only this signal; may be repeated
        #[arg(long, value_name = "NAME")]
        signal: Vec<String>,
        /// The picture's file [default: <run>.svg]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub(super) struct Run {
    /// A run's id, or a part of it that no other has
    #[arg(default_value = "last")]
    run: String,
}

impl Command {
    pub(super) fn run(self) -> Ran {
        let runs = Runs::new(crate::os::home()?);
        let read = |Run { run }| {
            runs.read(&run).inspect(|log| {
                (log.flaws.iter()).for_each(|flaw| eprintln!("warning: {}: {flaw}", log.id));
            })
        };
        match self {
            Self::List { limit } => {
                let logs = runs.newest_first()?.take(limit);
                let readable =
                    logs.filter_map(|log| log.inspect_err(|why| eprintln!("warning: {why}")).ok());
                table(
                    ["run", "name", "effects", "unknown", "stops", "log"],
                    readable.map(summary),
                )
            }
            Self::Show { run, signals, json } => show(&read(run)?, signals, json),
            Self::Verify { run: Some(run) } => verify([runs.read(&run)]),
            Self::Verify { run: None } => verify(runs.newest_first()?),
            Self::Export(run) => {
                read(run)?.write_csv(BufWriter::new(io::stdout()))?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Plot {
                run,
                signal,
                output,
            } => {
                let log = read(run)?;
                let file = output.unwrap_or_else(|| format!("{}.svg", log.id).into());
                if file.extension().is_some_and(|it| it != "svg") {
                    return Err("the picture is SVG; give a name that ends in .svg".into());
                }
                let svg = log.plot(&signal.iter().map(String::as_str).collect::<Vec<_>>())?;
                let name = file.display();
                std::fs::write(&file, svg).map_err(|why| format!("cannot write {name}: {why}"))?;
                say(&name.to_string())
            }
        }
    }
}

fn summary(log: Log) -> [String; 6] {
    let effects = || log.effects().map(|(_, ending)| ending.map(|it| it.outcome));
    let unknown = effects().filter(|it| it.is_none_or(|it| it == Outcome::Unknown));
    let stops = (log.entries.iter()).filter(|it| matches!(it.fact, Fact::Stop { .. }));
    let state = match (log.flaws.is_empty(), log.has_ended()) {
        (false, _) => "ALTERED",
        (true, true) => "ended",
        (true, false) => "open",
    };
    let [effects, unknown, stops] =
        [effects().count(), unknown.count(), stops.count()].map(|it| it.to_string());
    [
        log.id.clone(),
        log.name().into(),
        effects,
        unknown,
        stops,
        state.into(),
    ]
}

fn show(log: &Log, with_signals: bool, as_json: bool) -> Ran {
    for entry in &log.entries {
        if as_json {
            writeln!(io::stdout(), "{}", serde_json::json!(entry))?;
        } else if with_signals || !matches!(entry.fact, Fact::Signals { .. }) {
            say(&format!(
                "{:>4}  {}  {}",
                format!("#{}", entry.seq),
                timestamp(entry.ts),
                entry.fact
            ))?;
        }
    }
    for (request, _) in log
        .effects()
        .filter(|(_, ending)| ending.is_none() && !as_json)
    {
        say(&format!("no outcome is logged for: {request}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn verify(logs: impl IntoIterator<Item = Result<Log, crate::record::Error>>) -> Ran {
    let mut code = ExitCode::SUCCESS;
    for log in logs {
        let verdict = match log {
            Ok(log) if log.flaws.is_empty() => {
                let tail = match (log.is_torn, log.has_ended()) {
                    (true, _) => "; its last line is torn",
                    (false, false) => "; it has not ended",
                    (false, true) => "",
                };
                Ok(format!("{}: intact up to {}{tail}", log.id, log.head))
            }
            Ok(log) => Err(format!("{}: ALTERED: {}", log.id, log.flaws.join("; "))),
            Err(why) => Err(why.to_string()),
        };
        say(&verdict.unwrap_or_else(|flaw| {
            code = ExitCode::FAILURE;
            flaw
        }))?;
    }
    Ok(code)
}
