//! A directory on the wire.

use std::io::{self, Read, Write};

use serde_json::{Value, json};

use super::{Directory, Search};
use crate::codec::json;
use crate::package::PROTOCOL_VERSION;
use crate::record::{Error, ErrorKind};
use crate::rpc::desk::{self, Desk};
#[cfg(feature = "http")]
use crate::rpc::http::{Listener, Server};
use crate::runtime::Params;

impl Directory {
    /// Serves `directory/*` to one caller, a line of JSON for each message, until `input` ends.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn serve(&self, input: impl Read + Send + 'static, output: impl Write) -> io::Result<()> {
        desk::serve(self, input, output)
    }

    /// Serves `directory/*` at `POST /rpc` to every caller that `listener` admits, in the background.
    ///
    /// # Errors
    /// If no thread can be started.
    #[cfg(feature = "http")]
    pub fn serve_http(self, listener: Listener) -> io::Result<Server> {
        Server::of_desk(self, listener)
    }
}

impl Desk for Directory {
    fn answer(&self, method: &str, mut params: Params) -> Result<Value, Error> {
        Ok(match method {
            "initialize" => json!({
                "protocolVersion": PROTOCOL_VERSION,
                "role": "directory",
                "capabilities": {"search": true, "liveState": true, "devices": self.slot_of.len()},
            }),
            "ping" => json!({"ok": true, "state": "idle"}),
            "directory/search" => json!({"results": self.search(&Search::parse(params)?)?}),
            "directory/get" => json!(self.get(&params.required::<String>("id")?)?),
            "directory/stats" => {
                let mut stats = json!(self.stats());
                stats["state_note"] = "last known states; nothing was pinged for this".into();
                stats
            }
            _ => {
                let message = format!(
                    "no method `{}`; a directory has directory/search, get and stats",
                    json::excerpt(method)
                );
                return Err(Error::new(ErrorKind::UnknownMethod, message));
            }
        })
    }
}
