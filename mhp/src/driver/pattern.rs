//! Strict patterns for replies.

use serde_json::Value;

use super::template::{Piece, pieces};
use crate::link::{Fault, parse_reply, tolerance};
use crate::shape::{Kind, Schema, Shape};

/// `{}` is the value, `{name}` one of its fields, and `{_}` is skipped. The rest must match,
/// though after a final ` {..}` or `,{..}` the reply may go on, behind that space or comma.
pub(super) struct Pattern {
    goes_on_behind: Option<char>,
    source: String,
    pieces: Vec<Piece>,
    shape: Shape,
}

impl Pattern {
    pub(super) fn parse(source: &str, shape: &Shape) -> Result<Self, String> {
        let open = source.strip_suffix("{..}");
        let closed = open.and_then(|open| open.strip_suffix([' ', ',']));
        let pieces = pieces(closed.unwrap_or(source))?;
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
            goes_on_behind: closed.and(open).and_then(|open| open.chars().last()),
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
        let mut value = Value::Null;
        self.capture(reply, |field, shape, text| {
            let read = parse_reply(shape, text)?;
            match field {
                Some(name) => value[name] = read,
                None => value = read,
            }
            Ok(())
        })?;
        Ok(value)
    }

    /// Whether the reply shows `written`, as nearly as the instrument prints it.
    pub(super) fn shows(&self, reply: &str, written: &Value) -> Result<bool, Fault> {
        let mut all_agree = true;
        self.capture(reply, |field, shape, text| {
            all_agree &= agrees(shape, text, field.map_or(written, |name| &written[name]))?;
            Ok(())
        })?;
        Ok(all_agree)
    }

    /// The field that a hole stands for, if not the whole value, and its shape.
    fn target(&self, hole: &str) -> (Option<&str>, &Shape) {
        let field = match &self.shape.kind {
            Kind::Object(fields) => fields.iter().find(|field| field.name == hole),
            _ => None,
        };
        field.map_or((None, &self.shape), |field| {
            (Some(&field.name), &field.shape)
        })
    }

    fn capture(
        &self,
        reply: &str,
        mut found: impl FnMut(Option<&str>, &Shape, &str) -> Result<(), Fault>,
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
                        _ => (self.goes_on_behind.and_then(|mark| rest.find(mark)))
                            .or(Some(rest.len())),
                    };
                    let (text, after) = rest.split_at(end.ok_or_else(mismatch)?);
                    if hole != "_" {
                        let (field, shape) = self.target(hole);
                        found(field, shape, text)?;
                    }
                    rest = after;
                }
            }
        }
        if rest.is_empty()
            || self
                .goes_on_behind
                .is_some_and(|mark| rest.starts_with(mark))
        {
            Ok(())
        } else {
            Err(mismatch())
        }
    }
}

fn agrees(shape: &Shape, text: &str, written: &Value) -> Result<bool, Fault> {
    let read = parse_reply(shape, text)?;
    Ok(match (&shape.kind, &read, written) {
        (Kind::Number { .. }, Value::Number(_), Value::Number(_)) => {
            let [read, written] =
                [&read, written].map(|number| number.as_f64().unwrap_or(f64::NAN));
            // A whole last digit is a different value, though 0.3 - 0.2 falls just short of 0.1.
            let printing = tolerance(shape, text) * (1.0 - 1e-6);
            // Many instruments keep a setpoint in single precision.
            (read - written).abs() < printing.max(written.abs() * f64::from(f32::EPSILON))
        }
        (Kind::Array { items, .. }, Value::Array(read), Value::Array(written)) => {
            let mut pairs = text.split(',').zip(written);
            read.len() == written.len()
                && pairs.all(|(text, item)| agrees(items, text, item).unwrap_or(false))
        }
        // SCPI answers `NORMal` as `NORM`.
        (_, Value::String(read), Value::String(written)) => {
            read.eq_ignore_ascii_case(written)
                || (!read.is_empty() && *read == written.trim_end_matches(char::is_lowercase))
        }
        _ => read == *written,
    })
}
