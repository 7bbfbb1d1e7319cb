//! Capabilities that wire templates serve, with no handler.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::bindings::SendableFn;
use super::pattern::Pattern;
use super::template::{Template, sends_all};
use super::{ActionBinding, ActionSpec, Bindings, Driver, Observation};
use super::{SettingBinding, SettingSpec, SignalBinding, SignalSpec};
use crate::link::{Fault, Reader, TextLink};
use crate::request::Control;
use crate::shape::{Kind, Schema, Shape};

/// A query, and how its reply is read.
///
/// [`Bindings`](super::Bindings) has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    text: String,
    reply: String,
    timeout: Option<Duration>,
}

/// Commands that are sent in order.
///
/// In each, `{}` or `{value}` is the whole value, `{name}` is a parameter, and `{:.2}` fixes the
/// decimals. Booleans are written as 1 and 0.
///
/// [`Bindings`](super::Bindings) has an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Commands {
    templates: Vec<String>,
    reply: Option<String>,
    timeout: Option<Duration>,
}

impl Query {
    /// A query whose whole reply is the value.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            reply: "{}".into(),
            timeout: None,
        }
    }

    /// The reply must match `pattern`: `{}` is the value, `{name}` a field, and `{_}` is skipped.
    pub fn reply(self, pattern: impl Into<String>) -> Self {
        let reply = pattern.into();
        Self { reply, ..self }
    }

    /// Waits this long for the reply, in place of the link's timeout.
    pub fn timeout(self, timeout: Duration) -> Self {
        let timeout = Some(timeout);
        Self { timeout, ..self }
    }
}

impl Commands {
    /// Commands that have no reply of their own.
    pub fn new(templates: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            templates: templates.into_iter().map(Into::into).collect(),
            reply: None,
            timeout: None,
        }
    }

    /// The last command is answered, and its reply must match `pattern`, as for [`Query::reply`].
    pub fn reply(self, pattern: impl Into<String>) -> Self {
        let reply = Some(pattern.into());
        Self { reply, ..self }
    }

    /// Waits this long for each command, in place of the link's timeout.
    pub fn timeout(self, timeout: Duration) -> Self {
        let timeout = Some(timeout);
        Self { timeout, ..self }
    }

    /// Why these templates could not serve a capability of these shapes.
    pub(crate) fn problem(&self, mut input: Shape, output: &Shape) -> Option<String> {
        self.compile(&mut input, output).err()
    }

    fn compile(&self, input: &mut Shape, output: &Shape) -> Result<Script, String> {
        if self.templates.is_empty() {
            return Err("it has no command; give at least one".into());
        }
        let answers = output.kind != Kind::Null;
        let reply = self.reply.as_deref().or(answers.then_some("{}"));
        let templates = self
            .templates
            .iter()
            .map(|source| Template::parse(source, input))
            .collect::<Result<Vec<_>, _>>()?;
        sends_all(&templates, input)?;
        Ok(Script {
            templates,
            reply: reply
                .map(|reply| Pattern::parse(reply, output))
                .transpose()?,
            timeout: self.timeout,
        })
    }
}

#[derive(Default)]
struct Script {
    templates: Vec<Template>,
    reply: Option<Pattern>,
    timeout: Option<Duration>,
}

impl Script {
    /// The gate checks every command, so a bad value has no effect, and a dry run shows it.
    fn sendable<D: Driver<Link: TextLink>>(self: &Arc<Self>) -> SendableFn<D> {
        let script = self.clone();
        Box::new(move |link, input| {
            (script.templates.iter()).try_for_each(|it| link.check(&it.render(input)?))
        })
    }

    fn run<L: TextLink>(&self, mut link: Control<L>, input: &Value) -> Result<Value, Fault> {
        for (sent, template) in self.templates.iter().enumerate() {
            let command = (link.rendered_command(template.render(input)?)).timeout(self.timeout);
            match &self.reply {
                Some(pattern) if sent + 1 == self.templates.len() => {
                    return Ok(command.reply_with(|reply| pattern.read(reply)).run()?.1);
                }
                _ => link = command.run()?,
            }
        }
        Ok(Value::Null)
    }
}

