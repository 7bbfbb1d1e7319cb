//! The link over a peer, and the transactions that run on it.

use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::bridge::Turn;
use super::exchange::not_sent;
use super::paths::value_at;
use super::results::{self, Answer, Content};
use super::{Bridge, Contract, Lane, Method, Reading, Request, RequestId, ToolSpec};
use super::{discovery, envelope};
use crate::codec::json;
use crate::link::{Carried, Effect, Fault, Link, Permit, Reader, Setup, Stopper};
use crate::request::{Control, Gives, Target, Unissued};

pub(super) type Arguments = Map<String, Value>;

/// The link of an [`McpClientDriver`](super::McpClientDriver): an injected peer, and nothing else.
#[derive(Debug)]
pub struct McpLink(Bridge);

impl Target for McpLink {
    type Right = Reader<Self>;
}

impl Link for McpLink {
    type Transport = Bridge;
    const BLOCKS: &[&str] = &["link"];
    const FINITE_STOP: bool = true;

    fn build(setup: Setup, bridge: Option<Bridge>) -> Result<Self, String> {
        let bridge = bridge.filter(|_| setup.0.is_empty()).ok_or(
            "a controlled MCP client takes no address and opens no connection of its own; \
             inject a peer with `link(..)`, or drive a real instrument through a link",
        )?;
        if std::mem::replace(&mut bridge.0.state.lock().is_mounted, true) {
            return Err("this bridge already serves a device; give each its own peer".into());
        }
        Ok(Self(bridge))
    }

    fn is_connected(&self) -> bool {
        self.0.while_live(&mut || {}).is_ok()
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn lacks_stop(stopper: &Stopper<Self>) {
        stopper.link.0.withdraw_job();
    }

    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        self.0.unless_lost(commit)
    }

    fn close(&self) {
        self.0.shut();
    }
}

/// Calls that nothing else on their lane can come between.
pub(super) struct Transaction<'a> {
    contract: &'a Contract,
    turn: Turn,
    /// For each request.
    timeout: Duration,
}

/// A call of an effectful tool that has not left.
pub struct ToolCall<'a> {
    transaction: &'a Transaction<'a>,
    tool: &'a ToolSpec,
    arguments: &'a Arguments,
}

impl Carried<McpLink> for ToolCall<'_> {
    type Yields = Gives<Answer>;

    fn carry(&mut self, _: &McpLink, permit: &mut Permit<'_>) -> Result<Answer, Fault> {
        self.transaction.call(self.tool, self.arguments, permit)
    }
}

impl<'a> Transaction<'a> {
    /// Takes the ordinary lane. The first to do so checks discovery.
    pub(super) fn ordinary(contract: &'a Contract, link: &Reader<McpLink>) -> Result<Self, Fault> {
        let (bridge, permit) = (&link.link.0, link.permit());
        let timeout = Duration::from_millis(contract.request_timeout_ms);
        let deadline = Instant::now() + 2 * timeout;
        let turn = bridge.turn(Lane::Ordinary, permit.run().is_some(), deadline);
        let turn = turn.map_err(not_sent)?;
        if let Some(run) = permit.run() {
            let (bridge, cancellation) = (bridge.clone(), turn.cancellation.clone());
            (permit.lender()).on_cancel(run, Box::new(move || bridge.cancel(&cancellation)));
        }
        let transaction = Self {
            contract,
            turn,
            timeout,
        };
        if !bridge.0.state.lock().is_discovered {
            let check = |result, _: &_| discovery::check(contract, &result);
            link.read(|_, permit| transaction.ask(Method::ListTools, permit, check))?;
            bridge.0.state.lock().is_discovered = true;
        }
        Ok(transaction)
    }

