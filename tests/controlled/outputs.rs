//! Waveforms and screenshots, as artifacts.

use base64::prelude::{BASE64_STANDARD, Engine};
use mhp::client::ArtifactLimits;
use mhp::controlled::Lane;
use mhp::{ArtifactRef, ImageRef, Outcome};
use mhp_fixtures::rigol::waveform::Waveform;
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario, Step};
use png::{BitDepth, ColorType};
use serde_json::{Value, from_value, json};

use crate::rig::{Rig, assert_refused, once, set, set_in_text};
use crate::support::{assert_says, done, ends_as};

fn waveform(rig: &Rig, params: Value) -> Value {
    let stored: ArtifactRef<Value> = from_value(done(&rig.scope, "get_waveform", params)).unwrap();
    rig.scope.fetch(&stored).unwrap()
}

/// A PNG of one pixel.
fn pixel(colour: ColorType, depth: BitDepth, has_text: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(vec![0; 3]);
    }
    if has_text {
        encoder
            .add_text_chunk("Source".into(), "test".into())
            .unwrap();
    }
    let samples = vec![0; (colour.samples() * depth as usize).div_ceil(8)];
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&samples)
        .unwrap();
    bytes
}

fn showing(png: &[u8]) -> Step {
    set("/result/content/0/data", BASE64_STANDARD.encode(png))
}

#[test]
fn floor_decimation_returns_more_than_max_points_and_all_are_kept() {
    let rig = Rig::healthy();
    for (params, points) in [
        (json!({}), 1031),
        (json!({"mode": "memory", "max_points": 10_000}), 10_001),
    ] {
        let waveform: Waveform = from_value(waveform(&rig, params)).unwrap();
        let lengths = [waveform.time_s, waveform.voltage_v].map(|it| it.unwrap().len());
        assert_eq!(
            (waveform.points_returned, lengths),
            (Some(points), [points; 2])
        );
    }
}

#[test]
fn numbers_are_stored_as_they_came() {
    let odd = [
        set_in_text("/voltage_V/0", -0.0),
        set_in_text("/time_s/1", 0.1 + 0.2),
    ];
    let stored = waveform(&Rig::new(once("get_waveform", odd)), json!({}));
    assert_eq!(stored["voltage_V"][0].to_string(), "-0.0");
    assert_eq!(stored["time_s"][1], 0.1 + 0.2);
}

#[test]
fn the_statistics_only_variant_is_complete_without_arrays() {
    let stored = waveform(&Rig::healthy(), json!({"include_data": false}));
    assert_eq!(
        (stored.get("time_s"), &stored["stats"]["vpp_V"]),
        (None, &json!(0.8))
    );
}

#[test]
fn malformed_arrays_or_a_summary_cannot_stand_for_the_waveform() {
    let mut summary = waveform(&Rig::healthy(), json!({"include_data": false}));
    let whole_summary = Step::Text(summary.to_string());
    summary
        .as_object_mut()
        .unwrap()
        .remove("sample_rate_Sa_per_s");
    let cases = [
        (
            true,
            set_in_text("/time_s", json!([0.0])),
            "`time_s` does not have the length",
        ),
        (
            true,
            set_in_text("/points_returned", 1000),
            "does not have the length",
        ),
        (true, set_in_text("/voltage_V/5", "0.1"), "voltage_V[5]"),
        (
            true,
            set_in_text("/voltage_V", ()),
            "`voltage_V` exactly when",
        ),
        (true, whole_summary, "exactly when `include_data`"),
        (
            false,
            set_in_text("/time_s", json!([])),
            "`time_s` exactly when",
        ),
        (
            false,
            Step::Text(summary.to_string()),
            "sample_rate_Sa_per_s",
        ),
    ];
    for (include_data, step, cause) in cases {
        let (rig, params) = (
            Rig::new(once("get_waveform", [step])),
            json!({"include_data": include_data}),
        );
        assert_says(
            ends_as(Outcome::Unknown, &rig.scope, "get_waveform", params),
            cause,
        );
    }
}

