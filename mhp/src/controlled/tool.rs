//! A remote tool as a type: its arguments, its result and whether it has an effect.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::{Lines, Output, Reading};
use crate::record::{ArtifactRef, ImageRef};
use crate::shape::Schema;

/// Names a tool that takes an `A` and gives an `O`: [`Text`], [`Png`], [`Inline`] or [`Stored`].
/// `E` is [`Effectful`] or [`ReadOnly`].
///
/// [`Declaration`](super::Declaration) has an example.
pub struct Tool<A, O, E> {
    pub(super) name: &'static str,
    pub(super) lines: Lines,
    types: PhantomData<fn(A, E) -> O>,
}

/// Marks a tool that may change the instrument.
#[derive(Debug)]
pub enum Effectful {}

/// Marks a tool that the source shows to change nothing.
#[derive(Debug)]
pub enum ReadOnly {}

/// Marks a result of plain text, of 4 KiB by default.
#[derive(Debug)]
pub enum Text {}

/// Marks a result that is a PNG, of 1 MiB and 2,097,152 pixels by default.
#[derive(Debug)]
pub enum Png {}

/// Marks a JSON result that is given inline, of 64 KiB by default.
#[derive(Debug)]
pub struct Inline<T>(PhantomData<fn() -> T>);

/// Marks a JSON result that is given as an artifact, of 64 KiB by default.
#[derive(Debug)]
pub struct Stored<T>(PhantomData<fn() -> T>);

impl<A, O, E> Tool<A, O, E> {
    /// The tool of this name, which these lines of the pinned source define.
    pub const fn new(name: &'static str, lines: RangeInclusive<u32>) -> Self {
        Self {
            name,
            lines: Lines::of(lines),
            types: PhantomData,
        }
    }

    /// The value at a dotted `path` of its result.
    pub fn at(self, path: &str) -> Reading
    where
        E: Observes,
        O: JsonOutput,
    {
        Reading {
            tool: self.name.into(),
            path: path.into(),
        }
    }
}

impl Lines {
    pub(super) const fn of(lines: RangeInclusive<u32>) -> Self {
        Self {
            first: *lines.start(),
            last: *lines.end(),
        }
    }
}

impl<A, O, E> Clone for Tool<A, O, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, O, E> Copy for Tool<A, O, E> {}

impl<A, O, E> fmt::Debug for Tool<A, O, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name).finish()
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say whether the tool has an effect",
    note = "write `Effectful` or `ReadOnly`"
)]
pub trait EffectFlag {
    const EFFECTFUL: bool;
}

impl EffectFlag for Effectful {
    const EFFECTFUL: bool = true;
}

impl EffectFlag for ReadOnly {
    const EFFECTFUL: bool = false;
}

#[diagnostic::on_unimplemented(
    message = "a tool that has an effect cannot serve as an observation",
    label = "this tool is `{Self}`",
    note = "observe with a `ReadOnly` tool"
)]
pub trait Observes {}

#[diagnostic::do_not_recommend]
impl Observes for ReadOnly {}

#[diagnostic::on_unimplemented(
    message = "a tool that has no effect cannot serve as a stop or a preparation",
    label = "this tool is `{Self}`",
    note = "call an `Effectful` tool, or declare this one so if it changes anything"
)]
pub trait Acts {}

#[diagnostic::do_not_recommend]
impl Acts for Effectful {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool's result",
    note = "write `Text`, `Png`, `Inline<T>` or `Stored<T>`, where `T` derives `mhp::Schema`"
)]
pub trait ToolOutput {
    /// What an action that calls the tool gives.
    type Returns;
    const MAX_BYTES: usize = 64 << 10;

    fn output() -> Output;
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` result has no fields",
    note = "this needs a tool whose result is `Inline<T>` or `Stored<T>`"
)]
pub trait JsonOutput {}

#[diagnostic::do_not_recommend]
impl<T> JsonOutput for Inline<T> {}
#[diagnostic::do_not_recommend]
impl<T> JsonOutput for Stored<T> {}

impl ToolOutput for Text {
    type Returns = String;
    const MAX_BYTES: usize = 4 << 10;

    fn output() -> Output {
        let success_prefixes = Vec::new();
        Output::Text { success_prefixes }
    }
}

impl ToolOutput for Png {
    type Returns = ImageRef;
    const MAX_BYTES: usize = 1 << 20;

    fn output() -> Output {
        let max_pixels = 2 << 20;
        Output::Png { max_pixels }
    }
}

impl<T: Schema> ToolOutput for Inline<T> {
    type Returns = T;

    fn output() -> Output {
        json::<T>(false)
    }
}

impl<T: Schema> ToolOutput for Stored<T> {
    type Returns = ArtifactRef<T>;

    fn output() -> Output {
        json::<T>(true)
    }
}

fn json<T: Schema>(artifact: bool) -> Output {
    Output::Json {
        schema: Box::new(T::shape()),
        artifact,
        array_counts: Default::default(),
        present_if: Default::default(),
    }
}
