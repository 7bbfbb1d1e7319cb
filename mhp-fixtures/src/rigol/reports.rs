//! The complete results of the thirteen tools, and the parameters that no tool has as they are.

#![allow(missing_docs, reason = "each field is named as the server names it")]

use mhp::Schema;
use serde::{Deserialize, Serialize};

use super::tools::{Comparison, CursorMode, CursorSource, CursorType, Measurement};

// A setting as the scope spells it, such as `5.000000E-01`.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
#[schema(max_len = 256)]
pub struct Readback(pub String);

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Status {
    pub trigger_status: Readback,
    #[serde(rename = "sample_rate_Sa_per_s")]
    pub sample_rate: Readback,
    pub memory_depth: Readback,
    pub acquisition_type: Readback,
    pub timebase_scale_s_per_div: Readback,
    pub timebase_offset_s: Readback,
    pub trigger: TriggerStatus,
    pub channels: Channels,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct TriggerStatus {
    pub mode: Readback,
    pub sweep: Readback,
}

/// Only the channels that the scope has.
#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
#[serde(rename_all = "UPPERCASE")]
pub struct Channels {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ch1: Option<ChannelStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ch2: Option<ChannelStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ch3: Option<ChannelStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ch4: Option<ChannelStatus>,
}

/// A channel that is off has only `enabled`.
#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct ChannelStatus {
    pub enabled: bool,
    #[serde(rename = "scale_V_per_div", skip_serializing_if = "Option::is_none")]
    pub scale: Option<Readback>,
    #[serde(rename = "offset_V", skip_serializing_if = "Option::is_none")]
    pub offset: Option<Readback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coupling: Option<Readback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_ratio: Option<Readback>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth_limit: Option<Readback>,
}

/// The server does not read `invert` back.
#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Channel {
    pub channel: u8,
    pub enabled: bool,
    #[serde(rename = "scale_V_per_div")]
    pub scale: Readback,
    #[serde(rename = "offset_V")]
    pub offset: Readback,
    pub coupling: Readback,
    pub probe_ratio: Readback,
    pub bandwidth_limit: Readback,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Timebase {
    pub scale_s_per_div: Readback,
    pub offset_s: Readback,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Trigger {
    pub mode: Readback,
    pub source: Readback,
    pub slope: Readback,
    #[serde(rename = "level_V")]
    pub level: Readback,
    pub sweep: Readback,
    pub status: Readback,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Acquisition {
    pub memory_depth: Readback,
    pub r#type: Readback,
    pub averages: Readback,
    #[serde(rename = "sample_rate_Sa_per_s")]
    pub sample_rate: Readback,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct CursorStatus {
    pub mode: Readback,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
#[serde(tag = "mode")]
pub enum CursorValues {
    #[serde(rename = "OFF")]
    Off { note: Readback },
    #[serde(rename = "MAN")]
    Manual {
        r#type: Readback,
        source: Readback,
        ax: Readback,
        ay: Readback,
        bx: Readback,
        by: Readback,
        delta_x: Readback,
        delta_y: Readback,
        inverse_delta_x: Readback,
    },
    #[serde(rename = "TRAC")]
    Track {
        source_a: Readback,
        source_b: Readback,
        ax: Readback,
        ay: Readback,
        bx: Readback,
        by: Readback,
        delta_x: Readback,
        delta_y: Readback,
        inverse_delta_x: Readback,
    },
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Measured {
    pub item: Measurement,
    pub channel: u8,
    pub value: f64,
    /// The scope could not measure it, so `value` means nothing.
    pub invalid: bool,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct Compared {
    pub item: Comparison,
    pub source_a: u8,
    pub source_b: u8,
    pub value: f64,
    /// The scope could not measure it, so `value` means nothing.
    pub invalid: bool,
}

// The tool's own positions have no unit, so they are withheld here and offered below.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct Cursors {
    #[serde(default)]
    pub mode: CursorMode,
    pub cursor_type: Option<CursorType>,
    pub source: Option<CursorSource>,
    pub track_source_a: Option<CursorSource>,
    pub track_source_b: Option<CursorSource>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct TimeCursors {
    pub source: Option<CursorSource>,
    #[schema(unit = "s", operator_required)]
    pub position_a: Option<f64>,
    #[schema(unit = "s", operator_required)]
    pub position_b: Option<f64>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct AmplitudeCursors {
    pub source: Option<CursorSource>,
    #[schema(unit = "V", operator_required)]
    pub position_a: Option<f64>,
    #[schema(unit = "V", operator_required)]
    pub position_b: Option<f64>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct CurrentCursors {
    pub source: Option<CursorSource>,
    #[schema(unit = "s", operator_required)]
    pub time_position_a: Option<f64>,
    #[schema(unit = "s", operator_required)]
    pub time_position_b: Option<f64>,
    #[schema(unit = "V", operator_required)]
    pub voltage_position_a: Option<f64>,
    #[schema(unit = "V", operator_required)]
    pub voltage_position_b: Option<f64>,
}
