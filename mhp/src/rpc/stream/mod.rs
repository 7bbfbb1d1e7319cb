//! One session over a stream of lines, such as standard input and output.
//!
//! One thread reads, answers and writes by turns, so a round trip wakes no other. A standby looks
//! in every two milliseconds and takes up whichever duty is waiting, so a stop is read and made
//! while a write blocks, and a short action that lasts is answered as running.

mod board;
pub(super) mod input;

use std::io::{self, Read, Write};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::{Arrival, Call};
use crate::client::Device;
use crate::record::Event;
use crate::runtime::{Pace, Runtime, Session, Sink, Stamp};
use crate::sync::{self, Condvar, Instant, Mutex, MutexGuard};
use board::{Board, Duty};
use input::Input;

const TICK: Duration = Duration::from_millis(2);
/// How long a full queue may take to drain by half before calls are refused.
const DRAIN_PATIENCE: Duration = Duration::from_millis(50);
/// How long the end waits for a call that a stop has passed.
const PARTING_PATIENCE: Duration = Duration::from_secs(1);
/// Each stop can leave one thread behind in a hung handler.
const MOST_THREADS: usize = 64;
const MOST_STANDBYS: usize = 2;
/// With more threads than this, short actions go to the device's, and leave room for stops.
const FEW_THREADS: usize = 8;

type Output = Box<dyn Write + Send>;

/// Whether a caller is waiting at the other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pacing {
    /// A pipe or socket. A stop overtakes what is queued, and a queue that stays full refuses.
    Live,
    /// A file. Nothing is refused, and a stop waits its turn unless a call is stuck.
    Script,
}

pub(crate) struct Stream {
    runtime: Arc<Runtime>,
    session: Session,
    pacing: Pacing,
    shared: Mutex<Shared>,
    /// For standbys.
    called: Condvar,
    /// For the reader, and whoever waits for the end.
    progressed: Condvar,
}

#[derive(Default)]
struct Shared {
    board: Board,
    threads: usize,
    standbys: usize,
    /// How many standbys have stopped ticking.
    parked: usize,
    duties_done: u64,
    is_cut_short: bool,
    is_over: bool,
    /// The first error of the input or the output, unless the caller only left.
    failure: Option<io::Error>,
}

impl Shared {
    fn note_failure(&mut self, attempt: &str, error: &io::Error) {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        if !matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) {
            let failure = io::Error::new(error.kind(), format!("cannot {attempt}: {error}"));
            self.failure.get_or_insert(failure);
        }
    }
}

impl<D> Device<D> {
    /// Serves MHP to one caller, a line of JSON for each message, until `input` ends and all that
    /// was read is answered.
    ///
    /// # Errors
    /// If the device is not in this process, no thread can be started, or either stream fails
    /// other than by the caller leaving.
    pub fn serve(
        &self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<()> {
        let runtime = self.runtime().map_err(io::Error::other)?;
        let session = format!("stream-{}", runtime.stamp()).into();
        let stream = Stream::start(runtime, session, input, output, Pacing::Live)?;
        stream.drain();
        stream.finish()
    }
}

impl Stream {
    pub(crate) fn start(
        runtime: &Arc<Runtime>,
        session: Session,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        pacing: Pacing,
    ) -> io::Result<Arc<Self>> {
        let stream = Arc::new(Self {
            runtime: runtime.clone(),
            session,
            pacing,
            shared: Mutex::default(),
            called: Condvar::new(),
            progressed: Condvar::new(),
        });
        runtime.subscribe(Box::new(Arc::downgrade(&stream)));
        let mut shared = stream.shared.lock();
        shared.board.input = Some(Input::new(Box::new(input)));
        shared.board.output = Some(Box::new(output));
        stream.hire(&mut shared)?;
        drop(shared);
        Ok(stream)
    }

    /// Waits until the input has ended, and every call has had its turn.
    pub(crate) fn drain(&self) {
        let mut shared = self.shared.lock();
        while !(shared.is_cut_short || shared.board.input_has_ended && shared.board.is_drained()) {
            self.progressed.wait(&mut shared);
        }
    }

