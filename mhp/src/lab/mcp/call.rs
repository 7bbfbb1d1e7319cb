//! One tool call, on a thread of its own, and its line to whoever made it.
//!
//! A call that needs a person stays where it is until it has their answer. So it never runs twice,
//! however many round trips the protocol spends on the question.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self as blocking, RecvTimeoutError};
use std::time::Duration;

use rmcp::model::CallToolResult;
use tokio::sync::mpsc;

use crate::record::{Error, ErrorKind};
use crate::runtime::Pool;
use crate::sync::{Instant, Mutex};

/// How long a person has to answer.
pub(super) const PERSONS_PATIENCE: Duration = Duration::from_secs(300);
/// How often a thread that waits looks for a reason not to.
pub(super) const GLANCE: Duration = Duration::from_millis(100);

/// The protocol's end of a call. Dropping it undelivered tells the call that nobody is listening.
pub(super) struct Call {
    steps: mpsc::UnboundedReceiver<Step>,
    delivery: Delivery,
}

pub(super) enum Step {
    Ask(Question),
    Done(CallToolResult),
}

/// Dropping it withdraws it.
pub(super) struct Question {
    pub(super) text: String,
    answer: blocking::SyncSender<bool>,
}

/// The tool's end of a call.
#[derive(Clone)]
pub(super) struct Caller {
    /// It holds one step at most, since each waits for its answer.
    steps: mpsc::UnboundedSender<Step>,
    can_ask: bool,
    pub(super) delivery: Delivery,
}

/// Whether the model got a call's result.
#[derive(Clone, Default)]
pub(super) struct Delivery(Arc<Mutex<Option<bool>>>);

impl Call {
    pub(super) fn start(
        threads: &Pool,
        can_ask: bool,
        work: impl FnOnce(&Caller) -> CallToolResult + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, steps) = mpsc::unbounded_channel();
        let delivery = Delivery::default();
        let caller = Caller {
            steps: sender,
            can_ask,
            delivery: delivery.clone(),
        };
        threads.start(move || {
            // A panic must not cost the pool its thread.
            if let Ok(result) = catch_unwind(AssertUnwindSafe(|| work(&caller))) {
                _ = caller.steps.send(Step::Done(result));
            }
        })?;
        Ok(Self { steps, delivery })
    }

    /// None if the tool panicked.
    pub(super) async fn next(&mut self) -> Option<Step> {
        self.steps.recv().await
    }

    pub(super) fn delivered(self) {
        *self.delivery.0.lock() = Some(true);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.delivery.0.lock().get_or_insert(false);
    }
}

impl Question {
    pub(super) fn answer(self, is_yes: bool) {
        _ = self.answer.send(is_yes);
    }
}

impl Delivery {
    pub(super) fn is_made(&self) -> bool {
        *self.0.lock() == Some(true)
    }

    pub(super) fn is_lost(&self) -> bool {
        *self.0.lock() == Some(false)
    }
}

impl Caller {
    pub(super) fn can_ask(&self) -> bool {
        self.can_ask
    }

    /// Asks a person whether the agent may do `deed`. It is the only source of an approval.
    ///
    /// `lines` are shown under the deed, which is one line whatever it holds. The question is
    /// withdrawn once `is_moot`.
    pub(super) fn confirm(
        &self,
        deed: &str,
        lines: &str,
        is_moot: impl Fn() -> bool,
    ) -> Result<(), Error> {
        if !self.can_ask {
            return Err(nobody_to_ask(deed));
        }
        let (answer, answered) = blocking::sync_channel(1);
        let head = format!("The agent asks to {deed}");
        let text: Vec<_> = [&*head]
            .into_iter()
            .chain(lines.lines())
            .map(legible)
            .collect();
        let text = text.join("\n");
        _ = self.steps.send(Step::Ask(Question { text, answer }));
        let asked = Instant::now();
        let why = loop {
            let answer = answered.recv_timeout(GLANCE);
            match answer {
                _ if is_moot() => break "a stop came while the person was being asked to confirm",
                Ok(true) => return Ok(()),
                Ok(false) => break "the person declined; do not ask again unless they tell you to",
                Err(RecvTimeoutError::Timeout) if asked.elapsed() < PERSONS_PATIENCE => {}
                Err(_) => break "the person was asked to confirm, and gave no answer",
            }
        };
        Err(unconfirmed(why, deed))
    }
}

pub(super) fn nobody_to_ask(deed: &str) -> Error {
    let why = "a person must confirm this, and only a call in the foreground of a client with MCP \
               elicitation can ask one; tell the user";
    unconfirmed(why, deed)
}

fn unconfirmed(why: &str, deed: &str) -> Error {
    let message = format!("{why}. Not done: {deed:.300}");
    Error::new(ErrorKind::ApprovalRequired, message).with("approval", "confirm")
}

/// Escapes whatever could hide or reorder text, since a model chose some of it.
fn legible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}
