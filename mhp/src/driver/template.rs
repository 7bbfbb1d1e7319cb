//! Commands with holes in them.

use std::fmt::Write;

use serde_json::Value;

use crate::codec::did_you_mean;
use crate::link::Fault;
use crate::shape::{Kind, Shape};

const MOST_DECIMALS: u8 = 20;
/// Few commands are longer.
const USUAL_BYTES: usize = 64;

/// A piece of a template or of a reply pattern.
pub(crate) enum Piece {
    Text(String),
    /// What stands between braces.
    Hole(String),
}

/// Splits at `{holes}`. Doubled braces are literal.
pub(crate) fn pieces(source: &str) -> Result<Vec<Piece>, String> {
    let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), source);
    while let Some(at) = rest.find(['{', '}']) {
        text += &rest[..at];
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            text += brace;
            rest = after;
            continue;
        }
        let (hole, after) = (after.split_once('}').filter(|_| brace == "{")).ok_or_else(|| {
            format!("{source:?} has an unmatched `{brace}`; double it to mean it")
        })?;
        pieces.extend((!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text))));
        pieces.push(Piece::Hole(hole.into()));
        rest = after;
    }
    text += rest;
    pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    Ok(pieces)
}

/// A command: `{}` or `{value}` is the whole value, `{name}` a field, and `{:.2}` fixes decimals.
pub(super) struct Template(Vec<Part>);

enum Part {
    Text(String),
    Value {
        field: Option<String>,
        decimals: Option<u8>,
    },
}

impl Template {
    /// Fixed decimals become the shape's resolution, so that what is checked is what is sent.
    pub(super) fn parse(source: &str, shape: &mut Shape) -> Result<Self, String> {
        let part = |piece| match piece {
            Piece::Text(text) => Ok(Part::Text(text)),
            Piece::Hole(hole) => {
                Part::hole(&hole, shape).map_err(|why| format!("{source:?}: {why}"))
            }
        };
        pieces(source)?
            .into_iter()
            .map(part)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(super) fn render(&self, input: &Value) -> Result<String, Fault> {
        let mut command = String::with_capacity(USUAL_BYTES);
        for part in &self.0 {
            match part {
                Part::Text(text) => command += text,
                Part::Value { field, decimals } => {
                    let value = field.as_ref().map_or(input, |field| &input[field]);
                    write_value(&mut command, value, *decimals)?;
                }
            }
        }
        Ok(command)
    }
}

impl Part {
    fn hole(hole: &str, shape: &mut Shape) -> Result<Self, String> {
        let (name, format) = hole
            .split_once(':')
            .map_or((hole, None), |(name, format)| (name, Some(format)));
        let decimals = format.map(|format| {
            let digits = format
                .strip_prefix('.')
                .map(|digits| digits.trim_end_matches('f'));
            (digits.and_then(|digits| digits.parse().ok()))
                .filter(|decimals| *decimals <= MOST_DECIMALS)
                .ok_or_else(|| format!("`:{format}` is no format; write `:.2` for two decimals"))
        });
        let decimals = decimals.transpose()?;
        let (field, shape) = match &mut shape.kind {
            Kind::Object(fields) => {
                let Some(at) = fields.iter().position(|field| field.name == name) else {
                    let names = fields.iter().map(|field| field.name.as_str());
                    return Err(format!(
                        "`{{{name}}}` is no parameter; {}",
                        did_you_mean(name, names)
                    ));
                };
                let field = &mut fields[at];
                if !field.required && field.shape.default.is_none() {
                    return Err(format!(
                        "`{name}` may be left out; give it a default, or use a handler"
                    ));
                }
                (Some(name.to_owned()), &mut field.shape)
            }
            Kind::Null => return Err(format!("there is no value to fill `{{{hole}}}` with")),
            _ if matches!(name, "" | "value") => (None, shape),
            _ => return Err(format!("the value has no field `{name}`; write `{{}}`")),
        };
        let element = shape.element_mut();
        if element.nullable
            || matches!(
                element.kind,
                Kind::Object(_) | Kind::Union(_) | Kind::Json { .. }
            )
        {
            return Err(format!(
                "`{{{hole}}}` is not always a number, a boolean or text; use a handler"
            ));
        }
        if let Some(decimals) = decimals {
            round_to(element, decimals).map_err(|why| format!("`{{{hole}}}` {why}"))?;
        }
        Ok(Self::Value { field, decimals })
    }
}

/// Makes sure that printing `decimals` loses nothing of a value that has passed the limits.
fn round_to(shape: &mut Shape, decimals: u8) -> Result<(), String> {
    match shape.kind {
        Kind::Integer { .. } => Ok(()),
        Kind::Number { .. } => {
            let step = *(shape.resolution).get_or_insert(1.0 / 10f64.powi(decimals.into()));
            let printed = format!("{step:.*}", usize::from(decimals));
            match printed.parse() == Ok(step) {
                true => Ok(()),
                false => Err(format!(
                    "cannot show steps of {step}; give it more decimals"
                )),
            }
        }
        _ => Err("fixes the decimals of what is no number; remove the format".into()),
    }
}

/// Refuses templates that would drop part of their input.
pub(super) fn sends_all(templates: &[Template], input: &Shape) -> Result<(), String> {
    let sends = |name: Option<&str>| {
        let mut parts = templates.iter().flat_map(|template| &template.0);
        parts.any(|part| matches!(part, Part::Value { field, .. } if field.as_deref() == name))
    };
    let unsent = match &input.kind {
        Kind::Null => None,
        Kind::Object(fields) => {
            (fields.iter().map(|field| field.name.as_str())).find(|name| !sends(Some(name)))
        }
        _ => (!sends(None)).then_some(""),
    };
    unsent.map_or(Ok(()), |name| {
        Err(format!(
            "no command sends `{{{name}}}`; put it in one, or use a handler"
        ))
    })
}

/// Numbers never get an exponent, booleans are 1 and 0, and lists are joined by commas.
fn write_value(command: &mut String, value: &Value, decimals: Option<u8>) -> Result<(), Fault> {
    // Adding zero turns -0.0 into 0.0.
    match (value, value.as_f64().map(|number| number + 0.0), decimals) {
        (_, Some(number), Some(decimals)) => write!(command, "{number:.*}", usize::from(decimals))?,
        (_, Some(number), None) if value.is_f64() => write!(command, "{number}")?,
        (Value::Number(integer), ..) => write!(command, "{integer}")?,
        (Value::Bool(on), ..) => command.push(if *on { '1' } else { '0' }),
        (Value::String(text), ..) => command.push_str(text),
        (Value::Array(items), ..) => {
            for (index, item) in items.iter().enumerate() {
                command.extend((index > 0).then_some(','));
                write_value(command, item, decimals)?;
            }
        }
        _ => {
            return Err(Fault::invalid(format_args!(
                "{value} has no form in a command"
            )));
        }
    }
    Ok(())
}
