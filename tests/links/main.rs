//! Links under real drivers, over loopback sockets and pseudo-terminals.

#![cfg(unix)]

mod checksums;
mod dialects;
mod framing;
mod instrument;
mod opening;
mod operator;
mod pump;
mod replies;
mod scpi;
mod stopping;
mod transcripts;
mod vendor;

use std::fmt::{Debug, Display};
use std::ops::Deref;

use mhp::client::Builder;
use mhp::{Device, DeviceState, Driver, Package, RunError};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A device with a folder of its own.
struct Running<D> {
    device: Device<D>,
    _folder: TempDir,
}

impl<D> Deref for Running<D> {
    type Target = Device<D>;

    fn deref(&self) -> &Device<D> {
        &self.device
    }
}

impl<D> Running<D> {
    fn state(&self) -> DeviceState {
        self.status().unwrap().state
    }
}

/// Starts a device whose descriptor has this `serial:` block. Its timeout is one that a busy
/// machine never reaches.
fn try_start<D: Driver>(builder: Builder<D>, mut block: Value) -> Result<Running<D>, String> {
    let folder = TempDir::new().unwrap();
    block
        .as_object_mut()
        .unwrap()
        .entry("timeout")
        .or_insert(30.into());
    let card = "---\nid: bench-01\nclass: bench\ntags: [bench]\ndescription: On the bench.\n---\n";
    std::fs::write(folder.path().join("DEVICE.md"), card).unwrap();
    let descriptor = json!({"serial": block}).to_string();
    std::fs::write(folder.path().join("descriptor.json"), descriptor).unwrap();
    let package = Package::open(folder.path()).unwrap();
    let started = builder
        .package(package)
        .state(folder.path().join("state"))
        .start();
    let device = started.map_err(|findings| findings.to_string())?;
    Ok(Running {
        device,
        _folder: folder,
    })
}

fn start<D: Driver + Default>(address: &str, block: Value) -> Running<D> {
    try_start(Device::builder(D::default()).address(address), block).unwrap()
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T, impl Display>, words: &str) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(
        message.contains(words),
        "{message:?} does not say {words:?}"
    );
}

/// Nothing happened, for a reason with these words in it.
#[track_caller]
fn assert_refused<T: Debug, H, F>(result: Result<T, RunError<H, F>>, words: &str) {
    assert!(
        matches!(result, Err(RunError::Refused { .. })),
        "{result:?}"
    );
    assert_fails(result, words);
}

/// The outcome is unknown, for a reason with these words in it. Gives the holder back.
#[track_caller]
fn assert_unknown<T: Debug, H, D, Y, R>(
    result: Result<T, RunError<H, mhp::client::Issued<D, Y, R>>>,
    words: &str,
) -> H {
    let Err(RunError::Fenced(fenced)) = result else {
        panic!("the outcome is known: {result:?}");
    };
    assert_fails(Err::<(), _>(fenced.cause()), words);
    fenced
        .recover_without_outcome(mhp::PersonsWord::given())
        .unwrap()
}
