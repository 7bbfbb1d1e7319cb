//! A device in this process, behind either transport.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use mhp::client::Events;
use mhp::http::{Http, Server};
use mhp::{Device, Event};

use crate::child;
use crate::rig::{self, Motor, Stirrer};

pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Over {
    Stdio,
    Http,
}

pub struct Served {
    pub remote: Device<Stirrer>,
    /// Another session.
    pub local: Device<Stirrer>,
    pub motor: Motor,
    _server: Option<Server>,
}

pub fn serve_http<D>(device: &Device<D>) -> Server {
    device.serve_http(Http::at(0).bind().unwrap()).unwrap()
}

impl Over {
    /// The target, and what keeps it served.
    pub fn serve<D: 'static>(self, device: &Device<D>) -> (String, Option<Server>) {
        if self == Self::Http {
            let server = serve_http(device);
            return (server.url(), Some(server));
        }
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let target = child::target("as-bridge", listener.local_addr().unwrap());
        let device = device.clone();
        std::thread::spawn(move || {
            let (socket, _) = listener.accept()?;
            socket.set_nodelay(true)?;
            device.serve(socket.try_clone()?, socket.try_clone()?)?;
            socket.shutdown(std::net::Shutdown::Both)
        });
        (target, None)
    }

    pub fn stirrer(self) -> Served {
        self.reach(rig::start())
    }

    pub fn reach(self, (local, motor): (Device<Stirrer>, Motor)) -> Served {
        let (target, _server) = self.serve(&local);
        let remote = Device::connect(target).unwrap();
        Served {
            remote,
            local,
            motor,
            _server,
        }
    }
}

impl Motor {
    pub fn writes(&self) -> Vec<f64> {
        self.with(|facts| facts.writes.clone())
    }
}

#[track_caller]
pub fn wait_until(mut has_come: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_come() {
        assert!(start.elapsed() < PATIENCE, "it never came to that");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn await_event(events: &mut Events, is_it: impl Fn(&Event) -> bool) -> Event {
    (std::iter::from_fn(|| events.next_within(PATIENCE)).find(is_it)).expect("no such event came")
}
