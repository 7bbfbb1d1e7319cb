//! The protocol's requests, and the way from a tool call to its thread.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::{ErrorData, ServerHandler};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::bench::Bench;
use super::call::{Call, Step};
use super::catalog::{self, ESTOP};
use super::elicit::{self, Waiting};
use super::tools;
use crate::record::{Error, ErrorKind};
use crate::runtime::Pool;

/// The most calls that run or wait for a person. Stops have as many places again, to themselves.
const MOST_CALLS: usize = 64;

type Context = RequestContext<RoleServer>;

pub(super) struct Server {
    bench: Arc<Bench>,
    waiting: Waiting,
    calls: Lane,
    stops: Lane,
}

struct Lane {
    places: Arc<Semaphore>,
    threads: Pool,
}

impl Lane {
    fn new() -> Self {
        Self {
            places: Semaphore::new(MOST_CALLS).into(),
            threads: Pool::default(),
        }
    }
}

impl Server {
    pub(super) fn new(bench: Arc<Bench>) -> Self {
        Self {
            bench,
            waiting: Waiting::default(),
            calls: Lane::new(),
            stops: Lane::new(),
        }
    }

    fn place(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.calls.places.clone().try_acquire_owned().map_err(|_| {
            let message = format!("{MOST_CALLS} calls are under way; wait for their results");
            Error::new(ErrorKind::DeviceBusy, message)
        })
    }

    /// Starts the call, or goes back to the one that waits for this request's answer.
    async fn take_up(
        &self,
        request: &mut CallToolRequestParams,
        context: &Context,
    ) -> Result<Call, Error> {
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Failed, format!("cannot start the call: {why}"))
        };
        let (lane, place) = if request.name == ESTOP {
            let place = self.stops.places.clone().acquire_owned().await;
            (&self.stops, place.map_err(|why| failed(&why))?)
        } else if request.request_state.is_some() || request.input_responses.is_some() {
            return self.waiting.resume(request).ok_or_else(|| {
                let message = "this confirmation is spent, has expired or is for another call, so \
                               it did nothing";
                Error::new(ErrorKind::ApprovalRequired, message)
            });
        } else {
            self.waiting.withdraw(request);
            (&self.calls, self.place()?)
        };
        let (bench, tool) = (self.bench.clone(), request.name.clone());
        let can_ask = elicit::can_ask(context);
        // A call that is parked is known again by its arguments.
        let arguments = match can_ask && !elicit::asks_by_request(context) {
            true => request.arguments.clone(),
            false => request.arguments.take(),
        };
        let started = Call::start(&lane.threads, can_ask, move |caller| {
            let _place = place;
            tools::call(&bench, caller, &tool, arguments.unwrap_or_default())
        });
        started.map_err(|why| failed(&why))
    }

    async fn attend(
        &self,
        mut call: Call,
        request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut step = call.next().await;
        loop {
            match step {
                Some(Step::Ask(question)) if elicit::asks_by_request(context) => {
                    step = elicit::ask(context, question, &mut call).await?;
                }
                Some(Step::Ask(question)) => {
                    return Ok(self.waiting.park(request, call, question)?.into());
                }
                Some(Step::Done(result)) => {
                    call.delivered();
                    return Ok(result.into());
                }
                None => {
                    let why = "the call failed inside the server, and may have had an effect";
                    let error = Error::new(ErrorKind::Internal, why).with("outcome", "unknown");
                    return Ok(tools::refusal(&error).into());
                }
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_resources()
            .enable_tools();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("mhp", env!("CARGO_PKG_VERSION")))
            .with_instructions(catalog::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalog::TOOLS.clone()))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        catalog::find(&request.name)
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let call = match self.take_up(&mut request, &context).await {
            Ok(call) => call,
            Err(error) => return Ok(tools::refusal(&error).into()),
        };
        tokio::select! {
            // The reply to a cancelled request is thrown away, so it must not count as delivered.
            biased;
            () = context.ct.cancelled() => Err(ErrorData::internal_error("cancelled", None)),
            response = self.attend(call, request, &context) => response,
        }
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.bench.shelf.list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let (bench, place) = (self.bench.clone(), self.place());
        let read = move || place.and_then(|_place| bench.shelf.read(&request.uri));
        match tokio::task::spawn_blocking(read).await {
            Ok(Ok(contents)) => Ok(ReadResourceResult::new(vec![contents]).into()),
            Ok(Err(why)) if why.kind() == ErrorKind::UnknownName => {
                Err(ErrorData::resource_not_found(why.to_string(), None))
            }
            Ok(Err(why)) => Err(ErrorData::internal_error(why.to_string(), None)),
            Err(why) => Err(ErrorData::internal_error(why.to_string(), None)),
        }
    }
}
