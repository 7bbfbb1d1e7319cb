//! An HTTP proxy on loopback that does to each call what a test says.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    None,
    /// Passes on this many bytes at most, and closes both connections.
    CutRequest(usize),
    /// The same for the reply, unless that is no longer.
    CutReply(usize),
    /// Passes nothing on, and leaves the caller waiting.
    DropRequest,
    DropReply,
    Delay(Duration),
    /// Closes the caller's connection, and keeps the request for [`Proxy::deliver_late`].
    Hold,
    /// Passes the request on, and keeps a copy likewise.
    Copy,
    /// Passes the request on, and gives this status in place of the reply.
    Status(u16),
}

type Plan = Box<dyn FnMut(&str) -> Mishap + Send>;

#[derive(Clone)]
pub struct Proxy {
    pub url: String,
    upstream: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    plan: Option<Plan>,
    late: Vec<Vec<u8>>,
    streams: Vec<TcpStream>,
    /// The method of every call that came, in order.
    pub methods: Vec<String>,
    pub connections: usize,
    /// The lengths of the last request and its reply.
    pub lengths: (usize, usize),
    pub withholds_events: bool,
}

impl Proxy {
    pub fn before(upstream: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            upstream,
            state: Arc::default(),
        };
        let own = proxy.clone();
        std::thread::spawn(move || {
            for caller in listener.incoming().map_while(Result::ok) {
                let proxy = own.clone();
                std::thread::spawn(move || proxy.attend(&caller));
            }
        });
        proxy
    }

    pub fn with<T>(&self, look: impl FnOnce(&mut State) -> T) -> T {
        look(&mut self.state.lock().unwrap())
    }

    /// Decides each call's lot from its method.
    pub fn plan(&self, plan: impl FnMut(&str) -> Mishap + Send + 'static) {
        self.with(|state| state.plan = Some(Box::new(plan)));
    }

    pub fn spoil_next(&self, method: &'static str, mishap: Mishap) {
        let mut mishap = Some(mishap);
        self.plan(move |call| mishap.take_if(|_| call == method).unwrap_or(Mishap::None));
    }

    pub fn count(&self, method: &str) -> usize {
        self.with(|state| state.methods.iter().filter(|it| *it == method).count())
    }

    /// Sends the requests that were kept, and says how many were answered.
    pub fn deliver_late(&self) -> usize {
        let late = self.with(|state| std::mem::take(&mut state.late));
        late.iter().flat_map(|it| self.forward(it)).count()
    }

    pub fn cut_streams(&self) {
        for stream in self.with(|state| std::mem::take(&mut state.streams)) {
            _ = stream.shutdown(Shutdown::Both);
        }
    }

    fn attend(&self, mut caller: &TcpStream) -> io::Result<()> {
        caller.set_nodelay(true)?;
        self.with(|state| state.connections += 1);
        let mut requests = BufReader::new(caller);
        loop {
            let (request, body) = read_message(&mut requests)?;
            if request.starts_with(b"GET") {
                return self.stream(caller, &request);
            }
            let call: Value = serde_json::from_slice(&request[body..])?;
            let method = call["method"].as_str().unwrap();
            let mishap = self.with(|state| {
                state.methods.push(method.to_owned());
                let mishap = (state.plan.as_mut()).map_or(Mishap::None, |plan| plan(method));
                if matches!(mishap, Mishap::Hold | Mishap::Copy) {
                    state.late.push(request.clone());
                }
                mishap
            });
            match mishap {
                Mishap::Hold => return Ok(()),
                Mishap::DropRequest => continue,
                Mishap::CutRequest(at) => return self.send(front(&request, at)).map(drop),
                Mishap::Delay(time) => std::thread::sleep(time),
                _ => {}
            }
            let reply = self.forward(&request)?;
            self.with(|state| state.lengths = (request.len(), reply.len()));
            match mishap {
                Mishap::DropReply => {}
                Mishap::CutReply(at) if at < reply.len() => return caller.write_all(&reply[..at]),
                Mishap::Status(status) => {
                    let head = "Location: /rpc\r\nContent-Length: 0\r\n\r\n";
                    caller.write_all(format!("HTTP/1.1 {status} No\r\n{head}").as_bytes())?;
                }
                _ => caller.write_all(&reply)?,
            }
        }
    }

    fn stream(&self, mut caller: &TcpStream, request: &[u8]) -> io::Result<()> {
        let own = caller.try_clone()?;
        if self.with(|state| state.withholds_events) {
            caller.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")?;
            relay(caller, io::sink());
        } else {
            self.with(|state| state.streams.push(own));
            let relayed = self.send(request).map(|device| relay(device, caller));
            return caller.shutdown(Shutdown::Both).and(relayed);
        }
        Ok(())
    }

    fn send(&self, request: &[u8]) -> io::Result<TcpStream> {
        let mut device = TcpStream::connect(self.upstream)?;
        device.write_all(request).map(|()| device)
    }

    fn forward(&self, request: &[u8]) -> io::Result<Vec<u8>> {
        Ok(read_message(&mut BufReader::new(self.send(request)?))?.0)
    }
}

fn front(bytes: &[u8], most: usize) -> &[u8] {
    &bytes[..most.min(bytes.len())]
}

/// One request or response, and where its body starts.
fn read_message(from: &mut impl BufRead) -> io::Result<(Vec<u8>, usize)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if from.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = (head.to_lowercase().lines())
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let (body, mut message) = (head.len(), head.into_bytes());
    from.take(length.unwrap_or(0)).read_to_end(&mut message)?;
    Ok((message, body))
}

pub fn relay(mut from: impl Read, mut to: impl Write) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..count]).is_ok()
        && to.flush().is_ok()
    {}
}
