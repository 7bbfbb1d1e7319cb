//! The interpreter, with nothing in it that reaches outside but `lab`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rhai::packages::{Package, StandardPackage};
use rhai::{AST, Dynamic, Engine, EvalAltResult, EvalContext, OptimizationLevel};
use serde_json::Value;

use super::session::Session;
use super::supervision::Supervision;
use super::{Cause, Failure, api, growth, source, values};
use crate::codec::json;

/// Of one value, with everything inside it. A device's largest answer fits.
const MOST_TEXT_BYTES: usize = 4 << 20;
const MOST_ELEMENTS: usize = 1 << 18;
const MOST_VARIABLES: usize = 1024;
const MOST_CALL_DEPTH: usize = 32;
const MOST_EXPRESSION_DEPTH: usize = 64;
const LONGEST_MESSAGE: usize = 2000;
const SHORTEST_SAMPLING: Duration = Duration::from_micros(200);

pub(super) fn run(supervision: Arc<Supervision>) -> Result<Value, Failure> {
    let session = Rc::new(Session::new(supervision.clone()));
    let engine = engine(&session);
    let ast = source::compile(&engine, &supervision.script)?;
    let mut outcome = evaluate(&engine, &ast, &session);
    if let Err(failure) = &mut outcome {
        let line = failure.line;
        *failure = supervision.end(failure.clone());
        failure.line = line;
        supervision
            .lab
            .note(&format!("the script failed: {failure}"));
    }
    session.close();
    outcome
}

fn evaluate(engine: &Engine, ast: &AST, session: &Session) -> Result<Value, Failure> {
    let result: Dynamic = engine.eval_ast(ast).map_err(|error| failure(&error))?;
    session.wait_for_jobs()?;
    let most = session.supervision.script.limits.output_bytes;
    match values::to_json(&result)? {
        result if json::size(&result) <= most => Ok(result),
        _ => {
            let message = format!("the script ran to its end, but its result is over {most} bytes");
            Err(Failure::new(Cause::Limit, message))
        }
    }
}

fn engine(session: &Rc<Session>) -> Engine {
    // Unlike `new`, this resolves no imports and prints nowhere.
    let mut engine = Engine::new_raw();
    StandardPackage::new().register_into_engine(&mut engine);
    engine
        .set_optimization_level(OptimizationLevel::None)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_max_operations(session.supervision.script.limits.operations.max(1))
        .set_max_string_size(MOST_TEXT_BYTES)
        .set_max_array_size(MOST_ELEMENTS)
        .set_max_map_size(MOST_ELEMENTS)
        .set_max_variables(MOST_VARIABLES)
        .set_max_call_levels(MOST_CALL_DEPTH)
        .set_max_expr_depths(MOST_EXPRESSION_DEPTH, MOST_EXPRESSION_DEPTH)
        .disable_symbol("eval")
        // It would hold values where they are not weighed.
        .disable_symbol("curry");

    let [printing, debugging, progressing, resolving] = [(); 4].map(|()| session.clone());
    engine.on_print(move |line| printing.supervision.print(line));
    engine.on_debug(move |line, _, _| debugging.supervision.print(line));
    engine.on_progress(move |_| progressing.step().err().map(Dynamic::from));
    let memory = RefCell::new(Memory::default());
    engine.on_var(move |name, _, context| {
        let supervision = &resolving.supervision;
        let fits =
            (memory.borrow_mut()).sample(name, &context, supervision.script.limits.memory_bytes);
        fits.map_err(|failure| api::raise(supervision, failure))?;
        Ok((name == "lab").then(|| Dynamic::from(api::LabObject(resolving.clone()))))
    });
    growth::register(&mut engine, session.supervision.script.limits.memory_bytes);
    api::register(&mut engine, session);
    engine
}

/// Rhai bounds each value as it is made, but neither their sum nor what is assigned into one.
#[derive(Default)]
struct Memory {
    /// The bytes last seen in each function that is under way.
    frames: Vec<usize>,
    due: Option<Instant>,
}

impl Memory {
    /// Weighs the variables in reach, for at most half of the script's time.
    fn sample(&mut self, used: &str, context: &EvalContext, most: usize) -> Result<(), Failure> {
        self.frames.resize(context.call_level() + 1, 0);
        // Using a number copies no more than writing it out would.
        if (context.scope().get(used)).is_some_and(|it| it.is_int() || it.is_float()) {
            return Ok(());
        }
        let began = Instant::now();
        if self.due.is_some_and(|due| began < due) {
            return Ok(());
        }
        self.frames.pop();
        let room = most.saturating_sub(self.frames.iter().sum());
        let variables = context.scope().iter_raw().map(|(_, _, value)| value);
        let mut values = variables.chain(context.this_ptr());
        let Some(left) = values.try_fold(room, |room, value| values::fit(value, room)) else {
            let message = format!(
                "the script's variables are over its memory limit of {most} bytes, or over 64 \
                 levels deep"
            );
            return Err(Failure::new(Cause::Limit, message));
        };
        self.frames.push(room - left);
        self.due = Some(Instant::now() + began.elapsed().max(SHORTEST_SAMPLING));
        Ok(())
    }
}

fn failure(error: &EvalAltResult) -> Failure {
    use EvalAltResult::*;
    let innermost = error.unwrap_inner();
    let place = format!(" ({})", innermost.position());
    let told = |cause, text: String| {
        let text = text.strip_suffix(&place).unwrap_or(&text);
        Failure::new(cause, &text[..text.floor_char_boundary(LONGEST_MESSAGE)])
    };
    let failure = match innermost {
        ErrorTerminated(token, _) if token.is::<Failure>() => token.clone_cast(),
        ErrorRuntime(thrown, _) => match values::to_json(thrown) {
            Ok(Value::String(text)) => told(Cause::Uncaught, text),
            Ok(thrown) => match serde_json::from_value::<crate::record::Error>(thrown.clone()) {
                Ok(error) if error.weight() <= 8 * LONGEST_MESSAGE => error.into(),
                _ => told(Cause::Uncaught, format!("the script threw {thrown}")),
            },
            Err(failure) => failure,
        },
        ErrorTooManyOperations(_) => Failure::new(
            Cause::Limit,
            "the script reached its limit of operations; look for a loop that never ends",
        ),
        ErrorTooManyVariables(_) | ErrorStackOverflow(_) | ErrorDataTooLarge(..) => told(
            Cause::Limit,
            format!("the script reached a limit: {innermost}"),
        ),
        _ => told(Cause::Uncaught, innermost.to_string()),
    };
    let line = innermost.position().line().or(error.position().line());
    Failure { line, ..failure }
}
