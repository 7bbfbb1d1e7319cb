//! A line's settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Setup, address};
use crate::codec::json::object;
use crate::codec::nearest;

/// The longest that a line can be told to wait for a reply.
pub(super) const LONGEST_TIMEOUT: Duration = Duration::from_secs(120);

/// Keys whose near misses are errors. The shortest are left out: `rack` is no slip for `ack`.
const GUARDED_KEYS: [&str; 14] = [
    "address",
    "baud",
    "echo",
    "error_query",
    "parity",
    "prompt",
    "reply_eol",
    "reply_length",
    "separators",
    "stop_bits",
    "sync",
    "sync_reply",
    "timeout",
    "write_timeout",
];

/// A [`Line`](super::Line)'s settings: the driver's, under the descriptor's `serial:` block, under
/// `config.json`, under `--link`.
///
/// In terminators and replies, `\r`, `\n`, `\t` and `\x06` may be spelled out.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LineConfig {
    /// Where the instrument is: `tcp://host:port` or `serial:/dev/ttyUSB0?baud=9600`. Without it,
    /// the keys `port` and `host` say.
    pub address: Option<String>,
    /// Seconds to wait for a reply.
    pub timeout: f64,
    /// Seconds to wait for a frame to be taken. The stop may wait this long behind one.
    pub write_timeout: f64,
    /// The least seconds from one frame to the next, the stop's included.
    pub pace: f64,
    /// A query whose answer no other query gives. It checks identity, settles a command that has
    /// no reply, and gets the line back in step after a timeout.
    pub sync: Option<String>,
    /// How the answer to `sync` begins. Without it, the first answer is the standard.
    pub sync_reply: Option<String>,
    /// The reply to every command that the instrument takes.
    #[serde(deserialize_with = "unescaped")]
    pub ack: Option<String>,
    /// How a reply begins when the instrument has refused, and done nothing.
    #[serde(deserialize_with = "unescaped")]
    pub nak: Option<String>,
    /// For [`Scpi`](super::Scpi): the query that takes one entry from the error queue. Empty if
    /// the instrument has none.
    pub error_query: String,
    /// Characters that would start a second command, and so are never sent.
    pub separators: String,
    /// What ends each frame sent: `\r\n` unless the dialect says otherwise.
    #[serde(deserialize_with = "unescaped")]
    pub eol: Option<String>,
    /// A frame of the dialect's that is sent without `eol`, such as ENQ.
    #[serde(deserialize_with = "unescaped")]
    pub bare: Option<String>,
    /// What ends each reply, if not `eol`.
    #[serde(deserialize_with = "unescaped")]
    pub reply_eol: Option<String>,
    /// The bytes in each reply, if replies have no terminator.
    pub reply_length: Option<usize>,
    /// The instrument repeats each frame before it answers.
    pub echo: bool,
    /// What the instrument prints, at the start of a line, when it has dealt with a frame. The
    /// reply is whatever came before it.
    #[serde(deserialize_with = "unescaped")]
    pub prompt: Option<String>,
    /// The most bytes in a reply, blocks aside.
    pub max_reply: usize,
    /// A serial port's speed.
    pub baud: u32,
    /// A serial port's data bits, from 5 to 8.
    pub bits: u8,
    /// A serial port's parity.
    pub parity: Parity,
    /// A serial port's stop bits, 1 or 2.
    pub stop_bits: u8,
    /// A serial port's flow control.
    pub flow: Flow,
}

/// A serial port's parity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Parity {
    /// No parity bit.
    #[serde(alias = "N")]
    None,
    /// Even parity.
    #[serde(alias = "E")]
    Even,
    /// Odd parity.
    #[serde(alias = "O")]
    Odd,
}

/// A serial port's flow control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flow {
    /// None.
    None,
    /// By the RTS and CTS wires.
    RtsCts,
    /// By XON and XOFF characters.
    XonXoff,
}

impl Default for LineConfig {
    fn default() -> Self {
        Self {
            address: None,
            timeout: 2.0,
            write_timeout: 1.0,
            pace: 0.0,
            sync: None,
            sync_reply: None,
            ack: None,
            nak: None,
            error_query: "SYST:ERR?".into(),
            separators: ";".into(),
            eol: None,
            bare: None,
            reply_eol: None,
            reply_length: None,
            echo: false,
            prompt: None,
            max_reply: 1 << 20,
            baud: 9600,
            bits: 8,
            parity: Parity::None,
            stop_bits: 1,
            flow: Flow::None,
        }
    }
}

