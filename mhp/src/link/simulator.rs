//! An instrument made of a function.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::{Connection, LineConfig, Port};
use crate::sync::Mutex;

type Respond = dyn FnMut(&str) -> Option<String> + Send;

/// A simulated instrument, to put under a real driver in place of its port.
///
/// [`link`](crate::link) has an example.
pub struct Simulator(Arc<Mutex<Respond>>);

opaque_debug!(Simulator);

impl Simulator {
    /// `respond` takes each line that the driver sends, and gives the reply if it has one.
    pub fn new(respond: impl FnMut(&str) -> Option<String> + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(respond)))
    }
}

impl Port for Simulator {
    fn open(&self, _: &LineConfig) -> io::Result<Arc<dyn Connection>> {
        Ok(Arc::new(Session {
            respond: self.0.clone(),
            replies: Mutex::default(),
        }))
    }

    fn is_simulated(&self) -> bool {
        true
    }
}

struct Session {
    respond: Arc<Mutex<Respond>>,
    replies: Mutex<VecDeque<String>>,
}

impl Connection for Session {
    fn send(&self, text: &str) -> io::Result<()> {
        let reply = self.respond.lock()(text);
        self.replies.lock().extend(reply);
        Ok(())
    }

    /// A reply is ready at once or never, so there is nothing to wait for.
    fn receive(&self, _: Duration) -> io::Result<String> {
        let reply = self.replies.lock().pop_front();
        reply.ok_or_else(|| io::ErrorKind::TimedOut.into())
    }
}
