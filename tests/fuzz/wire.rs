//! Frames and artifact URIs.

use std::io::{self, Cursor, read_to_string};
use std::time::Duration;

use mhp::client::ArtifactLimits;
use mhp::link::NoLink;
use mhp::{Action, ArtifactRef, Control, Device, Fault, Job};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::Pump;
use serde_json::{Value, json};

use crate::mutate::{fuzz, fuzz_text};

const FRAMES: [&str; 10] = [
    r#"{"jsonrpc":"2.0","id":1,"method":"settings/write","params":{"name":"rate","value":2.5}}"#,
    r#"{"id":"a","method":"actions/invoke","params":{"name":"dispense","params":{"volume":1},"dryRun":true}}"#,
    r#"{"id":2,"method":"actions/invoke","params":{"name":"purge","propose":true,"project":"p"}}"#,
    r#"{"id":3,"method":"signals/read","params":{"names":["clamped","doses"]}}"#,
    r#"{"id":4,"method":"device/describe","params":{"detail":"full"}}"#,
    r#"{"id":5,"method":"session/acquire","params":{"ttl":30}}"#,
    r#"{"id":6,"method":"commands/reconcile","params":{"commandId":"cmd_1f_2"}}"#,
    r#"{"id":7,"method":"methods/list","params":{"compound":"dye","retired":false}}"#,
    r#"{"id":8,"method":"resources/read","params":{"path":"DEVICE.md"}}"#,
    r#"{"id":9,"method":"safety/estop","params":{"reason":"\u00e9"}}"#,
];

#[test]
fn frames() {
    fuzz(10, &FRAMES, |frame| {
        let (builder, syringe) = Pump::simulated(Speed::default());
        let input = [frame, b"\n{\"id\":\"last\",\"method\":\"ping\"}\n"].concat();
        let (output, sink) = io::pipe().unwrap();
        let output = std::thread::spawn(|| read_to_string(output).unwrap());
        (builder.start().unwrap().serve(Cursor::new(input), sink)).unwrap();
        let replies: Vec<Value> = (output.join().unwrap().lines())
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        assert!(replies.iter().any(|it| it["id"] == "last"), "{replies:?}");
        assert!(replies.iter().all(|it| it["error"]["code"] != -32603));
        let syringe = syringe.look();
        assert!((0.01..=20.0).contains(&syringe.rate) && syringe.purges == 0);
        replies.iter().all(|reply| reply.get("error").is_none())
    });
}

#[derive(Device, Default)]
#[device(class = "counter")]
struct Counter {
    #[action(run = Self::count)]
    count: Action<(), ArtifactRef<u32>>,
}

impl Counter {
    fn count(&self, _: Control<NoLink>, job: &Job) -> Result<ArtifactRef<u32>, Fault> {
        job.room_for_json(64)?.publish(&7)
    }
}

#[test]
fn artifact_uris() {
    let limits = ArtifactLimits {
        ttl: Duration::from_secs(86_400),
        ..Default::default()
    };
    let builder = Device::builder(Counter::default()).artifacts(limits);
    let device = builder.simulated().start().unwrap();
    let count = device.control().unwrap().invoke(Counter::COUNT, ());
    let uri = count.run().unwrap().1.artifact().uri.clone();
    fuzz_text(&[&uri], |path| {
        let read = device.query("resources/read", json!({"path": path}));
        assert_eq!(read.is_ok(), path == uri);
        read.is_ok()
    });
}
