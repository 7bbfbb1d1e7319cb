//! An instrument at the far end of a real socket or pseudo-terminal.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

#[derive(Clone, Copy, Debug)]
pub enum Cable {
    Tcp,
    Serial,
}

pub const CABLES: [Cable; 2] = [Cable::Tcp, Cable::Serial];

pub struct Instrument {
    pub address: String,
    shared: Arc<Shared>,
    /// Keeps the pseudo-terminal alive while the driver has it closed.
    terminal: Option<File>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

type Respond = Box<dyn FnMut(&str) -> Vec<u8> + Send>;

struct State {
    respond: Respond,
    outlet: Option<Box<dyn Write + Send>>,
    socket: Option<TcpStream>,
    heard: Vec<String>,
    /// The next replies to these frames, in place of the usual ones.
    exceptions: Vec<(String, Vec<u8>)>,
    stall_at: Option<String>,
    resume_at: Option<String>,
    /// What it will say when the stall ends.
    held: Option<Vec<u8>>,
}

impl Instrument {
    /// `respond` gives the bytes that follow each line heard, terminator and all.
    pub fn new<R: Into<Vec<u8>>>(
        cable: Cable,
        mut respond: impl FnMut(&str) -> R + Send + 'static,
    ) -> Self {
        let shared = Arc::new(Shared {
            state: Mutex::new(State {
                respond: Box::new(move |line| respond(line).into()),
                outlet: None,
                socket: None,
                heard: Vec::new(),
                exceptions: Vec::new(),
                stall_at: None,
                resume_at: None,
                held: None,
            }),
            changed: Condvar::new(),
        });
        let (address, terminal) = match cable {
            Cable::Tcp => (shared.clone().serve_tcp(), None),
            Cable::Serial => {
                let (address, terminal) = shared.clone().serve_terminal();
                (address, Some(terminal))
            }
        };
        Self {
            address,
            shared,
            terminal,
        }
    }

    /// Answers the next `frame` with `reply`.
    pub fn once(&self, frame: &str, reply: impl Into<Vec<u8>>) {
        self.state().exceptions.push((frame.into(), reply.into()));
    }

    /// From the next `frame` on, holds every reply back, in order.
    pub fn stall_at(&self, frame: &str) {
        self.state().stall_at = Some(frame.into());
    }

    /// Ends the stall on hearing `frame`.
    pub fn resume_at(&self, frame: &str) {
        self.state().resume_at = Some(frame.into());
    }

    pub fn resume(&self) {
        self.state().resume();
    }

    /// Speaks unasked.
    pub fn say(&self, bytes: &[u8]) {
        self.state().say(bytes);
    }

    /// Drops the TCP connection, with whatever it had to say.
    pub fn hang_up(&self) {
        let mut state = self.state();
        state.held = None;
        state
            .socket
            .take()
            .unwrap()
            .shutdown(Shutdown::Both)
            .unwrap();
    }

    pub fn heard(&self) -> Vec<String> {
        self.state().heard.clone()
    }

    pub fn times_heard(&self, frame: &str) -> usize {
        self.heard().iter().filter(|heard| *heard == frame).count()
    }

    pub fn wait_for(&self, frame: &str) {
        let is_unheard = |state: &mut State| !state.heard.iter().any(|heard| heard == frame);
        let waited = (self.shared.changed).wait_timeout_while(
            self.state(),
            Duration::from_secs(30),
            is_unheard,
        );
        let (state, wait) = waited.unwrap();
        assert!(!wait.timed_out(), "no {frame:?} in {:?}", state.heard);
    }

    pub fn terminal_settings(&self) -> Termios {
        tcgetattr(self.terminal.as_ref().unwrap()).unwrap()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }
}

impl Shared {
    fn serve_tcp(self: Arc<Self>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("tcp://{}", listener.local_addr().unwrap());
        // Like most instruments, it serves one connection at a time.
        thread::spawn(move || {
            for socket in listener.incoming().map(Result::unwrap) {
                socket.set_nodelay(true).unwrap();
                let mut state = self.state.lock().unwrap();
                state.outlet = Some(Box::new(socket.try_clone().unwrap()));
                state.socket = Some(socket.try_clone().unwrap());
                drop(state);
                self.listen(socket);
            }
        });
        address
    }

    fn serve_terminal(self: Arc<Self>) -> (String, File) {
        let far_end = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        grantpt(&far_end).and_then(|()| unlockpt(&far_end)).unwrap();
        let path = ptsname(&far_end, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY;
        let terminal = rustix::fs::open(&path, flags, Mode::empty()).unwrap();
        let mut settings = tcgetattr(&terminal).unwrap();
        settings.make_raw();
        tcsetattr(&terminal, OptionalActions::Now, &settings).unwrap();
        self.state.lock().unwrap().outlet = Some(Box::new(far_end.try_clone().unwrap()));
        thread::spawn(move || self.listen(far_end));
        (
            format!("serial:{}", path.to_str().unwrap()),
            terminal.into(),
        )
    }

    fn listen(&self, source: impl Read) {
        for line in BufReader::new(source).lines().map_while(Result::ok) {
            self.state.lock().unwrap().hear(line);
            self.changed.notify_all();
        }
    }
}

impl State {
    fn hear(&mut self, line: String) {
        if self.held.is_some() && self.resume_at.take_if(|frame| *frame == line).is_some() {
            self.resume();
        }
        if self.stall_at.take_if(|frame| *frame == line).is_some() {
            self.held = Some(Vec::new());
        }
        let reply = match self.exceptions.iter().position(|(frame, _)| *frame == line) {
            Some(at) => self.exceptions.remove(at).1,
            None => (self.respond)(&line),
        };
        self.heard.push(line);
        self.say(&reply);
    }

    fn resume(&mut self) {
        let held = self.held.take().expect("it has not stalled");
        self.say(&held);
    }

    fn say(&mut self, bytes: &[u8]) {
        match &mut self.held {
            Some(held) => held.extend(bytes),
            // A driver that has hung up hears nothing.
            None => drop(self.outlet.as_mut().unwrap().write_all(bytes)),
        }
    }
}
