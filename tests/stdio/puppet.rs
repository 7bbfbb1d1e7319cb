//! A child that follows a script, for the faults that lie below whole messages.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SCRIPT: &str = "script.json";
pub const RECEIVED: &str = "received.jsonl";
pub const OK: &str = r#"{"jsonrpc":"2.0","id":$ID,"result":{}}"#;
pub const WELCOME: &str = r#"{"jsonrpc":"2.0","id":$ID,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}"#;
pub const NOTICE: &str = r#"{"jsonrpc":"2.0","method":"notifications/message"}"#;

/// After its last act, the puppet records what it reads until stdin ends.
#[derive(Serialize, Deserialize, Clone)]
pub enum Act {
    /// Reads and records a line. If that is a request, its id is `$ID` from now on.
    Read,
    Write(String),
    /// Writes one byte at a time.
    Drip(String),
    Bytes(Vec<u8>),
    /// Writes a frame of exactly this length, filling in `$PAD`.
    Padded(String, usize),
    Repeat(usize, String),
    Stderr(usize, String),
    /// Waits for a file to exist.
    Await(String),
    Touch(String),
    Sleep(u64),
    /// Replies with what the process was given.
    Surroundings,
    CloseStdin,
    CloseStdout,
    /// Answers `SIGTERM` only by creating the file `term`.
    Resist,
    /// Starts a process that shares the streams and outlives the puppet.
    Grandchild {
        leaves_group: bool,
    },
    Exit,
}

pub fn say(frame: &str) -> Act {
    Act::Write(format!("{frame}\n"))
}

/// Without a script, the child is the fake scope.
pub fn serve() -> io::Result<()> {
    let Ok(script) = fs::read(SCRIPT) else {
        return mhp_fixtures::rigol::serve();
    };
    let mut id = String::new();
    for act in serde_json::from_slice::<Vec<Act>>(&script)? {
        perform(act, &mut id)?;
    }
    while read(&mut id)? {}
    Ok(())
}

fn perform(act: Act, id: &mut String) -> io::Result<()> {
    match act {
        Act::Read => _ = read(id)?,
        Act::Write(text) => write(text.replace("$ID", id).as_bytes())?,
        Act::Drip(text) => {
            for byte in text.replace("$ID", id).bytes() {
                write(&[byte])?;
                thread::sleep(Duration::from_micros(100));
            }
        }
        Act::Bytes(bytes) => write(&bytes)?,
        Act::Padded(text, length) => {
            let text = text.replace("$ID", id);
            let padding = "x".repeat(length + "$PAD".len() - text.len());
            write((text.replace("$PAD", &padding) + "\n").as_bytes())?;
        }
        Act::Repeat(times, text) => write(text.repeat(times).as_bytes())?,
        Act::Stderr(times, text) => io::stderr().write_all(text.repeat(times).as_bytes())?,
        Act::Await(file) => linger(|| Path::new(&file).exists()),
        Act::Touch(file) => _ = File::create(file)?,
        Act::Sleep(ms) => thread::sleep(Duration::from_millis(ms)),
        Act::Surroundings => {
            let result = json!({
                "variables": env::vars_os().count(),
                "image": env::current_exe()?,
                "directory": env::current_dir()?,
                "group": rustix::process::getpgrp().as_raw_pid(),
                // One is the listing's own.
                "descriptors": fs::read_dir("/proc/self/fd")?.count() - 1,
            });
            perform(say(&OK.replace("{}", &result.to_string())), id)?;
        }
        Act::CloseStdin => rustix::stdio::dup2_stdin(File::open("/dev/null")?)?,
        Act::CloseStdout => rustix::stdio::dup2_stdout(File::create("/dev/null")?)?,
        Act::Resist => {
            let mut signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])?;
            thread::spawn(move || signals.forever().for_each(|_| _ = File::create("term")));
        }
        Act::Grandchild { leaves_group } => {
            let mut command = Command::new("/proc/self/exe");
            if leaves_group {
                command.process_group(0);
            }
            fs::write(
                "grandchild",
                command.arg("linger").spawn()?.id().to_string(),
            )?;
        }
        Act::Exit => process::exit(3),
    }
    Ok(())
}

fn read(id: &mut String) -> io::Result<bool> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let mut log = File::options().create(true).append(true).open(RECEIVED)?;
    log.write_all(line.as_bytes())?;
    let message: Value = line.parse().unwrap_or_default();
    if message["method"].is_string() && message["id"].is_string() {
        *id = message["id"].to_string();
    }
    Ok(!line.is_empty())
}

fn write(bytes: &[u8]) -> io::Result<()> {
    io::stdout().write_all(bytes)?;
    io::stdout().flush()
}

/// Also ends with the test's directory, or after a minute, so that no process is left behind.
fn linger(is_over: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_over() && Path::new(SCRIPT).exists() && start.elapsed().as_secs() < 60 {
        thread::sleep(Duration::from_millis(1));
    }
}

/// The other programs that the tests need this one to be.
pub fn enter_helpers() {
    match env::args().nth(1).as_deref() {
        Some("linger") => linger(|| Path::new("leave").exists()),
        Some("without-entry") => {
            let refusal = OwnedStdioTransport::new(".", StdioBudget::default()).unwrap_err();
            print!("{refusal}");
        }
        Some("replace-image") => {
            mhp::controlled::stdio::enter_child(serve);
            let rig = crate::rig::Rig::scope(&Default::default());
            let image = env::current_exe().unwrap();
            fs::remove_file(&image).unwrap();
            fs::copy("/bin/false", image).unwrap();
            print!("{}", rig.ask().unwrap()["result"]["tools"][0]["name"]);
        }
        _ => return,
    }
    process::exit(0);
}
