use std::time::Duration;

use mhp::client::ArtifactLimits;
use mhp::{ArtifactRef, DeviceState, ErrorKind};

use crate::camera::{Camera, Trace, spectrometer, trace};

fn limits(change: impl FnOnce(&mut ArtifactLimits)) -> ArtifactLimits {
    let mut limits = ArtifactLimits::default();
    change(&mut limits);
    limits
}

#[test]
fn a_full_store_refuses_before_the_effect_and_evicts_nothing() {
    // Each trace is 18 bytes, and asks for 100.
    for full in [
        limits(|it| it.grants = 2),
        limits(|it| it.total_bytes = 118),
    ] {
        let (device, sensor) = spectrometer(100, 3, full);
        let kept = [(); 2].map(|()| Camera::take(&device).unwrap());
        let error = Camera::take(&device).unwrap_err();
        assert_eq!(error.data()["reason"], "store_full");
        assert_eq!(sensor.exposures(), 2);
        assert_eq!(device.status().unwrap().state, DeviceState::Idle);
        assert_eq!(
            kept.map(|it| device.fetch(&it).unwrap()),
            [trace(3), trace(3)]
        );
    }
}

#[test]
fn one_artifact_holds_two_mebibytes_by_default() {
    let (device, sensor) = spectrometer((2 << 20) + 1, 3, ArtifactLimits::default());
    let error = Camera::take(&device).unwrap_err();
    assert!(error.to_string().contains("raise `each_bytes`"), "{error}");
    assert_eq!(sensor.exposures(), 0);
    Camera::take(&spectrometer(2 << 20, 3, ArtifactLimits::default()).0).unwrap();
}

#[test]
fn an_expired_artifact_looks_unknown_and_frees_its_room() {
    let brief = limits(|it| (it.ttl, it.grants) = (Duration::from_millis(1), 1));
    let (device, _) = spectrometer(100, 3, brief);
    let stored = Camera::take(&device).unwrap();
    let expired = std::iter::repeat_with(|| device.fetch(&stored)).take(1_000_000);
    let error = expired.filter_map(Result::err).next().unwrap();
    assert_eq!(error.kind(), ErrorKind::UnknownName);
    Camera::take(&device).unwrap();
}

#[test]
fn an_artifact_does_not_outlive_its_device() {
    let start = || spectrometer(100, 3, ArtifactLimits::default()).0;
    let (stored, restarted) = (Camera::take(&start()).unwrap(), start());
    Camera::take(&restarted).unwrap();
    let error = restarted.fetch(&stored).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownName);
}

#[test]
fn limits_can_be_raised_to_their_maxima_and_no_further() {
    let start = |limits| Camera::builder(|_, _| Ok(())).0.artifacts(limits).start();
    let most = ArtifactLimits {
        ttl: Duration::from_secs(86_400),
        each_bytes: 16 << 20,
        total_bytes: 256 << 20,
        grants: 4096,
    };
    start(most).unwrap();
    let cases = [
        ("ttl", limits(|it| it.ttl = Duration::from_secs(86_401))),
        (
            "each_bytes",
            limits(|it| it.each_bytes = most.each_bytes + 1),
        ),
        (
            "total_bytes",
            limits(|it| it.total_bytes = most.total_bytes + 1),
        ),
        ("grants", limits(|it| it.grants = 4097)),
        ("grants", limits(|it| it.grants = 0)),
    ];
    for (name, limits) in cases {
        assert!(start(limits).unwrap_err().to_string().contains(name));
    }
}

#[test]
fn one_job_can_fill_the_largest_store() {
    let (builder, _) = Camera::<Vec<ArtifactRef<Trace>>>::builder(|_, job| {
        let publish = |index: u32| job.room_for_json(100)?.publish(&trace(index % 9));
        (0..4096).map(publish).collect()
    });
    let largest = limits(|it| it.grants = 4096);
    let device = builder.artifacts(largest).start().unwrap();
    let stored = Camera::take(&device).unwrap();
    let finished = device.jobs().unwrap()[0].finished.unwrap();
    for (stored, index) in stored.iter().zip(0..) {
        assert_eq!(device.fetch(stored).unwrap(), trace(index % 9));
        assert_eq!(stored.artifact().expires_at, finished + 300.0);
    }
    let full = Camera::take(&device).unwrap_err();
    assert!(full.to_string().contains("4096 of 4096"), "{full}");
}
