//! A fake of the Rigol DHO oscilloscope's MCP server. Its samples and its screenshot are test data.

mod child;
mod contract;
mod device;
pub mod reports;
mod scenario;
mod scope;
mod server;
pub mod tools;
pub mod waveform;

pub use child::{enter_child, serve};
pub use device::Rigol;
pub use scenario::{Rule, Scenario, Step};
pub use server::FakeServer;
