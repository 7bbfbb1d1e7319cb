//! Putting a question to a person, in either generation of the protocol.
//!
//! Up to 2025-11-25 the server sends a request. From 2026-07-28 it answers `input_required`, and
//! the client calls again with the answer and a state. That state is only a random name for a call
//! that waits here, so there is nothing in it to forge, and it is good once.

use std::collections::HashMap;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, InputRequest, InputRequiredResult, JsonObject,
    ProtocolVersion, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext, RequestHandle, RoleServer};
use serde_json::{Value, json};

use super::call::{Call, PERSONS_PATIENCE, Question, Step};
use crate::codec::canonical;
use crate::sync::{Instant, Mutex};

/// The name of the one field, and of the one input request.
const CONFIRM: &str = "confirm";

type Context = RequestContext<RoleServer>;

pub(super) fn can_ask(context: &Context) -> bool {
    let modes = context.client_capabilities().and_then(|it| it.elicitation);
    // A client that names no mode has forms.
    modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

pub(super) fn asks_by_request(context: &Context) -> bool {
    (context.protocol_version().as_ref()).is_none_or(ProtocolVersion::has_initialize)
}

/// Sends the question as a request, passes any answer on, and gives the call's next step. That may
/// come first, as after a stop.
pub(super) async fn ask(
    context: &Context,
    question: Question,
    call: &mut Call,
) -> Result<Option<Step>, ErrorData> {
    let request = ServerRequest::ElicitRequest(form(&question)?);
    let options = PeerRequestOptions::no_options();
    let sent = context.peer.send_request_with_option(request, options);
    let mut open = Open(Some(sent.await.map_err(broken)?));
    let answer = async { (&mut open.0.as_mut()?.rx).await.ok()?.ok() };
    let answer = tokio::select! {
        step = call.next() => return Ok(step),
        answer = answer => answer,
    };
    open.0 = None;
    match answer {
        Some(answer) => question.answer(is_yes(&json!(answer))),
        None => drop(question),
    }
    Ok(call.next().await)
}

/// A request that is cancelled unless it is answered, so that no stale form stays on the screen.
struct Open(Option<RequestHandle<RoleServer>>);

impl Drop for Open {
    fn drop(&mut self) {
        if let Some(request) = self.0.take() {
            tokio::spawn(request.cancel(Some("the question was withdrawn".into())));
        }
    }
}

/// Calls that wait for the client to come back. Each holds one of the server's places for calls.
#[derive(Default)]
pub(super) struct Waiting(Mutex<HashMap<String, Parked>>);

struct Parked {
    call: Call,
    question: Question,
    tool: String,
    arguments: JsonObject,
    since: Instant,
}

impl Waiting {
    pub(super) fn park(
        &self,
        request: CallToolRequestParams,
        call: Call,
        question: Question,
    ) -> Result<InputRequiredResult, ErrorData> {
        let mut name = [0; 32];
        getrandom::fill(&mut name).map_err(broken)?;
        let name = canonical::hex(&name);
        let inputs = [(CONFIRM.into(), InputRequest::Elicitation(form(&question)?))];
        let parked = Parked {
            call,
            question,
            tool: request.name.into_owned(),
            arguments: request.arguments.unwrap_or_default(),
            since: Instant::now(),
        };
        let mut waiting = self.0.lock();
        waiting.retain(|_, it| it.since.elapsed() < PERSONS_PATIENCE);
        waiting.insert(name.clone(), parked);
        Ok(InputRequiredResult::new(Some(inputs.into()), Some(name)))
    }

    /// Gives the answer to the call that `request` comes back to. Any attempt spends the state.
    pub(super) fn resume(&self, request: &CallToolRequestParams) -> Option<Call> {
        let parked = self.0.lock().remove(request.request_state.as_ref()?)?;
        if !parked.is_for(request) {
            return None;
        }
        let answer = request.input_responses.as_ref()?.get(CONFIRM)?;
        // If it has stopped waiting, its result says so.
        parked.question.answer(is_yes(answer));
        Some(parked.call)
    }

    /// A client that makes a call afresh has given up on its question.
    pub(super) fn withdraw(&self, request: &CallToolRequestParams) {
        self.0.lock().retain(|_, it| !it.is_for(request));
    }
}

impl Parked {
    fn is_for(&self, request: &CallToolRequestParams) -> bool {
        self.tool == request.name && request.arguments.iter().flatten().eq(&self.arguments)
    }
}

fn form(question: &Question) -> Result<ElicitRequest, ErrorData> {
    let field = json!({"type": "boolean", "title": "Allow this, once", "default": false});
    let schema = json!({"type": "object", "properties": {CONFIRM: field}, "required": [CONFIRM]});
    let params = json!({"mode": "form", "message": question.text, "requestedSchema": schema});
    Ok(ElicitRequest::new(
        serde_json::from_value(params).map_err(broken)?,
    ))
}

fn is_yes(answer: &Value) -> bool {
    answer["action"] == "accept" && answer["content"][CONFIRM] == true
}

fn broken(why: impl std::fmt::Display) -> ErrorData {
    ErrorData::internal_error(format!("cannot ask a person: {why}"), None)
}
