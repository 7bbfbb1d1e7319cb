//! The doser's driver, served by a copy of this program that can be killed.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio, exit};
use std::time::Duration;

use mhp::{Action, Control, Device, Fault, Job, Line, Schema};
use serde::{Deserialize, Serialize};

const ROLE: &str = "as-doser";
pub const ARGUMENTS: [&str; 5] = [ROLE, "--package", "package", "--state", "state"];
const CARD: &str = "---\nid: doser-01\nclass: doser\ntags: [soak]\ndescription: It doses.\n---\n";

#[derive(Device, Default)]
#[device(class = "doser", link = Line, sync = "VER?", link_config(ack = "OK", nak = "ERR"))]
#[device(estop = "STP", stopped = (query = "RUN?", reply = "0"))]
pub struct Doser {
    #[action(run = Self::dose, long, cancellable, methods)]
    dose: Action<Dose, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Dose {
    /// No two requests share one.
    pub tag: u64,
    pub looks: u32,
}

impl Doser {
    fn dose(&self, line: Control<Line>, job: &Job, dose: Dose) -> Result<u64, Fault> {
        let Dose { tag, looks } = dose;
        let line = line.command(format_args!("RUN {tag} {looks}")).run()?;
        while line.query("RUN?")? {
            job.sleep(Duration::from_millis(1))?;
        }
        Ok(tag)
    }
}

/// Serves, and never returns, if this process was started for that.
pub fn enter() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|role| role == ROLE) {
        if std::env::args().any(|it| it == "--http") {
            // It must not outlive a test that fails.
            let tether = fs::File::from(io::stdin().as_fd().try_clone_to_owned().unwrap());
            std::thread::spawn(|| {
                _ = io::read_to_string(tether);
                exit(1)
            });
        }
        Device::builder(Doser::default()).main_with(args);
        exit(1);
    }
}

pub fn create_package(folder: &Path) {
    fs::create_dir(folder.join("package")).unwrap();
    fs::write(folder.join("package/DEVICE.md"), CARD).unwrap();
    fs::write(folder.join("package/descriptor.yaml"), "{}").unwrap();
}

/// The doser over HTTP.
pub struct Server {
    pub address: SocketAddr,
    folder: PathBuf,
    link: String,
    pub child: Child,
}

impl Server {
    pub fn start(folder: &Path, link: &str) -> Self {
        create_package(folder);
        // At a loopback address of its own, no other test takes the port between two starts.
        let own = Ipv4Addr::from(0x7f80_0000 | std::process::id());
        let (child, address) = spawn(folder, link, (own, 0).into());
        Self {
            address,
            folder: folder.into(),
            link: link.into(),
            child,
        }
    }

    pub fn kill_and_restart(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "it ended by itself");
        self.kill();
        self.child = spawn(&self.folder, &self.link, self.address).0;
    }

    fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn spawn(folder: &Path, link: &str, address: SocketAddr) -> (Child, SocketAddr) {
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(ARGUMENTS)
        .args(["--link", link, "--http", &address.to_string()])
        .current_dir(folder)
        .env_remove("MHP_TOKEN")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let url = lines.next().expect("the server did not start").unwrap();
    (child, url["http://".len()..].parse().unwrap())
}
