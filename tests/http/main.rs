//! The HTTP server, over loopback sockets.

mod access;
mod bounds;
mod caller;
mod events;
mod python;
mod requests;
#[path = "../wire/stirrer.rs"]
mod rig;
mod stopping;

use mhp::Device;
use mhp::http::{Http, Server};
use rig::{Motor, Stirrer};

fn serve_with(http: Http) -> (Server, Device<Stirrer>, Motor) {
    let (device, motor) = rig::start();
    let server = device.serve_http(http.bind().unwrap()).unwrap();
    (server, device, motor)
}

fn serve() -> (Server, Device<Stirrer>, Motor) {
    serve_with(Http::at(0))
}