    /// Takes the protective lane, for what is left of the stop's time.
    pub(super) fn protective(
        contract: &'a Contract,
        stopper: &Stopper<McpLink>,
    ) -> Result<Self, Fault> {
        let bridge = &stopper.link.0;
        bridge.withdraw_job();
        let timeout = stopper.permit().time_left().unwrap_or_default();
        let turn = bridge.turn(Lane::Protective, false, Instant::now() + timeout);
        Ok(Self {
            contract,
            turn: turn.map_err(not_sent)?,
            timeout,
        })
    }

    /// Prepares an effect. It takes the `Control`, so it cannot be sent twice.
    pub(super) fn effect(
        &'a self,
        control: Control<McpLink>,
        tool: &'a ToolSpec,
        arguments: &'a Arguments,
    ) -> Unissued<Control<McpLink>, Effect<ToolCall<'a>>> {
        let call = ToolCall {
            transaction: self,
            tool,
            arguments,
        };
        Unissued::new(control, Effect(call))
    }

    /// Calls a tool that may be repeated: a read-only one, or the stop.
    pub(super) fn repeatable(
        &self,
        link: &Reader<McpLink>,
        tool: &ToolSpec,
        arguments: &Arguments,
    ) -> Result<Answer, Fault> {
        link.read(|_, permit| self.call(tool, arguments, permit))
    }

    pub(super) fn read(&self, link: &Reader<McpLink>, reading: &Reading) -> Result<Value, Fault> {
        let Reading { tool, path } = reading;
        let answer = self.repeatable(link, self.tool(tool)?, &Arguments::new())?;
        let value = match &answer.content {
            Content::Json(result, _) => value_at(result, path).cloned(),
            Content::Text(_) | Content::Png(_) => None,
        };
        value.ok_or_else(|| Fault::new(format_args!("the result of `{tool}` has no `{path}`")))
    }

    pub(super) fn tool(&self, name: &str) -> Result<&'a ToolSpec, Fault> {
        self.contract.declared(name).map_err(Fault::new)
    }

    /// Fails once the peer is lost or closed, so that nothing more is published.
    pub(super) fn check_live(&self) -> Result<(), Fault> {
        self.turn.bridge.while_live(&mut || {}).map_err(Fault::new)
    }

    /// The peer said something that it should not have.
    pub(super) fn distrust(&self, why: String) -> Fault {
        self.turn.bridge.0.peer.distrust(&why);
        Fault::new(why)
    }

    fn call(
        &self,
        tool: &ToolSpec,
        arguments: &Arguments,
        permit: &mut Permit<'_>,
    ) -> Result<Answer, Fault> {
        envelope::check_members(arguments, 2).map_err(not_sent)?;
        let method = Method::CallTool {
            name: tool.name.clone(),
            arguments: arguments.clone(),
        };
        self.ask(method, permit, |result, request| {
            Ok(Answer {
                request: request.id,
                content: results::content(tool, arguments, result)?,
            })
        })
    }

    fn ask<T>(
        &self,
        method: Method,
        permit: &mut Permit<'_>,
        accept: impl FnOnce(Map<String, Value>, &Request) -> Result<T, String>,
    ) -> Result<T, Fault> {
        if permit.run().is_some() && permit.is_interrupted() {
            return Err(not_sent("its job was stopped or cancelled".into()));
        }
        let request = Request {
            id: RequestId::fresh(),
            method,
            lane: self.turn.lane,
            deadline: self.turn.deadline.min(Instant::now() + self.timeout),
            cancellation: self.turn.cancellation.clone(),
        };
        let most = self.contract.max_message_bytes;
        results::check_size("the request", json::size(&request), most).map_err(not_sent)?;
        let response = self.turn.bridge.exchange(&request, permit)?;
        let accepted =
            results::open(response, request.id, most).and_then(|it| accept(it, &request));
        accepted.map_err(|why| {
            let name = match &request.method {
                Method::ListTools => "tools/list",
                Method::CallTool { name, .. } => name,
            };
            self.distrust(format!("the reply to `{name}` is refused: {why}"))
        })
    }
}