    /// Waits no longer for input, and only briefly for the caller to read what is left.
    pub(crate) fn cut_short(&self) {
        self.shared.lock().is_cut_short = true;
        self.progressed.notify_all();
    }

    /// Writes what is left, and ends the session.
    pub(crate) fn finish(&self) -> io::Result<()> {
        let mut shared = self.shared.lock();
        let start = Instant::now();
        while !match start.elapsed() < PARTING_PATIENCE {
            true => shared.board.is_flushed() && shared.board.answering == 0,
            false => shared.board.is_flushed() || shared.is_cut_short,
        } {
            self.progressed.wait_for(&mut shared, TICK);
        }
        shared.is_over = true;
        self.called.notify_all();
        // A thread that is still in a handler must not keep the caller's end open.
        shared.board.end_output();
        let failure = shared.failure.take();
        // Events take this lock under the device's.
        drop(shared);
        self.runtime.end_session(&self.session);
        failure.map_or(Ok(()), Err)
    }

    fn hire(self: &Arc<Self>, shared: &mut Shared) -> io::Result<()> {
        let stream = self.clone();
        sync::spawn("mhp-stream", move || stream.work())?;
        shared.threads += 1;
        shared.standbys += 1;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        let mut reply = Vec::new();
        let mut shared = self.shared.lock();
        let mut duties_seen = shared.duties_done;
        while !shared.is_over {
            if let Some(duty) = shared.board.next_duty() {
                shared.standbys -= 1;
                if shared.standbys == 0 && shared.threads < MOST_THREADS {
                    // Without a standby the stream still works, in order.
                    _ = self.hire(&mut shared);
                } else if shared.parked == shared.standbys {
                    self.called.notify_one();
                }
                let pace = match shared.standbys > 0 && shared.threads <= FEW_THREADS {
                    true => Pace::Deferred,
                    false => Pace::Background,
                };
                drop(shared);
                shared = self.perform(duty, pace, &mut reply);
                shared.standbys += 1;
                shared.duties_done += 1;
            } else if shared.standbys > MOST_STANDBYS {
                break;
            } else if duties_seen == shared.duties_done && shared.board.is_at_rest() {
                shared.parked += 1;
                self.called.wait(&mut shared);
                shared.parked -= 1;
                duties_seen = u64::MAX;
            } else {
                duties_seen = shared.duties_done;
                self.called.wait_for(&mut shared, TICK);
            }
        }
        shared.standbys -= 1;
        shared.threads -= 1;
    }

    fn perform(&self, duty: Duty, pace: Pace, reply: &mut Vec<u8>) -> MutexGuard<'_, Shared> {
        let (call, is_stop) = match duty {
            Duty::Read(input) => return self.read(input, reply),
            Duty::Write(mut output, bytes) => {
                let written = output.write_all(&bytes).and_then(|()| output.flush());
                let mut shared = self.shared.lock();
                match written {
                    Ok(()) => shared.board.output = Some(output),
                    Err(error) => {
                        shared.note_failure("write replies", &error);
                        shared.board.end_output();
                    }
                }
                if shared.board.input_has_ended {
                    self.progressed.notify_all();
                }
                return shared;
            }
            Duty::Overdue(owed) => {
                let stamp = owed.stamp;
                owed.answer(&self.runtime, &self.session, reply);
                return self.end_call(stamp, false, reply);
            }
            Duty::Stop(call) => (call, true),
            Duty::Turn(call) | Duty::Aside(call) => (call, false),
        };
        let stamp = call.stamp();
        if let Some((action, owed)) = call.begin(&self.runtime, &self.session, pace, reply) {
            let mut shared = self.shared.lock();
            shared.board.owed.push(owed);
            if shared.parked == shared.standbys {
                self.called.notify_one();
            }
            drop(shared);
            action.run(&self.runtime);
            let mut shared = self.shared.lock();
            let Some(owed) = shared.board.take_owed(|owed| owed.stamp == stamp) else {
                return shared;
            };
            drop(shared);
            owed.answer(&self.runtime, &self.session, reply);
        }
        self.end_call(stamp, is_stop, reply)
    }

