//! Fills in a declaration from typed tools and keys.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::tool::{Acts, EffectFlag, JsonOutput, ToolOutput};
use super::{Argument, ArgumentMap, CommandSpec, ConstantCall, Declaration, Lines};
use super::{McpClientDriver, Output, Png, Prerequisite, Reading, Route, Safety, Selection};
use super::{SourcePin, Text, Tool, ToolSpec, envelope};
use crate::driver::{ActionKey, Approval, Risk, Rules, SignalKey};
use crate::request::{Cleared, NeedsApproval};
use crate::shape::{Kind, Schema, Shape};

/// The key of a controlled action. `A` is [`Cleared`] or [`NeedsApproval`].
pub type CommandKey<I, O, const CANCELLABLE: bool = false, A = Cleared> =
    ActionKey<McpClientDriver, I, O, Rules<A, false, false, CANCELLABLE>>;

/// The tool that was just declared, for further say.
#[derive(Debug)]
pub struct DeclaredTool<'a, O>(&'a mut ToolSpec, PhantomData<fn() -> O>);

/// The command that was just declared, for further say.
#[derive(Debug)]
pub struct DeclaredCommand<'a>(&'a mut CommandSpec);

pub trait ApprovalRule {
    const APPROVAL: Approval;
}

impl ApprovalRule for Cleared {
    const APPROVAL: Approval = Approval::Auto;
}

impl ApprovalRule for NeedsApproval {
    const APPROVAL: Approval = Approval::Confirm;
}

/// A number of argument maps.
#[derive(Debug)]
pub struct Maps<const N: usize>;

#[diagnostic::on_unimplemented(
    message = "a selection chooses among one to eight argument maps",
    label = "this is `{Self}`",
    note = "split the action into several"
)]
pub trait OneToEight {}

macro_rules! one_to_eight {
    ($($count:literal)*) => {$(
        #[diagnostic::do_not_recommend]
        impl OneToEight for Maps<$count> {}
    )*};
}

one_to_eight!(1 2 3 4 5 6 7 8);

impl Declaration {
    /// A contract with no tools yet.
    pub fn new(class: &str, owner: &str, source: SourcePin) -> Self {
        Self {
            class: class.into(),
            owner: owner.into(),
            source,
            tools: Vec::new(),
            commands: Vec::new(),
            reads: Default::default(),
            safety: None,
            request_timeout_ms: 1000,
            stop_timeout_ms: 1000,
            max_message_bytes: envelope::BOUNDS.max_bytes,
        }
    }

    /// Selects a tool. An `Option` among its arguments has the default null.
    pub fn tool<A: Schema, O: ToolOutput, E: EffectFlag>(
        &mut self,
        tool: Tool<A, O, E>,
    ) -> DeclaredTool<'_, O> {
        let input = object::<A>();
        let optional = input.fields().iter().filter(|field| !field.required);
        let default = |it: &Shape| it.default.clone().unwrap_or_default();
        let spec = ToolSpec {
            name: tool.name.into(),
            lines: tool.lines,
            effectful: E::EFFECTFUL,
            defaults: (optional.map(|it| (it.name.clone(), default(&it.shape)))).collect(),
            input,
            output: O::output(),
            max_bytes: O::MAX_BYTES,
            error_prefixes: vec!["ERROR".into(), "Error:".into()],
            echoes: Vec::new(),
            prerequisite: None,
        };
        DeclaredTool(self.tools.push_mut(spec), PhantomData)
    }

    /// Adds an action that calls `tool` with its parameters unchanged.
    pub fn command<I: Schema, A, O: ToolOutput, E, P: ApprovalRule, const CANCELLABLE: bool>(
        &mut self,
        key: CommandKey<I, O::Returns, CANCELLABLE, P>,
        tool: Tool<A, O, E>,
    ) -> DeclaredCommand<'_> {
        DeclaredCommand(self.commands.push_mut(CommandSpec {
            name: key.name().into(),
            notes: None,
            tool: tool.name.into(),
            input: object::<I>(),
            route: Route::Unchanged,
            long: false,
            cancellable: CANCELLABLE,
            approval: P::APPROVAL,
            risk: Risk::R0,
        }))
    }

    /// Adds a signal.
    pub fn read<T>(&mut self, key: SignalKey<McpClientDriver, T>, reading: Reading) {
        self.reads.insert(key.name().into(), reading);
    }

    /// Sets the stop: `command`, after which `observe` must read as `equals`.
    pub fn stop(&mut self, command: ConstantCall, observe: Reading, equals: impl Into<Value>) {
        self.safety = Some(Safety {
            command,
            observe,
            equals: equals.into(),
        });
    }
}

impl<A, O, E> Tool<A, O, E> {
    /// A call with these literal arguments, for a stop or a preparation.
    pub fn with<'a, V: Into<Value>>(
        self,
        arguments: impl IntoIterator<Item = (&'a str, V)>,
    ) -> ConstantCall
    where
        E: Acts,
    {
        let literal = |(name, value): (&str, V)| (name.into(), value.into());
        ConstantCall {
            tool: self.name.into(),
            arguments: arguments.into_iter().map(literal).collect(),
        }
    }
}

