//! A doser on a socket. It outlives its driver, and knows what really happened.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// How many looks a motor takes to come to rest after a stop.
const COASTING: u32 = 2;

#[derive(Default)]
pub struct Facts {
    /// How often each dose has begun.
    pub begun: HashMap<u64, u32>,
    /// The motor slows only when it is looked at, so a stop that nobody observed leaves it on.
    pub looks_left: u32,
    /// It takes its next dose, and hangs up without a word.
    pub is_flaky: bool,
}

#[derive(Clone)]
pub struct Instrument {
    pub address: String,
    facts: Arc<Mutex<Facts>>,
}

impl Instrument {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let instrument = Self {
            address: format!("tcp://{}", listener.local_addr().unwrap()),
            facts: Arc::default(),
        };
        let own = instrument.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().map_while(Result::ok) {
                _ = own.attend(&socket);
            }
        });
        instrument
    }

    pub fn with<T>(&self, look: impl FnOnce(&mut Facts) -> T) -> T {
        look(&mut self.facts.lock().unwrap())
    }

    fn attend(&self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        for line in BufReader::new(socket).lines() {
            let line = line?;
            let Some(reply) = self.with(|facts| facts.answer(&line)) else {
                break;
            };
            socket.write_all(format!("{reply}\r\n").as_bytes())?;
        }
        Ok(())
    }
}

impl Facts {
    fn answer(&mut self, line: &str) -> Option<&'static str> {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["VER?"] => Some("DOSER 1"),
            ["RUN?"] => {
                self.looks_left = self.looks_left.saturating_sub(1);
                Some(if self.looks_left > 0 { "1" } else { "0" })
            }
            ["STP"] => {
                self.looks_left = self.looks_left.min(COASTING);
                Some("OK")
            }
            ["RUN", tag, looks] => {
                *self.begun.entry(tag.parse().unwrap()).or_default() += 1;
                self.looks_left = looks.parse().unwrap();
                (!std::mem::take(&mut self.is_flaky)).then_some("OK")
            }
            _ => Some("ERR"),
        }
    }
}
