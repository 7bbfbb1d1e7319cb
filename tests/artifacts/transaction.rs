use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use mhp::client::ArtifactLimits;
use mhp::record::Artifact;
use mhp::{ArtifactRef, Device, DeviceState, ErrorKind, Fault, ImageRef, Outcome, Schema};
use serde_json::json;

use crate::camera::{Camera, Spectrometer, Trace, expose, spectrometer, trace};

/// What a handler tells the test: `None` before it publishes, then what came of that.
type Report = Option<Result<Artifact, String>>;

/// A device with room for one artifact, whose handler waits for the test before and after staging.
struct Stepped {
    device: Device<Spectrometer>,
    reports: Receiver<Report>,
    go_on: Sender<bool>,
}

impl Stepped {
    fn new() -> Self {
        let ((report, reports), (go_on, told)) = (channel(), channel());
        let told = Mutex::new(told);
        let (builder, _) = Camera::builder(move |link, job| {
            let wait = |news: Report| {
                report.send(news)?;
                let goes_on: bool = told.lock().unwrap().recv()?;
                goes_on.then_some(()).ok_or(Fault::new("the lamp failed"))
            };
            let room = job.room_for_json(100)?;
            expose(link)?;
            wait(None)?;
            let stored = room.publish(&trace(3));
            let news = stored.as_ref().map(|it| it.artifact().clone());
            wait(Some(news.map_err(Fault::to_string)))?;
            stored
        });
        let limits = ArtifactLimits {
            grants: 1,
            ..ArtifactLimits::default()
        };
        let device = builder.artifacts(limits).start().unwrap();
        Self {
            device,
            reports,
            go_on,
        }
    }

    fn publish(&self) -> Result<Artifact, String> {
        self.go_on.send(true).unwrap();
        self.reports.iter().flatten().next().unwrap()
    }

    fn is_unknown(&self, artifact: &Artifact) -> bool {
        let read = self.device.fetch_bytes(artifact);
        read.is_err_and(|error| error.kind() == ErrorKind::UnknownName)
    }
}

#[test]
fn a_result_refers_to_its_whole_content_and_the_receipt_lists_it() {
    let (device, _) = spectrometer(1 << 20, 90_000, ArtifactLimits::default());
    let job = device.control().unwrap().invoke(Spectrometer::TAKE, ());
    let retired = job.issue().unwrap().settle().unwrap();
    let receipt = retired.receipt().unwrap().clone();
    let (_, stored) = retired.finish().unwrap();
    let artifact = stored.artifact();
    assert_eq!(receipt.artifacts, std::slice::from_ref(artifact));
    assert_eq!(artifact.expires_at, receipt.finished + 300.0);
    assert_eq!(artifact.metadata["lamp"], "deuterium");
    assert_eq!(device.fetch(&stored).unwrap(), trace(90_000));

    let reply = device.query("resources/read", json!({"path": artifact.uri}));
    let text = json!(trace(90_000)).to_string();
    assert_eq!(artifact.size_bytes, text.len());
    assert_eq!(reply.unwrap()["text"], text);
}

#[test]
fn references_show_in_the_schema_under_their_wire_names() {
    let required = |schema: serde_json::Value| schema["required"].clone();
    let stored = ArtifactRef::<Trace>::shape().json_schema();
    assert_eq!(required(stored), json!(["artifact_ref"]));
    let image = ["image_ref", "width", "height", "media_type"];
    assert_eq!(required(ImageRef::shape().json_schema()), json!(image));
}

#[test]
fn a_staged_artifact_is_unreadable_until_its_job_is_done() {
    let rig = Stepped::new();
    let job = rig.device.control().unwrap().invoke(Spectrometer::TAKE, ());
    let job = job.issue().unwrap();
    let staged = rig.publish().unwrap();
    assert!(rig.is_unknown(&staged));
    rig.go_on.send(true).unwrap();
    let (_, stored) = job.wait().unwrap();
    assert_eq!(rig.device.fetch(&stored).unwrap(), trace(3));
    assert!(stored.artifact().expires_at > staged.expires_at);
}

#[test]
fn a_stop_or_a_cancel_before_staging_refuses_the_publication() {
    for (is_stop, cause) in [(true, "a stop overtook"), (false, "cancelled")] {
        let rig = Stepped::new();
        let job = rig.device.control().unwrap().invoke(Spectrometer::TAKE, ());
        let job = job.issue().unwrap();
        rig.reports.recv().unwrap();
        match is_stop {
            true => drop(rig.device.estop("test").unwrap()),
            false => drop(job.cancel().unwrap()),
        }
        assert!(rig.publish().unwrap_err().contains(cause));
        rig.go_on.send(true).unwrap();
        assert_eq!(job.settle().unwrap().outcome(), Outcome::Cancelled);
    }
}

#[test]
fn a_stop_after_staging_discards_the_artifact_and_frees_its_room() {
    let rig = Stepped::new();
    let job = rig.device.control().unwrap().invoke(Spectrometer::TAKE, ());
    let job = job.issue().unwrap();
    let staged = rig.publish().unwrap();
    rig.device.estop("test").unwrap();
    rig.go_on.send(true).unwrap();
    let retired = job.settle().unwrap();
    assert_eq!(retired.receipt().unwrap().artifacts, []);
    drop(retired);
    assert!(rig.is_unknown(&staged));

    let control = rig.device.control().unwrap().reset().run().unwrap();
    (0..2).for_each(|_| rig.go_on.send(true).unwrap());
    control.invoke(Spectrometer::TAKE, ()).run().unwrap();
}

#[test]
fn a_failure_after_staging_discards_the_artifact() {
    let rig = Stepped::new();
    let job = rig.device.control().unwrap().invoke(Spectrometer::TAKE, ());
    let job = job.issue().unwrap();
    let staged = rig.publish().unwrap();
    rig.go_on.send(false).unwrap();
    assert_eq!(job.settle().unwrap_err().receipt().unwrap().artifacts, []);
    assert!(rig.is_unknown(&staged));
}

#[test]
fn room_must_be_asked_for_before_the_first_effect() {
    let (builder, _) = Camera::builder(|link, job| {
        expose(link)?;
        job.room_for_json(100)?.publish(&trace(1))
    });
    let error = Camera::take(&builder.start().unwrap()).unwrap_err();
    assert!(error.to_string().contains("it must ask first"), "{error}");
}

#[test]
fn content_that_outgrows_its_room_or_shape_is_never_truncated() {
    for (room, len, cause) in [(19, 4, "is 20 bytes"), (1 << 20, 100_001, "its own shape")] {
        let (device, _) = spectrometer(room, len, ArtifactLimits::default());
        let error = Camera::take(&device).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(device.status().unwrap().state, DeviceState::Fault);
    }
    Camera::take(&spectrometer(20, 4, ArtifactLimits::default()).0).unwrap();
}

#[test]
fn fetching_checks_the_digest() {
    let (device, _) = spectrometer(100, 3, ArtifactLimits::default());
    let mut artifact = Camera::take(&device).unwrap().artifact().clone();
    artifact.digest.pop();
    let error = device.fetch_bytes(&artifact).unwrap_err();
    assert!(error.to_string().contains("digest"), "{error}");
}
