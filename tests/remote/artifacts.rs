//! Artifacts whose replies are larger than any request may be.

use mhp::client::{ArtifactLimits, Untyped};
use mhp::link::NoLink;
use mhp::record::Artifact;
use mhp::{Action, ArtifactRef, Control, Device, Fault, ImageRef, Job, Remote, Schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::served::{Over, PATIENCE};

trials! {
    ; each:
    json_that_doubles_when_escaped_arrives_whole,
    an_image_that_grows_as_base64_arrives_whole,
}

/// Under the 4 MiB of a request until it is encoded.
const BYTES: usize = 7 << 19;

#[derive(Schema, Serialize, Deserialize)]
struct Quotes(#[schema(max_len = 4_000_000)] String);

#[derive(Device, Default)]
#[device(class = "recorder")]
struct Recorder {
    #[action(run = Self::quote)]
    quote: Action<(), ArtifactRef<Quotes>>,
    #[action(run = Self::photograph)]
    photograph: Action<(), ImageRef>,
}

impl Recorder {
    fn quote(&self, _: Control<NoLink>, job: &Job) -> Result<ArtifactRef<Quotes>, Fault> {
        job.room_for_json(4 << 20)?
            .publish(&Quotes("\"".repeat(BYTES / 2)))
    }

    fn photograph(&self, _: Control<NoLink>, job: &Job) -> Result<ImageRef, Fault> {
        job.room_for_png(4 << 20, BYTES as u64)?
            .publish(uncompressed_image())
    }
}

fn uncompressed_image() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2048, BYTES as u32 / 2048);
    encoder.set_compression(png::Compression::NoCompression);
    let pixels = vec![7; BYTES];
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&pixels)
        .unwrap();
    bytes
}

fn fetch(over: Over, action: &str, key: &str) -> Vec<u8> {
    let limits = ArtifactLimits {
        each_bytes: 4 << 20,
        ..ArtifactLimits::default()
    };
    let builder = Device::builder(Recorder::default()).simulated();
    let local = builder.artifacts(limits).start().unwrap();
    let (target, _server) = over.serve(&local);
    let remote = Device::<Untyped>::connect(Remote::new(target).timeout(PATIENCE)).unwrap();
    let request = remote.control().unwrap().invoke_named(action, json!({}));
    let artifact = Artifact::deserialize(&request.run().unwrap().1[key]).unwrap();
    assert!(artifact.size_bytes > BYTES);
    assert!(local.fetch_bytes(&artifact).is_err());
    remote.fetch_bytes(&artifact).unwrap()
}

fn json_that_doubles_when_escaped_arrives_whole(over: Over) {
    let expected = format!("\"{}\"", "\\\"".repeat(BYTES / 2));
    assert!(fetch(over, "quote", "artifact_ref") == expected.as_bytes());
}

fn an_image_that_grows_as_base64_arrives_whole(over: Over) {
    assert!(fetch(over, "photograph", "image_ref") == uncompressed_image());
}
