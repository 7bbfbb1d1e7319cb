//! The controlled MCP client and its Rigol fixture, over peers in this process.

mod arguments;
mod closing;
mod deadlines;
mod declarations;
mod discovery;
mod outputs;
mod recordings;
mod results;
mod rig;
mod served;
mod stopping;
mod support;
