//! SCPI, on top of a line.

use super::{Dialect, Fault, Line, LineConfig, Wire};

/// The most entries that are taken from the error queue at a time.
const MOST_ERRORS: usize = 128;

/// A [`Line`] to an instrument that speaks SCPI.
///
/// Its `sync` is `*IDN?`, so `sync_reply` names the instrument that the driver is for. The error
/// queue is emptied before each command and read after it. Blocks are read with
/// [`query_block`](super::Reader::query_block).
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
        wire.send(text)?;
        wire.acknowledged()?;
        match errors(wire)?.as_slice() {
            [] => Ok(()),
            // Of several commands in one frame, the first may have run.
            errors if errors.iter().all(Entry::is_refusal) && !text.contains(';') => {
                Err(Fault::rejected(report("refused", text, errors)))
            }
            errors => Err(Fault::new(report("failed at", text, errors))),
        }
    }

    fn command_with_reply(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        let reply = Self::query(wire, text)?;
        match errors(wire)?.as_slice() {
            [] => Ok(reply),
            errors => Err(Fault::new(report("failed at", text, errors))),
        }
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

/// Empties the error queue.
fn errors(wire: &mut Wire<'_, '_>) -> Result<Vec<Entry>, Fault> {
    let query = &wire.config().error_query;
    let mut entries = Vec::new();
    if query.is_empty() {
        return Ok(entries);
    }
    for _ in 0..MOST_ERRORS {
        // A no to this query is not a no to the command.
        let text = ScpiDialect::query(wire, query).map_err(Fault::new)?;
        match text.split(',').next().map(|code| code.trim().parse()) {
            Some(Ok(0)) => return Ok(entries),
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
