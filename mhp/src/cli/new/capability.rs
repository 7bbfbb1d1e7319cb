//! Writes the field of each signal, setting and action, and its handler if it needs one.

use super::driver::Generator;
use super::handler::{holes, round_as_printed, template, text};
use super::source::{attributes, doc, texts};
use super::types::{Flow, keys};
use crate::driver::{ActionSpec, Approval, Commands, Guard, Risk, SettingSpec, SignalSpec};
use crate::shape::{Kind, Schema, Shape};
use crate::testing::typical;

const NO_COMMAND: &str = "the package has no command for it";

/// What an action makes of the replies to its commands.
#[derive(PartialEq)]
enum Replies {
    None,
    /// The last is its result.
    Last,
    /// Each goes into the result's `replies`.
    All,
}

impl Generator<'_> {
    pub fn signal(&mut self, signal: &SignalSpec) {
        let (name, shape) = (&signal.name, &signal.shape);
        let (field, mut attribute) = self.name_field(name, "signal");
        self.signal_fields.push((name.clone(), field.clone()));
        let ty = self.types.of(shape, name, Flow::Output);
        attribute.extend(keys(shape, Flow::Output));
        let words = self
            .block
            .booleans(name)
            .filter(|_| shape.kind == Kind::Boolean);
        match (self.block.query(name), words) {
            (Some(query), None) => {
                self.answers.query(&query, &reply_for(shape));
                attribute.push(format!("query = {query:?}"));
                attribute.extend(self.reply_key(shape));
            }
            (query, words) => {
                let handler = self.handlers.snake(&format!("read_{field}"), "signal");
                attribute.push(format!("read = Self::{handler}"));
                let reader = format!("&{}<{}>", self.types.import("Reader"), self.link);
                match query.zip(words) {
                    Some((query, words)) => {
                        self.answers
                            .query(&query, words.iter().flatten().next().map_or("1", |it| it));
                        let body = match_words(&query, &words, shape.nullable);
                        self.handler(&handler, &format!("line: {reader}"), &ty, &body);
                    }
                    None => self.stub(
                        ("signal", name, NO_COMMAND),
                        &handler,
                        &format!("_line: {reader}"),
                        &ty,
                    ),
                }
            }
        }
        let ty = format!("{}<{ty}>", self.types.import("Signal"));
        self.field(shape.notes.as_ref(), "signal", &attribute, &field, &ty);
    }

    pub fn setting(&mut self, setting: &SettingSpec) {
        let (name, mut shape) = (&setting.name, setting.shape.clone());
        let (field, mut attribute) = self.name_field(name, "setting");
        let commands = self.block.commands("write", name);
        let templates: Vec<_> = commands.iter().map(|it| template(it, true)).collect();
        let problem = Commands::new(&templates).problem(shape.clone(), &<()>::shape());
        if problem.is_some() {
            round_as_printed(&mut shape, &commands);
        }
        let ty = self.types.of(&shape, name, Flow::Input);
        attribute.extend(keys(&shape, Flow::Input));
        attribute.extend(self.guard(&setting.guard, "during_job"));
        self.sends_free_text |= !commands.is_empty() && is_free_text(&shape);
        match problem {
            _ if setting.guard.approval == Approval::Forbid => {}
            None => attribute.push(format!("command = {}", texts(&templates))),
            Some(_) => {
                let handler = self.handlers.snake(&format!("write_{field}"), "setting");
                attribute.push(format!("write = Self::{handler}"));
                let control = format!("{}<{}>", self.types.import("Control"), self.link);
                match script(&commands, &shape, true) {
                    Ok(script) => {
                        let body = send(&script, &Replies::None, false, "()");
                        self.handler(
                            &handler,
                            &format!("line: {control}, value: {ty}"),
                            "()",
                            &body,
                        );
                    }
                    Err(why) => self.stub(
                        ("setting", name, &why),
                        &handler,
                        &format!("_line: {control}, _value: {ty}"),
                        "()",
                    ),
                }
            }
        }
        let ty = format!("{}<{ty}>", self.types.import("Setting"));
        self.field(shape.notes.as_ref(), "setting", &attribute, &field, &ty);
    }

    pub fn action(&mut self, action: &ActionSpec) {
        let (name, mut input, mut output) =
            (&action.name, action.params.clone(), action.returns.clone());
        let (field, mut attribute) = self.name_field(name, "action");
        let commands = self.block.commands("actions", name);
        let replies = settle_result(&mut output, &commands);
        if let Kind::Object(fields) = &mut input.kind {
            let sent = holes(&commands);
            for field in fields.iter_mut().filter(|field| sent.contains(&field.name)) {
                field.required |= field.shape.default.is_none();
                self.sends_free_text |= is_free_text(&field.shape);
            }
        }
        let templates: Vec<_> = commands.iter().map(|it| template(it, false)).collect();
        let has_checkpoints = action.pausable || action.cancellable;
        let is_template = matches!(replies, Ok(Replies::None | Replies::Last))
            && !has_checkpoints
            && Commands::new(&templates)
                .problem(input.clone(), &output)
                .is_none();
        if !is_template {
            round_as_printed(&mut input, &commands);
        }
        let params = self.types.of(&input, name, Flow::Input);
        let result = self
            .types
            .of(&output, &format!("{name} result"), Flow::Output);
        let takes_params = input.kind != Kind::Null;
        let answered = match replies {
            Ok(Replies::All) => &commands[..],
            Ok(Replies::Last) => &commands[commands.len() - 1..],
            _ => &[],
        };
        for command in answered {
            let reply = if replies == Ok(Replies::All) {
                "1".into()
            } else {
                reply_for(&output)
            };
            self.answers.command(command, &reply);
        }
        let is_forbidden = action.guard.approval == Approval::Forbid;
        if is_template && !is_forbidden {
            attribute.push(format!("command = {}", texts(&templates)));
            attribute.extend(self.reply_key(&output));
        } else if !is_forbidden || has_checkpoints {
            // clippy expects other things of a method with a name like these.
            let is_telling = ["as_", "from_", "into_", "to_"]
                .iter()
                .any(|it| field.starts_with(it));
            let handler = format!("{}{field}", if is_telling { "run_" } else { "" });
            let handler = self.handlers.snake(&handler, "action");
            attribute.push(format!("run = Self::{handler}"));
            let (control, job) = (self.types.import("Control"), self.types.import("Job"));
            let arguments = |unused: &str, unused_job: &str| {
                let params = takes_params.then(|| format!(", {unused}params: {params}"));
                format!(
                    "{unused}line: {control}<{}>, {unused_job}job: &{job}{}",
                    self.link,
                    params.unwrap_or_default()
                )
            };
            match script(&commands, &input, false).and_then(|script| Ok((script, replies?))) {
                Ok((script, replies)) => {
                    let arguments = arguments("", if has_checkpoints { "" } else { "_" });
                    let body = send(&script, &replies, has_checkpoints, &result);
                    self.handler(&handler, &arguments, &result, &body);
                }
                Err(why) => self.stub(
                    ("action", name, &why),
                    &handler,
                    &arguments("_", "_"),
                    &result,
                ),
            }
        }
        let flags = [
            ("long", action.long),
            ("pausable", action.pausable),
            ("cancellable", action.cancellable),
            ("methods", action.methods && takes_params),
        ];
        attribute.extend(flags.iter().filter(|flag| flag.1).map(|flag| flag.0.into()));
        attribute.extend(self.guard(&action.guard, "concurrent"));
        let arguments = match (takes_params, &*result) {
            (false, "()") => String::new(),
            (true, "()") => format!("<{params}>"),
            _ => format!("<{params}, {result}>"),
        };
        let ty = format!("{}{arguments}", self.types.import("Action"));
        self.field(action.notes.as_ref(), "action", &attribute, &field, &ty);
    }

    /// The field's name, and the first keys of its attribute.
    fn name_field(&mut self, name: &str, kind: &str) -> (String, Vec<String>) {
        let field = self.field_names.snake(name, kind);
        let renamed = (field != name).then(|| format!("name = {name:?}"));
        (field, renamed.into_iter().collect())
    }

    fn field(
        &mut self,
        notes: Option<&String>,
        kind: &str,
        keys: &[String],
        field: &str,
        ty: &str,
    ) {
        self.fields += &format!("{}{}{field}: {ty},\n", doc(notes), attributes(kind, keys));
    }

    fn guard(&self, guard: &Guard, during_job: &str) -> Vec<String> {
        let interlock = |name: &String| match self.signal_fields.iter().find(|it| it.0 == *name) {
            Some((_, field)) => field.clone(),
            None => format!("{name:?}"),
        };
        let interlocks: Vec<_> = guard.interlocks.iter().map(interlock).collect();
        let approval = format!("approval = {:?}", guard.approval).to_lowercase();
        let keys = [
            (guard.approval != Approval::Auto).then_some(approval),
            (guard.risk != Risk::R0).then(|| format!("risk = {:?}", guard.risk)),
            guard.during_job.then(|| during_job.into()),
            (!interlocks.is_empty()).then(|| format!("interlocks({})", interlocks.join(", "))),
        ];
        keys.into_iter().flatten().collect()
    }

    /// Outside SCPI, a unit or a channel often follows the number.
    fn reply_key(&self, shape: &Shape) -> Option<String> {
        let is_number = matches!(shape.kind, Kind::Integer { .. } | Kind::Number { .. });
        (is_number && !self.block.is_scpi()).then(|| r#"reply = "{} {..}""#.into())
    }
}

/// Decides where an action's result comes from. One that is undeclared becomes what there is.
fn settle_result(output: &mut Shape, commands: &[String]) -> Result<Replies, String> {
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
fn script(commands: &[String], input: &Shape, is_setting: bool) -> Result<Vec<String>, String> {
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
fn send(script: &[String], replies: &Replies, has_checkpoints: bool, result: &str) -> String {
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
fn match_words(query: &str, words: &[Vec<String>; 2], is_nullable: bool) -> String {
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

/// A made-up reply that reads as this shape.
fn reply_for(shape: &Shape) -> String {
    match shape.kind {
        Kind::Object(_) | Kind::Json { .. } => typical(shape).to_string(),
        _ => "1".into(),
    }
}

fn is_free_text(shape: &Shape) -> bool {
    let shape = shape.element();
    matches!(shape.kind, Kind::String { .. }) && shape.limits.allowed.is_none()
}
