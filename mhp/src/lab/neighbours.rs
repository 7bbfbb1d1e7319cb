//! How a stop reaches the other processes that have the same home open.
//!
//! Each listens on a socket in `live/`. A caller sends one line. It gets back a list of the devices
//! that only that process knows, a line for each device that was stopped there, then `null`.
//! Nothing but a stop can be asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::site::Site;
use super::stop::{Call, Stopped};
use super::{cannot, nonce};
use crate::os::sockets::{self, Socket};
use crate::record::Error;
use crate::sync;

const LONGEST_LINE: u64 = 1 << 20;
const CALLER_PATIENCE: Duration = Duration::from_secs(5);

/// Where this process listens.
pub(super) struct Door(PathBuf);

impl Door {
    pub(super) fn open(site: &Arc<Site>) -> Result<Self, Error> {
        let folder = site.fleet.live_folder()?;
        let failed = |why| cannot("listen for stops in", &folder, why);
        let name = format!("{}-{}", std::process::id(), nonce());
        let (listener, path) = sockets::listen(&folder, &name).map_err(failed)?;
        let (door, site) = (Self(path), Arc::downgrade(site));
        let listen = move || {
            for caller in listener.incoming().take_while(|_| site.strong_count() > 0) {
                let site = site.clone();
                let answering = caller.and_then(|caller| {
                    sync::spawn("mhp-lab-stop", move || _ = answer(&site, &caller))
                });
                if answering.is_err() {
                    sync::sleep(Duration::from_millis(10));
                }
            }
        };
        sync::spawn("mhp-lab-door", listen).map_err(failed)?;
        Ok(door)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        // Wakes the listener, which finds the lab gone.
        _ = sockets::connect(&self.0);
        _ = std::fs::remove_file(&self.0);
    }
}

/// Keeps a program from ending, as the stop makes it do, before the stop has reached every device.
pub(super) struct Stay(pub(super) Arc<Site>);

impl Drop for Stay {
    fn drop(&mut self) {
        let began = Instant::now();
        while self.0.is_relaying_since(began) {
            sync::sleep(Duration::from_millis(2));
        }
    }
}

fn answer(site: &Weak<Site>, caller: &Socket) -> io::Result<()> {
    caller.set_read_timeout(Some(CALLER_PATIENCE))?;
    caller.set_write_timeout(Some(CALLER_PATIENCE))?;
    let call: Call = receive(&mut BufReader::new(caller))?;
    let Some(site) = site.upgrade() else {
        return send(caller, &[(); 0]).and_then(|()| send(caller, &()));
    };
    site.relaying.fetch_add(1, SeqCst);
    _ = send(caller, &site.unanswered_guests(&call));
    site.stop_for_neighbour(&call, |stopped| _ = send(caller, stopped));
    let sent = send(caller, &());
    site.relaying.fetch_sub(1, SeqCst);
    sent
}

/// Where the other processes listen.
pub(super) fn list(site: &Site) -> Result<Vec<PathBuf>, Error> {
    let folder = site.fleet.live_folder()?;
    let mut doors = sockets::list(&folder).map_err(|why| cannot("list", &folder, why))?;
    if let Ok(own) = site.door.wait() {
        doors.retain(|door| *door != own.0);
    }
    Ok(doors)
}

/// Has one process stop what it has, and hands on each answer as it comes.
pub(super) fn ask(
    door: &Path,
    call: &Call,
    patience: Duration,
    mut tell: impl FnMut(Stopped),
) -> io::Result<()> {
    let Some(socket) = sockets::connect(door)? else {
        return Ok(());
    };
    socket.set_read_timeout(Some(patience))?;
    let mut answers = BufReader::new(&socket);
    let mut unanswered: Vec<Stopped> = Vec::new();
    let asked = send(&socket, call).and_then(|()| {
        unanswered = receive(&mut answers)?;
        while let Some(stopped) = receive::<Option<Stopped>>(&mut answers)? {
            unanswered.retain(|it| it.device != stopped.device);
            tell(stopped);
        }
        Ok(())
    });
    unanswered.into_iter().for_each(tell);
    // One that has ended meanwhile runs nothing more.
    asked.or_else(|why| sockets::connect(door)?.map_or(Ok(()), |_| Err(why)))
}

fn send(mut socket: &Socket, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

fn receive<T: DeserializeOwned>(lines: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    lines.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
