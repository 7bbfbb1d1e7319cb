//! Writes the bodies of handlers.

use super::handler::{holes, text};
use crate::shape::{Kind, Schema, Shape};

pub(super) const NO_COMMAND: &str = "the package has no command for it";

/// What an action makes of the replies to its commands.
#[derive(PartialEq)]
pub(super) enum Replies {
    None,
    /// The last is its result.
    Last,
    /// Each goes into the result's `replies`.
    All,
}

/// Decides where an action's result comes from. One that is undeclared becomes what there is.
pub(super) fn settle_result(output: &mut Shape, commands: &[String]) -> Result<Replies, String> {
    let Some(last) = commands.last() else {
        return Err(NO_COMMAND.into());
    };
    match &mut output.kind {
        Kind::Null | Kind::Json { .. } => {
            let asks = last
                .split(' ')
                .next()
                .is_some_and(|header| header.ends_with('?'));
            let is_answered = asks && output.kind == Kind::Null;
            *output = if is_answered {
                String::shape()
            } else {
                <()>::shape()
            };
            Ok(if is_answered {
                Replies::Last
            } else {
                Replies::None
            })
        }
        Kind::Object(fields) => match &mut fields[..] {
            [only] if only.name == "replies" && only.shape.kind == Vec::<String>::shape().kind => {
                (only.required, only.shape.nullable, output.nullable) = (true, false, false);
                Ok(Replies::All)
            }
            _ => Err("the package does not say how its result is read".into()),
        },
        _ => Ok(Replies::Last),
    }
}

/// The expressions that give the commands' texts.
pub(super) fn script(
    commands: &[String],
    input: &Shape,
    is_setting: bool,
) -> Result<Vec<String>, String> {
    let sent = holes(commands);
    let unsent = match &input.kind {
        _ if commands.is_empty() => return Err(NO_COMMAND.into()),
        _ if is_setting => sent.is_empty().then_some("value"),
        Kind::Object(fields) => fields
            .iter()
            .map(|it| &*it.name)
            .find(|name| !sent.iter().any(|it| it == name)),
        _ => None,
    };
    match unsent {
        Some(name) => Err(format!("no command of the package sends `{name}`")),
        None => commands
            .iter()
            .map(|command| text(command, input, is_setting))
            .collect(),
    }
}

/// The body of a handler that sends these texts in order, and gives a `result`.
pub(super) fn send(
    script: &[String],
    replies: &Replies,
    has_checkpoints: bool,
    result: &str,
) -> String {
    let (mut body, mut kept) = (String::new(), Vec::new());
    for (text, number) in script.iter().zip(1..) {
        let is_last = number == script.len();
        let line = if is_last { "_" } else { "line" };
        body += if has_checkpoints {
            "job.checkpoint()?;\n"
        } else {
            ""
        };
        body += &if *replies == Replies::All || (*replies == Replies::Last && is_last) {
            let reply = kept.push_mut(if is_last && kept.is_empty() {
                "reply".into()
            } else {
                format!("reply_{number}")
            });
            format!("let ({line}, {reply}) = line.command({text}).reply().run()?;\n")
        } else if is_last {
            format!("line.command({text}).run()?;\n")
        } else {
            format!("let line = line.command({text}).run()?;\n")
        };
    }
    body + &match replies {
        Replies::None => "Ok(())".into(),
        Replies::Last => "Ok(reply)".into(),
        Replies::All => format!("Ok({result} {{ replies: vec![{}] }})", kept.join(", ")),
    }
}

/// The body of a handler that reads a boolean by the package's own words for it.
pub(super) fn match_words(query: &str, words: &[Vec<String>; 2], is_nullable: bool) -> String {
    let arm = |(words, value): (&Vec<String>, bool)| {
        let words: Vec<_> = words.iter().map(|word| format!("{word:?}")).collect();
        let value = if is_nullable {
            format!("Some({value})")
        } else {
            value.to_string()
        };
        (!words.is_empty()).then(|| format!("{} => Ok({value}),\n", words.join(" | ")))
    };
    let arms: String = words.iter().zip([true, false]).filter_map(arm).collect();
    format!(
        "match line.query::<String>({query:?})?.to_lowercase().as_str() {{
            {arms}other => Err(Fault::new(format!(\"{{other:?}} is neither true nor false\"))),
        }}"
    )
}
