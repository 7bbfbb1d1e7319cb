//! The threads that jobs and tool calls run on.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use crate::sync::{self, Condvar, Mutex};

/// Twice the most jobs, since a stop leaves a hung handler's thread behind.
const MOST_THREADS: usize = 128;
const MOST_IDLE: usize = 2;

type Work = Box<dyn FnOnce() + Send>;

/// Starts work at once, on an idle thread or a new one.
#[derive(Default)]
pub(crate) struct Pool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    crew: Mutex<Crew>,
    called: Condvar,
}

#[derive(Default)]
struct Crew {
    /// Never longer than `idle`.
    queue: VecDeque<Work>,
    idle: usize,
    threads: usize,
    closed: bool,
}

impl Pool {
    pub(crate) fn start(&self, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut crew = self.0.crew.lock();
        if crew.queue.len() < crew.idle {
            crew.queue.push_back(Box::new(work));
            drop(crew);
            self.0.called.notify_one();
            return Ok(());
        }
        if crew.threads >= MOST_THREADS {
            return Err(io::Error::other("too many handlers are hung; restart it"));
        }
        let shared = self.0.clone();
        sync::spawn("mhp-job", move || {
            work();
            while let Some(work) = shared.next() {
                work();
            }
        })?;
        crew.threads += 1;
        Ok(())
    }

    pub(super) fn close(&self) {
        self.0.crew.lock().closed = true;
        self.0.called.notify_all();
    }
}

impl Shared {
    fn next(&self) -> Option<Work> {
        let mut crew = self.crew.lock();
        crew.idle += 1;
        while crew.queue.is_empty() && !crew.closed && crew.idle <= MOST_IDLE {
            self.called.wait(&mut crew);
        }
        crew.idle -= 1;
        let work = crew.queue.pop_front();
        crew.threads -= usize::from(work.is_none());
        work
    }
}
