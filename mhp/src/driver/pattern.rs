//! Strict patterns for replies.

use serde_json::{Map, Value};

use super::template::{Piece, pieces};
use crate::link::{Fault, parse_reply, tolerance};
use crate::shape::{Kind, Schema, Shape};

/// `{}` is the value, `{name}` one of its fields, and `{_}` is skipped. The rest must match.
pub(super) struct Pattern {
    source: String,
    pieces: Vec<Piece>,
    shape: Shape,
}

impl Pattern {
    pub(super) fn parse(source: &str, shape: &Shape) -> Result<Self, String> {
        let pieces = pieces(source)?;
        let mut holes = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let Piece::Hole(hole) = piece else { continue };
            if matches!(pieces.get(index + 1), Some(Piece::Hole(_))) {
                return Err(format!(
                    "{source:?} has two holes side by side; put text between them"
                ));
            }
            holes.extend((hole != "_").then_some(hole.as_str()));
        }
        holes.sort_unstable();
        let mut wanted = match &shape.kind {
            Kind::Null => vec![],
            Kind::Object(fields) if holes != [""] => {
                fields.iter().map(|f| f.name.as_str()).collect()
            }
            _ => vec![""],
        };
        wanted.sort_unstable();
        if holes != wanted {
            let wanted: Vec<_> = wanted.iter().map(|name| format!("`{{{name}}}`")).collect();
            return Err(match wanted.is_empty() {
                true => format!("{source:?} has a hole, but there is no result; write `{{_}}`"),
                false => format!(
                    "{source:?} must hold {} once, and no other hole",
                    wanted.join(", ")
                ),
            });
        }
        Ok(Self {
            source: source.into(),
            pieces,
            shape: shape.clone(),
        })
    }

    /// A pattern that a reply meets or not: by its boolean `{}`, or else by matching.
    pub(super) fn condition(source: &str) -> Result<Self, String> {
        let is_text = |piece: &Piece| matches!(piece, Piece::Text(_));
        match Self::parse(source, &<()>::shape()) {
            Ok(pattern) if pattern.pieces.iter().any(is_text) => Ok(pattern),
            Ok(_) => Err(format!(
                "{source:?} says nothing of the reply; write the reply, or `{{}}`"
            )),
            Err(_) => Self::parse(source, &bool::shape()),
        }
    }

    pub(super) fn holds(&self, reply: &str) -> Result<bool, Fault> {
        match self.shape.kind {
            Kind::Null => Ok(self.read(reply).is_ok()),
            _ => Ok(self.read(reply)? == true),
        }
    }

    pub(super) fn read(&self, reply: &str) -> Result<Value, Fault> {
        let (mut whole, mut members) = (None, Map::new());
        self.capture(reply, |hole, text| {
            match &self.shape.kind {
                Kind::Object(fields) if !hole.is_empty() => {
                    for field in fields.iter().filter(|field| field.name == hole) {
                        members.insert(hole.into(), parse_reply(&field.shape, text)?);
                    }
                }
                _ => whole = Some(parse_reply(&self.shape, text)?),
            }
            Ok(())
        })?;
        Ok(whole.unwrap_or(if members.is_empty() {
            Value::Null
        } else {
            members.into()
        }))
    }

    /// Whether the reply shows `written`, as nearly as the instrument prints it.
    pub(super) fn shows(&self, reply: &str, written: &Value) -> Result<bool, Fault> {
        let mut slack = 0.0;
        self.capture(reply, |_, text| {
            slack = tolerance(&self.shape, text);
            Ok(())
        })?;
        let read = self.read(reply)?;
        Ok(
            match (&read, written, read.as_f64().zip(written.as_f64())) {
                (.., Some((read, written))) if matches!(self.shape.kind, Kind::Number { .. }) => {
                    // Many instruments keep a setpoint in single precision.
                    (read - written).abs() < slack.max(written.abs() * f64::from(f32::EPSILON))
                }
                (Value::String(read), Value::String(written), _) => {
                    // SCPI answers `NORMal` as `NORM`.
                    read.eq_ignore_ascii_case(written)
                        || *read == written.replace(char::is_lowercase, "")
                }
                _ => read == *written,
            },
        )
    }

    fn capture(
        &self,
        reply: &str,
        mut found: impl FnMut(&str, &str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mismatch = || Fault::new(format_args!("{reply:?} does not match {:?}", self.source));
        let mut rest = reply.trim();
        for (index, piece) in self.pieces.iter().enumerate() {
            match (piece, &self.pieces[index + 1..]) {
                (Piece::Text(text), _) => rest = rest.strip_prefix(text).ok_or_else(mismatch)?,
                (Piece::Hole(hole), after) => {
                    let end = match after {
                        [Piece::Text(last)] => rest.rfind(last),
                        [Piece::Text(next), ..] => rest.find(next),
                        _ => Some(rest.len()),
                    };
                    let (text, after) = rest.split_at(end.ok_or_else(mismatch)?);
                    if hole != "_" {
                        found(hole, text)?;
                    }
                    rest = after;
                }
            }
        }
        if rest.is_empty() {
            Ok(())
        } else {
            Err(mismatch())
        }
    }
}
