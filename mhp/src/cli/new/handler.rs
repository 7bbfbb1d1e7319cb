//! Turns a package's commands into templates, or into expressions for a handler.

use super::types::field_names;
use crate::driver::{Piece, pieces};
use crate::shape::{Kind, Shape};

/// A command in Python's format syntax, as a template. Formats that change nothing are dropped.
pub(super) fn template(command: &str, is_setting: bool) -> String {
    let Ok(pieces) = pieces(command) else {
        return command.into();
    };
    let spell = |piece: &Piece| match piece {
        Piece::Text(text) => doubled(text),
        Piece::Hole(hole) => {
            let (name, format) = split(hole);
            let name = if is_setting && name == "value" {
                ""
            } else {
                name
            };
            match format {
                "" | "d" | "g" | "s" => format!("{{{name}}}"),
                "f" => format!("{{{name}:.6}}"),
                _ => format!("{{{name}:{}}}", format.trim_end_matches('f')),
            }
        }
    };
    pieces.iter().map(spell).collect()
}

/// The names that the commands have holes for.
pub(super) fn holes(commands: &[String]) -> Vec<String> {
    let pieces = commands
        .iter()
        .flat_map(|command| pieces(command).unwrap_or_default());
    let hole = |piece| match piece {
        Piece::Hole(hole) => Some(split(&hole).0.to_owned()),
        Piece::Text(_) => None,
    };
    pieces.filter_map(hole).collect()
}

/// What a command always begins with, and whether that is all of it.
pub(super) fn opening(command: &str) -> (String, bool) {
    match pieces(command).unwrap_or_default().as_slice() {
        [Piece::Text(text), rest @ ..] => (text.clone(), rest.is_empty()),
        _ => (String::new(), false),
    }
}

/// The expression that gives one command's text. A setting's handler calls its input `value`, and
/// an action's calls it `params`.
pub(super) fn text(command: &str, input: &Shape, is_setting: bool) -> Result<String, String> {
    if let (whole, true) = opening(command) {
        return Ok(format!("{whole:?}"));
    }
    let (mut format, mut arguments) = (String::new(), String::new());
    for piece in pieces(command)? {
        let hole = match piece {
            Piece::Text(text) => {
                format += &doubled(&text);
                continue;
            }
            Piece::Hole(hole) => hole,
        };
        let (name, spec) = split(&hole);
        let unfit = || format!("nothing can fill `{{{hole}}}` in {command:?}");
        let (place, shape) = match &input.kind {
            _ if is_setting && matches!(name, "" | "value") => ("value".to_owned(), input),
            Kind::Object(fields) if !is_setting => {
                let at = fields
                    .iter()
                    .position(|it| it.name == name)
                    .ok_or_else(unfit)?;
                (
                    format!("params.{}", field_names(fields)[at]),
                    &fields[at].shape,
                )
            }
            _ => return Err(unfit()),
        };
        let spec = rust_format(spec, shape).ok_or_else(unfit)?;
        match shape.kind {
            _ if shape.nullable => return Err(unfit()),
            Kind::Boolean => arguments += &format!(", u8::from({place})"),
            Kind::Integer { .. } | Kind::Number { .. } | Kind::String { .. } if is_setting => {
                format += &format!("{{value{spec}}}");
                continue;
            }
            Kind::Integer { .. } | Kind::Number { .. } | Kind::String { .. } => {
                arguments += &format!(", {place}");
            }
            _ => return Err(unfit()),
        }
        format += &format!("{{{spec}}}");
    }
    Ok(format!("format_args!({format:?}{arguments})"))
}

/// The sign, padding and decimals that Python and Rust spell alike, such as `+08.2f`.
fn rust_format(spec: &str, shape: &Shape) -> Option<String> {
    let digits = spec.strip_suffix(['d', 'f', 'g', 's']).unwrap_or(spec);
    let unsigned = digits.strip_prefix('+').unwrap_or(digits);
    let (width, decimals) = unsigned
        .split_once('.')
        .map_or((unsigned, None), |(w, d)| (w, Some(d)));
    let is_count = |text: &str| text.len() <= 2 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_float = matches!(shape.kind, Kind::Number { .. });
    // Rounding here would send a value that the limits never saw.
    let keeps_value = |decimals: &str| {
        let step = decimals.parse().ok().zip(shape.resolution);
        step.is_some_and(|(decimals, step): (usize, f64)| {
            format!("{step:.decimals$}").parse() == Ok(step)
        })
    };
    let fits = match decimals {
        Some(decimals) => {
            is_float && spec.ends_with('f') && is_count(decimals) && keeps_value(decimals)
        }
        None => !spec.ends_with('f'),
    };
    (fits && is_count(width)).then(|| {
        if digits.is_empty() {
            String::new()
        } else {
            format!(":{digits}")
        }
    })
}

/// Gives each number that a command prints with fixed decimals the resolution of those.
pub(super) fn round_as_printed(input: &mut Shape, commands: &[String]) {
    for piece in commands
        .iter()
        .flat_map(|command| pieces(command).unwrap_or_default())
    {
        let Piece::Hole(hole) = piece else { continue };
        let (name, spec) = split(&hole);
        let decimals = spec
            .split_once('.')
            .and_then(|(_, it)| it.strip_suffix('f')?.parse::<u8>().ok());
        let shape = match &mut input.kind {
            Kind::Object(fields) => fields
                .iter_mut()
                .find(|it| it.name == name)
                .map(|it| &mut it.shape),
            _ => Some(&mut *input),
        };
        if let (Some(shape), Some(decimals @ ..=20)) = (shape, decimals)
            && matches!(shape.kind, Kind::Number { .. })
        {
            (shape.resolution).get_or_insert(1.0 / 10f64.powi(decimals.into()));
        }
    }
}

fn split(hole: &str) -> (&str, &str) {
    hole.split_once(':').unwrap_or((hole, ""))
}

fn doubled(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