impl LineConfig {
    /// Reads the merged layers, lets the dialect have its say, and checks the result.
    pub(super) fn load(Setup(mut keys): Setup, configure: fn(&mut Self)) -> Result<Self, String> {
        address::unfold(&mut keys)?;
        for (key, value) in &keys {
            let is_known = GUARDED_KEYS.contains(&key.as_str());
            if let Some(meant) = nearest(key, GUARDED_KEYS).filter(|_| !is_known) {
                return Err(format!("the link has no `{key}`; did you mean `{meant}`?"));
            }
            // One key at a time, because serde does not say which one it stumbled on.
            let alone = object([(key, value.clone())]);
            Self::deserialize(Value::Object(alone))
                .map_err(|error| format!("the link's `{key}`: {error}"))?;
        }
        let mut config: Self = Setup(keys).parse()?;
        configure(&mut config);
        config.check().map(|()| config)
    }

    pub(super) fn terminator(&self) -> &str {
        self.eol.as_deref().unwrap_or("\r\n")
    }

    /// The part of `text` that could end it early, and so start a second command.
    pub(super) fn breach<'t>(&self, text: &'t str) -> Option<&'t str> {
        // A line of seven bits drops the eighth, which turns some letters into terminators.
        let is_unsafe = |c: char| {
            let separates = self.separators.chars().any(|separator| separator == c);
            c.is_control() || separates || (self.bits < 8 && !c.is_ascii())
        };
        let terminator = Some(self.terminator().trim()).filter(|visible| !visible.is_empty());
        (text.matches(is_unsafe).next()).or_else(|| text.matches(terminator?).next())
    }

    fn check(&self) -> Result<(), String> {
        within(
            "timeout",
            self.timeout,
            0.001..=LONGEST_TIMEOUT.as_secs_f64(),
        )?;
        within("write_timeout", self.write_timeout, 0.001..=10.0)?;
        within("pace", self.pace, 0.0..=5.0)?;
        within("max_reply", self.max_reply, 1..=1 << 30)?;
        within(
            "reply_length",
            self.reply_length.unwrap_or(1),
            1..=self.max_reply,
        )?;
        within("baud", self.baud, 50..=20_000_000)?;
        within("bits", self.bits, 5..=8)?;
        within("stop_bits", self.stop_bits, 1..=2)?;
        for (key, text) in [
            ("sync", &self.sync),
            ("sync_reply", &self.sync_reply),
            ("nak", &self.nak),
            ("prompt", &self.prompt),
            ("reply_eol", &self.reply_eol),
        ] {
            if text.as_deref() == Some("") {
                return Err(format!("the link's `{key}` is empty; leave it out"));
            }
        }
        let endings = [
            self.reply_eol.is_some(),
            self.prompt.is_some(),
            self.reply_length.is_some(),
        ];
        let problem = match endings.into_iter().filter(|declared| *declared).count() {
            2.. => "a reply ends in one way; keep one of `reply_eol`, `prompt` and `reply_length`",
            0 if self.terminator().is_empty() => {
                "the link's `eol` is empty; give `reply_eol`, `prompt` or `reply_length`"
            }
            _ if self.echo && self.reply_length.is_some() => {
                "an echo has no fixed length; drop `echo` or `reply_length`"
            }
            _ if self.sync.is_none() && self.sync_reply.is_some() => {
                "the link has a `sync_reply` and nothing to ask; give `sync`"
            }
            _ => return Ok(()),
        };
        Err(problem.into())
    }
}

fn within<T>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), String>
where
    T: PartialOrd + std::fmt::Display,
{
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!(
            "the link's `{key}` is {value}; it must be from {} to {}",
            range.start(),
            range.end()
        )),
    }
}

fn unescaped<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(source)?.map(|text| unescape(&text)))
}

/// A backslash that starts no escape stands for itself.
pub(crate) fn unescape(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('\\') {
        let hex = || u8::from_str_radix(after.strip_prefix('x')?.get(..2)?, 16).ok();
        let (meant, length) = match after.chars().next() {
            Some('r') => ('\r', 1),
            Some('n') => ('\n', 1),
            Some('t') => ('\t', 1),
            Some('\\') => ('\\', 1),
            _ => hex().map_or(('\\', 0), |byte| (byte.into(), 3)),
        };
        text.extend(before.chars().chain([meant]));
        rest = &after[length..];
    }
    text + rest
}
