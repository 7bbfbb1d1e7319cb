//! What the gate, the checks and the receipt add to one call over the owned child's pipe.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
use mhp::controlled::{Bridge, Lane, Method, Peer, Request};
use mhp_fixtures::rigol::{self, Rigol};

const ROUNDS: usize = 15;
/// Four times this stays within one owner's 4,096 ids.
const CALLS: u32 = 1000;

fn main() -> anyhow::Result<()> {
    rigol::enter_child();
    let rounds: anyhow::Result<Vec<_>> = (0..ROUNDS).map(|_| round()).collect();
    let mut rounds = rounds?;
    let names = [
        "`identify` on the transport alone",
        "`identify` as an action",
        "a proved stop",
    ];
    for (column, name) in names.into_iter().enumerate() {
        rounds.sort_by_key(|round| round[column]);
        println!("{name:36}{:.1?}", rounds[ROUNDS / 2][column]);
    }
    Ok(())
}

fn round() -> anyhow::Result<[Duration; 3]> {
    let private = std::fs::Permissions::from_mode(0o700);
    let directory = tempfile::Builder::new().permissions(private).tempdir()?;
    let child = Arc::new(OwnedStdioTransport::new(
        &directory,
        StdioBudget::default(),
    )?);
    let device = Rigol::over(Bridge::new(child.clone())).start()?;
    device.read(Rigol::TRIGGER_STATUS)?;
    let calls: [&dyn Fn() -> anyhow::Result<bool>; 3] = [
        &|| {
            let (name, arguments) = ("identify".into(), Default::default());
            let method = Method::CallTool { name, arguments };
            let request = Request::new(method, Lane::Ordinary, Duration::from_secs(1));
            Ok(child.exchange(&request)?["result"].is_object())
        },
        &|| {
            Ok(!device
                .control()?
                .invoke(Rigol::IDENTIFY, ())
                .run()?
                .1
                .is_empty())
        },
        &|| Ok(device.estop("benchmark")?.report().stopped),
    ];
    let mut times = [Duration::ZERO; 3];
    for (time, call) in times.iter_mut().zip(calls) {
        let start = Instant::now();
        for _ in 0..CALLS {
            anyhow::ensure!(call()?, "a call fell short");
        }
        *time = start.elapsed() / CALLS;
    }
    Ok(times)
}
