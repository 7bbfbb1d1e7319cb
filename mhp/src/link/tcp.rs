//! A socket as a line's medium.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;

use super::LineConfig;
use super::framed::{Medium, TICK};
use crate::os::ports;
use crate::sync::{self, Instant};

/// The longest that connecting takes, name lookup included. The stop may wait behind it.
const CONNECT_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn connect(place: &str, config: &LineConfig) -> io::Result<TcpStream> {
    let patience = CONNECT_PATIENCE.min(Duration::from_secs_f64(config.timeout));
    let deadline = Instant::now() + patience;
    let failed = |error: io::Error, check: &str| {
        let message = format!("cannot connect to tcp://{place}: {error}; check {check}");
        io::Error::new(error.kind(), message)
    };
    let candidates = resolve(place, patience).map_err(|error| failed(error, "the host's name"))?;
    let mut attempt = Err(ErrorKind::NotFound.into());
    for (candidate, remaining) in candidates.iter().zip((1..=candidates.len() as u32).rev()) {
        let share = deadline.saturating_duration_since(Instant::now()) / remaining;
        attempt = attempt.or_else(|_| TcpStream::connect_timeout(candidate, share.max(TICK)));
    }
    let socket = attempt.map_err(|error| match error.kind() {
        ErrorKind::ConnectionRefused => failed(
            error,
            "the port number, that remote control is on, and that no other program is connected",
        ),
        _ => failed(error, "the instrument's power, network cable and address"),
    })?;
    // Otherwise a query behind a command waits some 40 ms for the command's delayed ACK.
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(TICK))?;
    socket.set_write_timeout(Some(TICK))?;
    Ok(socket)
}

/// The system's lookup has no timeout, so it gets a thread that can be left behind.
fn resolve(place: &str, patience: Duration) -> io::Result<Vec<SocketAddr>> {
    if let Ok(literal) = place.parse() {
        return Ok(vec![literal]);
    }
    let (place, (found, result)) = (place.to_owned(), mpsc::channel());
    sync::spawn("mhp-lookup", move || {
        let _ = found.send(place.to_socket_addrs().map(Vec::from_iter));
    })?;
    (result.recv_timeout(patience)).unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
}

impl Medium for TcpStream {
    fn read_some(mut self: &Self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read(buffer)
    }

    fn write_some(mut self: &Self, bytes: &[u8]) -> io::Result<usize> {
        self.write(bytes)
    }

    fn has_input(&self) -> bool {
        ports::has_input(self)
    }

    fn close(&self) {
        // It fails only if the other end has gone already.
        let _ = self.shutdown(Shutdown::Both);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_waits_for_no_delayed_ack() -> io::Result<()> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        let socket = connect(&listener.local_addr()?.to_string(), &LineConfig::default())?;
        assert!(socket.nodelay()?);
        Ok(())
    }
}