#[test]
fn a_descriptor_records_its_tool_request_source_and_coverage() {
    let rig = Rig::healthy();
    for (tool, key) in [
        ("get_cursor_values", "artifact_ref"),
        ("get_screenshot", "image_ref"),
    ] {
        let result = done(&rig.scope, tool, json!({}));
        let expected = json!({
            "tool": tool,
            "request_id": rig.server.requests().pop().unwrap().id,
            "source_sha256": Rigol::declaration().source.sha256,
            "coverage": "complete_returned_result",
        });
        assert_eq!(result[key]["metadata"], expected);
    }
}

#[test]
fn a_store_without_room_is_found_before_any_traffic() {
    let server = FakeServer::default();
    let small = ArtifactLimits {
        total_bytes: 1000,
        ..ArtifactLimits::default()
    };
    let scope = Rigol::over(server.clone())
        .artifacts(small)
        .start()
        .unwrap()
        .untyped();
    for action in ["get_waveform", "get_screenshot", "get_cursor_values"] {
        assert_says(
            ends_as(Outcome::Failed, &scope, action, json!({})),
            "no room",
        );
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_supported_png_is_kept_byte_for_byte() {
    for png in [
        pixel(ColorType::Rgba, BitDepth::Eight, false),
        pixel(ColorType::Grayscale, BitDepth::Sixteen, false),
    ] {
        let rig = Rig::new(once("get_screenshot", [showing(&png)]));
        let image: ImageRef = from_value(done(&rig.scope, "get_screenshot", json!({}))).unwrap();
        assert_eq!(rig.scope.fetch_image(&image).unwrap(), png);
    }
}

#[test]
fn other_encodings_and_broken_images_are_refused() {
    let good = pixel(ColorType::Rgb, BitDepth::Eight, false);
    let changed = |place: usize| {
        let mut png = good.clone();
        png[place] ^= 1;
        showing(&png)
    };
    let cases = [
        (
            set("/result/content/0/mimeType", "image/jpeg"),
            "not an `image/png`",
        ),
        (set("/result/content/0/data", "not base64!"), "not base64"),
        (showing(b"GIF89a"), "not a PNG"),
        (showing(&good[..good.len() - 1]), "cut short"),
        (showing(&[&good[..], b"x"].concat()), "after its end"),
        (changed(44), "does not decode"),
        (changed(28), "interlacing"),
        (
            showing(&pixel(ColorType::Indexed, BitDepth::Eight, false)),
            "supported kind",
        ),
        (
            showing(&pixel(ColorType::Rgb, BitDepth::Sixteen, false)),
            "supported kind",
        ),
        (
            showing(&pixel(ColorType::Rgb, BitDepth::Eight, true)),
            "supported kind",
        ),
    ];
    for (step, cause) in cases {
        assert_refused("get_screenshot", step, cause);
    }
}

#[test]
fn a_status_may_have_fewer_channels() {
    let rig = Rig::new(Scenario {
        two_channels: true,
        ..Scenario::default()
    });
    let status = done(&rig.scope, "get_status", json!({}));
    assert_eq!(status["channels"].as_object().unwrap().len(), 2);
    assert_eq!(rig.tools(Lane::Ordinary), ["get_status"]);
}

#[test]
fn stored_json_that_fills_its_bound_is_kept_byte_for_byte() {
    let text = r#"{"note": "µµµµµµµµ", "mode": "OFF"}"#;
    let scenario = once("get_cursor_values", [Step::Text(text.into())]);
    let rig = Rig::with(scenario, |it| {
        let tool = it
            .tools
            .iter_mut()
            .find(|it| it.name == "get_cursor_values");
        tool.unwrap().max_bytes = text.len();
    });
    let stored = done(&rig.scope, "get_cursor_values", json!({}));
    let path = json!({"path": stored["artifact_ref"]["uri"]});
    assert_eq!(
        rig.scope.query("resources/read", path).unwrap()["text"],
        text
    );
}
