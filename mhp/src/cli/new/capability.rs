//! Writes the field of each signal, setting and action, and its handler if it needs one.

use super::body::{NO_COMMAND, Replies, match_words, script, send, settle_result};
use super::driver::Generator;
use super::handler::{holes, round_as_printed, template};
use super::source::{attributes, doc, texts};
use super::types::{Flow, keys};
use crate::driver::{ActionSpec, Approval, Commands, Guard, Risk, SettingSpec, SignalSpec};
use crate::shape::{Kind, Schema, Shape};
use crate::testing::typical;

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
        let source = match (self.block.query(name), self.block.pattern(name), words) {
            (None, ..) => Err(NO_COMMAND),
            (_, Err(why), _) => Err(why),
            (_, Ok(Some(_)), Some(_)) => Err("it has both a `parse` rule and `booleans`"),
            (Some(query), Ok(pattern), words) => Ok((query, pattern, words)),
        };
        match source {
            Ok((query, pattern, None)) => {
                self.answers.query(&query, &reply_for(shape));
                attribute.push(format!("query = {query:?}"));
                match pattern {
                    Some(pattern) => {
                        self.answers.fields(&query, pattern.matches(',').count());
                        attribute.push(format!("reply = {pattern:?}"));
                    }
                    None => attribute.extend(self.reply_key(shape)),
                }
            }
            source => {
                let handler = self.handlers.snake(&format!("read_{field}"), "signal");
                attribute.push(format!("read = Self::{handler}"));
                let reader = format!("&{}<{}>", self.types.import("Reader"), self.link);
                match source {
                    Ok((query, _, words)) => {
                        let words = words.unwrap_or_default();
                        self.answers
                            .query(&query, words.iter().flatten().next().map_or("1", |it| it));
                        let body = match_words(&query, &words, shape.nullable);
                        self.handler(&handler, &format!("line: {reader}"), &ty, &body);
                    }
                    Err(why) => self.stub(
                        ("signal", name, why),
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
        let is_switch = shape.kind == Kind::Boolean && !shape.nullable && !commands.is_empty();
        let words = self.block.switch_words(name).filter(|_| is_switch);
        // Such an instrument may take 1 for off, and 0 for no change.
        let lacks_words = is_switch && words.is_none() && self.block.enq().is_some();
        match problem {
            _ if setting.guard.approval == Approval::Forbid => {}
            None if words.is_none() && !lacks_words => {
                attribute.push(format!("command = {}", texts(&templates)));
            }
            _ => {
                let handler = self.handlers.snake(&format!("write_{field}"), "setting");
                attribute.push(format!("write = Self::{handler}"));
                let control = format!("{}<{}>", self.types.import("Control"), self.link);
                let script = match &words {
                    _ if lacks_words => Err(format!(
                        "the package does not say what true and false are sent as; or add \
                         `booleans: {{{name}: {{true: [..], false: [..]}}}}` to its block, and generate again"
                    )),
                    Some(_) => script(&commands, &String::shape(), true),
                    None => script(&commands, &shape, true),
                };
                match script {
                    Ok(script) => {
                        let choice = words.map(|[yes, no]| {
                            format!("let value = if value {{ {yes:?} }} else {{ {no:?} }};\n")
                        });
                        let body = choice.unwrap_or_default()
                            + &send(&script, &Replies::None, false, "()");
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