impl<O> DeclaredTool<'_, O> {
    /// Bounds its text, or its PNG.
    pub fn max_bytes(self, bytes: usize) -> Self {
        self.0.max_bytes = bytes;
        self
    }

    /// Says how its errors start when they come as normal text, in place of `ERROR` and `Error:`.
    pub fn error_prefixes<const N: usize>(self, prefixes: [&str; N]) -> Self {
        self.0.error_prefixes = prefixes.map(String::from).into();
        self
    }

    /// When `argument` is `when`, calls it only if `observe` has just read as `equals`.
    pub fn requires(
        self,
        (argument, when): (&str, impl Into<Value>),
        (observe, equals): (Reading, impl Into<Value>),
        lines: RangeInclusive<u32>,
    ) -> Self {
        self.0.prerequisite = Some(Prerequisite {
            argument: argument.into(),
            when: when.into(),
            observe,
            equals: equals.into(),
            lines: Lines::of(lines),
        });
        self
    }

    /// Refuses a result that does not repeat these arguments.
    pub fn echoes<const N: usize>(self, arguments: [&str; N]) -> Self
    where
        O: JsonOutput,
    {
        self.0.echoes = arguments.map(String::from).into();
        self
    }

    /// Refuses a result in which these arrays do not have the length that is at `count`.
    pub fn counts<const N: usize>(self, count: &str, arrays: [&str; N]) -> Self
    where
        O: JsonOutput,
    {
        if let Output::Json { array_counts, .. } = &mut self.0.output {
            array_counts.extend(arrays.map(|path| (path.into(), count.into())));
        }
        self
    }

    /// Refuses a result that lacks one of these fields, which as `Option`s may still be null.
    pub fn always<const N: usize>(self, names: [&str; N]) -> Self
    where
        O: JsonOutput,
    {
        if let Output::Json { schema, .. } = &mut self.0.output {
            for name in names {
                match schema.field_mut(name) {
                    Some(field) => field.required = true,
                    None => schema
                        .misuses
                        .push(format!("the result has no `{name}`; correct the name")),
                }
            }
        }
        self
    }

    /// Refuses a result unless these paths are present exactly when `flag` is true. That is a
    /// boolean argument, or else the path of a boolean in the result.
    pub fn present_if<const N: usize>(self, flag: &str, paths: [&str; N]) -> Self
    where
        O: JsonOutput,
    {
        if let Output::Json { present_if, .. } = &mut self.0.output {
            present_if.extend(paths.map(|path| (path.into(), flag.into())));
        }
        self
    }
}

impl DeclaredTool<'_, Text> {
    /// Refuses text that starts with none of these.
    pub fn success_prefixes<const N: usize>(self, prefixes: [&str; N]) -> Self {
        let success_prefixes = prefixes.map(String::from).into();
        self.0.output = Output::Text { success_prefixes };
        self
    }
}

impl DeclaredTool<'_, Png> {
    /// Bounds the image.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        self.0.output = Output::Png { max_pixels };
        self
    }
}

impl DeclaredCommand<'_> {
    /// Sets the prose for the agent.
    pub fn notes(self, notes: &str) -> Self {
        self.0.notes = Some(notes.into());
        self
    }

    /// Says that it takes more than seconds.
    pub fn long(self) -> Self {
        self.0.long = true;
        self
    }

    /// Raises its risk from R0.
    pub fn risk(self, risk: Risk) -> Self {
        self.0.risk = risk;
        self
    }

    /// Sends these arguments, in place of the parameters as they are.
    pub fn maps<const N: usize>(self, map: [(&str, Argument); N]) -> Self {
        self.0.route = Route::Mapped(argument_map(&map));
        self
    }

    /// Calls `prepare`, reads `observe`, and sends the arguments of the map of that name.
    pub fn selects<const N: usize>(
        self,
        prepare: ConstantCall,
        observe: Reading,
        maps: [(&str, &[(&str, Argument)]); N],
        lines: RangeInclusive<u32>,
    ) -> Self
    where
        Maps<N>: OneToEight,
    {
        self.0.route = Route::Selected(Selection {
            prepare,
            observe,
            maps: (maps.map(|(word, map)| (word.into(), argument_map(map)))).into(),
            lines: Lines::of(lines),
        });
        self
    }
}

fn argument_map(map: &[(&str, Argument)]) -> ArgumentMap {
    let owned = |(name, from): &(&str, Argument)| (name.to_string(), from.clone());
    map.iter().map(owned).collect()
}

/// MCP's arguments are always an object, so `()` is the empty one.
fn object<T: Schema>() -> Shape {
    match T::shape() {
        none if none.kind == Kind::Null => Shape::new(Kind::Object(Vec::new())),
        shape => shape,
    }
}