impl<D: Driver> Bindings<D> {
    /// A signal that a query reads.
    pub fn query_signal(&mut self, mut spec: SignalSpec, query: Query) -> SignalBinding<'_, D>
    where
        D::Link: TextLink,
    {
        let pattern = Pattern::parse(&query.reply, &spec.shape);
        let Some(pattern) = self.accept(&spec.name, pattern) else {
            return self.add_signal(spec, None);
        };
        spec.query = Some(query.text.clone());
        let read = move |_: &D, link: &Reader<D::Link>| {
            link.query_with(&query.text, query.timeout, |reply| pattern.read(reply))
        };
        self.add_signal(spec, Some(Box::new(read)))
    }

    /// A setting that commands write.
    pub fn command_setting(
        &mut self,
        mut spec: SettingSpec,
        commands: Commands,
    ) -> SettingBinding<'_, D>
    where
        D::Link: TextLink,
    {
        let script = commands.compile(&mut spec.shape, &<()>::shape());
        let script = Arc::new(self.accept(&spec.name, script).unwrap_or_default());
        spec.commands = commands.templates;
        let sendable = script.sendable::<D>();
        let binding = self.add_setting(
            spec,
            Some(Box::new(move |_, link, value| {
                script.run(link, value).map(drop)
            })),
        );
        binding.0.settings[binding.1].sendable = Some(sendable);
        binding
    }

    /// An action that commands run. If it has a result, that is the last command's reply.
    pub fn command_action(
        &mut self,
        mut spec: ActionSpec,
        commands: Commands,
    ) -> ActionBinding<'_, D>
    where
        D::Link: TextLink,
    {
        let script = commands.compile(&mut spec.params, &spec.returns);
        let script = Arc::new(self.accept(&spec.name, script).unwrap_or_default());
        spec.commands = commands.templates;
        let sendable = script.sendable::<D>();
        let binding = self.add_action(
            spec,
            Box::new(move |_, link, _, params| script.run(link, params)),
        );
        binding.0.sendable = Some(sendable);
        binding
    }

    /// A stop that commands make. Each is sent, even if one before it failed.
    pub fn command_estop(&mut self, commands: Commands, stopped: Observation<D>)
    where
        D::Link: TextLink,
    {
        let script = commands.compile(&mut <()>::shape(), &<()>::shape());
        let script = self.accept("estop", script).unwrap_or_default();
        self.descriptor.safety.commands = commands.templates;
        self.estop(
            move |_, link| {
                let mut verdict = Ok(());
                for template in &script.templates {
                    verdict = verdict.and(link.command(template.render(&Value::Null)?));
                }
                verdict
            },
            stopped,
        );
    }
}

impl<D: Driver<Link: TextLink>> Observation<D> {
    /// By a query. In its reply pattern, `{}` is a boolean that is true once the instrument has
    /// stopped. A pattern without `{}` is the reply of a stopped instrument.
    pub fn query(query: Query) -> Self {
        let pattern = match Pattern::condition(&query.reply) {
            Ok(pattern) => pattern,
            Err(problem) => {
                return Self {
                    problem: Some(problem),
                    ..Self::unobservable()
                };
            }
        };
        Self::by(move |_, link| {
            link.query_with(&query.text, query.timeout, |reply| pattern.holds(reply))
        })
    }
}

impl<D: Driver> SettingBinding<'_, D> {
    /// Asks after each write, which fails unless the instrument shows the value.
    pub fn read_back(self, query: Query) -> Self
    where
        D::Link: TextLink,
    {
        let spec = &self.0.descriptor.settings[self.1];
        let (name, pattern) = (spec.name.clone(), Pattern::parse(&query.reply, &spec.shape));
        let Some(pattern) = self.0.accept(&name, pattern) else {
            return self;
        };
        self.0.settings[self.1].read_back = Some(Box::new(move |link, written| {
            link.query_with(&query.text, query.timeout, |reply| {
                match pattern.shows(reply, written)? {
                    true => Ok(()),
                    false => Err(Fault::new(format_args!(
                        "{reply:?} is not the {written} that was written"
                    ))),
                }
            })
        }));
        self
    }
}
