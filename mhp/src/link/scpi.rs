//! SCPI, on top of a line.

use std::fmt::Display;

use super::line::settle;
use super::{Carried, Dialect, Effect, Fault, Line, LineConfig, Permit, TextLink, Wire};
use crate::request::{Control, Nothing, Unissued};

/// The most entries that are taken from the error queue at a time.
const MOST_ERRORS: usize = 128;
/// The most commands in a batch. The stop may wait behind all of them.
const LONGEST_BATCH: usize = 16;

/// A [`Line`] to an instrument that speaks SCPI.
///
/// Its `sync` is `*IDN?`, so `sync_reply` names the instrument that the driver is for. The error
/// queue is emptied before each command and read after it. Blocks are read with
/// [`query_block`](super::Reader::query_block).
///
/// ```
/// use mhp::link::Simulator;
/// use mhp::{Device, Scpi, Setting};
///
/// #[derive(Device, Default)]
/// #[device(class = "power_supply", link = Scpi, sync_reply = "ACME,PS30")]
/// struct Supply {
///     #[setting(unit = "V", min = 0, max = 30, command = "VOLT {:.2}")]
///     volts: Setting<f64>,
/// }
///
/// let instrument = Simulator::new(|line| match line {
///     "*IDN?" => Some("ACME,PS30,0,1.0".into()),
///     query if query.ends_with('?') => Some(r#"0,"No error""#.into()),
///     _ => None,
/// });
/// let supply = Device::builder(Supply::default()).link(instrument).start()?;
/// supply.control()?.write(Supply::VOLTS, 3.3).run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type Scpi = Line<ScpiDialect>;

/// The dialect of [`Scpi`].
#[derive(Debug)]
pub enum ScpiDialect {}

impl Dialect for ScpiDialect {
    fn configure(config: &mut LineConfig) {
        config.sync.get_or_insert_with(|| "*IDN?".into());
        config.eol.get_or_insert_with(|| "\n".into());
    }

    /// Someone else's error must not pass for this command's refusal.
    fn before_command(wire: &mut Wire<'_, '_>) -> Result<(), Fault> {
        errors(wire).map(drop)
    }

    fn command(wire: &mut Wire<'_, '_>, text: &str) -> Result<(), Fault> {
        carry_out(wire, &[text])
    }

    fn command_with_reply(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        let reply = Self::query(wire, text)?;
        match errors(wire)?.as_slice() {
            [] => Ok(reply),
            errors => Err(Fault::new(report("failed at", text, errors))),
        }
    }
}

/// Commands that are one effect.
#[derive(Debug)]
pub struct Batch(Vec<String>);

impl Control<Scpi> {
    /// Prepares up to 16 commands as one effect, which costs one round trip.
    ///
    /// The error queue is read behind the last, so an error never counts as a refusal: some of
    /// them may have run. An error that arose since the handler's last command is taken for theirs.
    pub fn batch(
        self, // Go on with the `Control` that `run` gives back.
        texts: impl IntoIterator<Item: Display>,
    ) -> Unissued<Self, Effect<Batch>> {
        let texts = texts.into_iter().take(LONGEST_BATCH + 1);
        Unissued::new(
            self,
            Effect(Batch(texts.map(|it| it.to_string()).collect())),
        )
    }
}

impl Carried<Scpi> for Batch {
    type Yields = Nothing;

    fn carry(&mut self, link: &Scpi, permit: &mut Permit<'_>) -> Result<(), Fault> {
        let texts: Vec<_> = self.0.iter().map(String::as_str).collect();
        let last = match texts[..] {
            [] => return Ok(()),
            [only] => return link.tell(permit, only, None),
            [.., last] if texts.len() <= LONGEST_BATCH => last,
            _ => {
                return Err(Fault::invalid(format_args!(
                    "a batch holds at most {LONGEST_BATCH} commands; split it"
                )));
            }
        };
        texts.iter().try_for_each(|text| link.check(text))?;
        // No error passes for a batch's refusal, so only those from before the handler matter.
        let before = |wire: &mut Wire<'_, '_>| {
            let reader = wire.state().errors_read_by;
            match reader.is_some() && reader == wire.permit.run() {
                true => Ok(()),
                false => ScpiDialect::before_command(wire),
            }
        };
        link.take_turn(permit, None, before, |wire| {
            carry_out(wire, &texts)?;
            settle::<ScpiDialect>(wire, last)
        })
    }
}

/// Sends the commands with the error query behind them, and judges them by the queue.
fn carry_out(wire: &mut Wire<'_, '_>, texts: &[&str]) -> Result<(), Fault> {
    wire.send_together(texts, error_query(wire))?;
    match (collect_errors(wire)?.as_slice(), texts) {
        ([], _) => Ok(()),
        // Of several commands, in one frame or not, the first may have run.
        (errors, [text]) if errors.iter().all(Entry::is_refusal) && !text.contains(';') => {
            Err(Fault::rejected(report("refused", text, errors)))
        }
        (errors, _) => Err(Fault::new(report("failed at", &texts.join("; "), errors))),
    }
}

/// An entry of the error queue, such as `-222,"Data out of range"`.
struct Entry {
    code: i32,
    text: String,
}

impl Entry {
    /// Whether the instrument says by it that it did nothing.
    fn is_refusal(&self) -> bool {
        match self.code {
            // It could not parse the command.
            -199..=-100 => true,
            // It would not take the value, unless it goes on: `; value clipped to upper limit`.
            -224..=-220 => !self.text.contains(';'),
            _ => false,
        }
    }
}

fn error_query<'a>(wire: &Wire<'a, '_>) -> Option<&'a str> {
    Some(&*wire.config().error_query).filter(|query| !query.is_empty())
}

/// Empties the error queue.
fn errors(wire: &mut Wire<'_, '_>) -> Result<Vec<Entry>, Fault> {
    error_query(wire).map_or(Ok(()), |query| wire.send(query))?;
    collect_errors(wire)
}

/// Empties the error queue, whose first entry has been asked for.
fn collect_errors(wire: &mut Wire<'_, '_>) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    let Some(query) = error_query(wire) else {
        return Ok(entries);
    };
    while entries.len() < MOST_ERRORS {
        if !entries.is_empty() {
            wire.send(query)?;
        }
        // A no to this query is not a no to the command.
        let text = wire.receive().map_err(Fault::new)?;
        match text.split(',').next().map(|code| code.trim().parse()) {
            Some(Ok(0)) => {
                wire.state().errors_read_by = wire.permit.run();
                return Ok(entries);
            }
            Some(Ok(code)) => entries.push(Entry { code, text }),
            _ => {
                return Err(Fault::new(format_args!(
                    "the instrument answered {query:?} with {text:?}; check the link's `error_query`"
                )));
            }
        }
    }
    Err(Fault::new(format_args!(
        "the instrument's error queue never empties; it says {}",
        entries[0].text
    )))
}

fn report(verb: &str, command: &str, errors: &[Entry]) -> String {
    let words: Vec<_> = errors.iter().map(|entry| entry.text.as_str()).collect();
    format!(
        "the instrument {verb} {command:?}: {}",
        words.join(", then ")
    )
}
