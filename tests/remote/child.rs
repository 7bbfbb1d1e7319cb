//! What this program does when it is a test's child.

use std::io;
use std::net::{Shutdown, TcpStream};
use std::process::exit;

use mhp::Device;
use mhp::client::Untyped;

use crate::proxy::relay;

/// The target that starts this program in a role.
pub fn target(role: &str, argument: impl std::fmt::Display) -> String {
    let program = std::env::current_exe().unwrap();
    format!("stdio:'{}' {role} '{argument}'", program.display())
}

pub fn enter() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args[..] {
        [role, address] if role == "as-bridge" => bridge(address),
        [role, file] if role == "as-device" => {
            std::fs::write(file, std::process::id().to_string()).unwrap();
            println!("starting up\n[1, 2]");
            (crate::rig::start().0.serve(io::stdin(), io::stdout())).unwrap();
            std::fs::write(file, "its input ended").unwrap();
        }
        [role, url] if role == "as-caller" => drop(Device::<Untyped>::connect(url).unwrap()),
        _ => return,
    }
    exit(0);
}

/// Joins the standard streams to a device in the test's process, where the test can see its motor.
fn bridge(address: &str) {
    let socket = TcpStream::connect(address).unwrap();
    socket.set_nodelay(true).unwrap();
    let upstream = socket.try_clone().unwrap();
    std::thread::spawn(move || {
        relay(io::stdin(), &upstream);
        upstream.shutdown(Shutdown::Write)
    });
    relay(socket, io::stdout());
}