    fn end_call(&self, stamp: Stamp, is_stop: bool, reply: &mut Vec<u8>) -> MutexGuard<'_, Shared> {
        let mut shared = self.shared.lock();
        // A call that the stop has passed may hang for good, and the reset must not wait for it.
        let may_abandon = is_stop && shared.threads < MOST_THREADS - MOST_STANDBYS;
        let board = &mut shared.board;
        (board.turn).take_if(|(turn, _)| *turn == stamp || (may_abandon && *turn < stamp));
        board.stopping.retain(|(stop, _)| *stop != stamp);
        board.resume.take_if(|resume| *resume == stamp);
        board.answering -= 1;
        board.post_reply(reply);
        reply.clear();
        if board.input_has_ended && board.is_drained() {
            self.progressed.notify_all();
        }
        shared
    }

    fn read(&self, mut input: Input, reply: &mut Vec<u8>) -> MutexGuard<'_, Shared> {
        let calls = input.next_calls();
        let mut shared = self.shared.lock();
        let Ok(calls) = calls.inspect_err(|error| shared.note_failure("read requests", error))
        else {
            shared.board.input_has_ended = true;
            self.progressed.notify_all();
            return shared;
        };
        for (call, bytes) in calls {
            if call.is_stop() {
                shared = self.admit_stop(shared, call);
                continue;
            }
            let call = Arrival::new(&self.runtime, call);
            if !shared.board.has_room() && !input.is_refusing {
                let patience = (self.pacing == Pacing::Live).then_some(DRAIN_PATIENCE);
                input.is_refusing = !self.await_board(&mut shared, patience, Board::is_half_empty);
            }
            input.is_refusing &= !shared.board.is_half_empty();
            if shared.board.has_room() {
                shared.board.enqueue(call, bytes);
            } else {
                drop(shared);
                call.refuse(&self.runtime, &self.session, reply);
                shared = self.shared.lock();
                shared.board.post_reply(reply);
                reply.clear();
            }
        }
        shared.board.input = Some(input);
        shared
    }

    fn admit_stop<'a>(
        &'a self,
        mut shared: MutexGuard<'a, Shared>,
        call: Call,
    ) -> MutexGuard<'a, Shared> {
        self.await_board(&mut shared, None, Board::has_room_for_stop);
        if self.pacing == Pacing::Script {
            self.await_board(&mut shared, None, |it| it.is_drained() || it.is_stuck());
        }
        // Events take this lock under the device's, so it is not held while latching.
        drop(shared);
        let stop = Arrival::new(&self.runtime, call);
        let mut shared = self.shared.lock();
        shared.board.stops.push_back(stop);
        self.called.notify_one();
        shared
    }

    /// Has a standby work while the reader waits, and says whether `is_ready` came in time.
    fn await_board(
        &self,
        shared: &mut MutexGuard<'_, Shared>,
        patience: Option<Duration>,
        is_ready: impl Fn(&Board) -> bool,
    ) -> bool {
        let mut start = None;
        while !is_ready(&shared.board) && !shared.is_over {
            let waited = start.get_or_insert_with(Instant::now).elapsed();
            if patience.is_some_and(|patience| waited >= patience) {
                return false;
            }
            self.called.notify_one();
            self.progressed.wait_for(shared, TICK / 4);
        }
        true
    }
}

impl Sink for Weak<Stream> {
    fn deliver(&mut self, event: &Event) -> bool {
        let Some(stream) = self.upgrade() else {
            return false;
        };
        let mut shared = stream.shared.lock();
        shared.board.post_event(event);
        // A call's own events go out with its reply.
        if shared.board.turn.is_none() || shared.parked == shared.standbys {
            stream.called.notify_one();
        }
        !shared.is_over && !shared.board.output_has_ended
    }
}
