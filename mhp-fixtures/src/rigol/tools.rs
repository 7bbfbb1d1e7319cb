//! The arguments of the thirteen tools. The fake advertises their shapes and holds calls to them.

#![allow(missing_docs, reason = "a doc comment would become part of discovery")]

use mhp::Schema;
use mhp::shape::Shape;
use serde::{Deserialize, Serialize};

use super::waveform::Mode;

/// Every tool's name and the shape of its arguments.
pub fn all() -> [(&'static str, Shape); 13] {
    [
        ("identify", NoArguments::shape()),
        ("get_status", NoArguments::shape()),
        ("run_control", RunControl::shape()),
        ("configure_channel", ConfigureChannel::shape()),
        ("configure_timebase", ConfigureTimebase::shape()),
        ("configure_trigger_edge", ConfigureTriggerEdge::shape()),
        ("configure_acquisition", ConfigureAcquisition::shape()),
        ("configure_cursors", ConfigureCursors::shape()),
        ("get_cursor_values", NoArguments::shape()),
        ("get_measurement", GetMeasurement::shape()),
        ("measure_between", MeasureBetween::shape()),
        ("get_waveform", GetWaveform::shape()),
        ("get_screenshot", NoArguments::shape()),
    ]
}

/// Declares a string type that takes only the given SCPI words.
macro_rules! words {
    ($($name:ident: $($word:literal)+;)+) => {$(
        #[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq, Eq)]
        #[schema(one_of($($word),+))]
        pub struct $name(pub String);
    )+};
}

words! {
    Coupling: "AC" "DC" "GND";
    BandwidthLimit: "OFF" "20M";
    TriggerSource: "CHAN1" "CHAN2" "CHAN3" "CHAN4" "EXT" "ACL" "D0" "D1" "D2" "D3" "D4" "D5" "D6"
        "D7" "D8" "D9" "D10" "D11" "D12" "D13" "D14" "D15";
    Slope: "POSitive" "NEGative" "RFALl";
    Sweep: "AUTO" "NORMal" "SINGle";
    MemoryDepth: "AUTO" "1k" "10k" "100k" "1M" "5M" "10M" "25M" "50M";
    AcquisitionType: "NORMal" "AVERages" "PEAK" "ULTRa";
    CursorSource: "CHAN1" "CHAN2" "CHAN3" "CHAN4" "MATH1" "MATH2" "MATH3" "MATH4";
    Measurement: "VMAX" "VMIN" "VPP" "VTOP" "VBASe" "VAMP" "VAVG" "VRMS" "OVERshoot" "PREShoot"
        "MARea" "MPARea" "PERiod" "FREQuency" "RTIMe" "FTIMe" "PWIDth" "NWIDth" "PDUTy" "NDUTy"
        "TVMAX" "TVMIN" "PSLewrate" "NSLewrate" "VUPPer" "VMID" "VLOWer" "VARiance" "PVRMS"
        "PPULses" "NPULses" "PEDGes" "NEDGes";
    Comparison: "RRDelay" "RFDelay" "FRDelay" "FFDelay" "RRPHase" "RFPHase" "FRPHase" "FFPHase";
}

#[derive(Schema, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum RunAction {
    Run,
    Stop,
    Single,
    Autoset,
    Clear,
    ForceTrigger,
}

#[derive(Schema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CursorMode {
    #[serde(rename = "OFF")]
    Off,
    #[default]
    #[serde(rename = "MANual")]
    Manual,
    #[serde(rename = "TRACk")]
    Track,
}

#[derive(Schema, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CursorType {
    #[default]
    #[serde(rename = "TIME")]
    Time,
    #[serde(rename = "AMPLitude")]
    Amplitude,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct NoArguments {}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct RunControl {
    pub action: RunAction,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct ConfigureChannel {
    #[schema(min = 1, max = 4, source = "rigol_dho_mcp/server.py:229")]
    pub channel: u8,
    pub enabled: Option<bool>,
    #[schema(unit = "V", operator_required)]
    pub scale: Option<f64>,
    #[schema(unit = "V", operator_required)]
    pub offset: Option<f64>,
    pub coupling: Option<Coupling>,
    #[schema(operator_required)]
    pub probe_ratio: Option<f64>,
    pub bandwidth_limit: Option<BandwidthLimit>,
    pub invert: Option<bool>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct ConfigureTimebase {
    #[schema(unit = "s", operator_required)]
    pub scale: Option<f64>,
    #[schema(unit = "s", operator_required)]
    pub offset: Option<f64>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct ConfigureTriggerEdge {
    pub source: Option<TriggerSource>,
    pub slope: Option<Slope>,
    #[schema(unit = "V", operator_required)]
    pub level: Option<f64>,
    pub sweep: Option<Sweep>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct ConfigureAcquisition {
    pub memory_depth: Option<MemoryDepth>,
    pub acq_type: Option<AcquisitionType>,
    #[schema(operator_required)]
    pub averages: Option<i32>,
}

// The positions have no unit of their own: the cursor type makes them seconds or volts.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, Default)]
pub struct ConfigureCursors {
    #[serde(default)]
    pub mode: CursorMode,
    pub cursor_type: Option<CursorType>,
    pub source: Option<CursorSource>,
    pub position_a: Option<f64>,
    pub position_b: Option<f64>,
    pub track_source_a: Option<CursorSource>,
    pub track_source_b: Option<CursorSource>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct GetMeasurement {
    pub item: Measurement,
    #[serde(default = "channel::<1>")]
    #[schema(min = 1, max = 4, source = "rigol_dho_mcp/server.py:441")]
    pub channel: u8,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
pub struct MeasureBetween {
    pub item: Comparison,
    #[serde(default = "channel::<1>")]
    #[schema(min = 1, max = 4, source = "rigol_dho_mcp/server.py:476")]
    pub source_a: u8,
    #[serde(default = "channel::<2>")]
    #[schema(min = 1, max = 4, source = "rigol_dho_mcp/server.py:476")]
    pub source_b: u8,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug)]
#[serde(default)]
pub struct GetWaveform {
    #[schema(min = 1, max = 4, source = "rigol_dho_mcp/server.py:511")]
    pub channel: u8,
    pub mode: Mode,
    #[schema(min = 10, max = 10000, source = "rigol_dho_mcp/server.py:511")]
    pub max_points: usize,
    pub include_data: bool,
}

impl Default for GetWaveform {
    fn default() -> Self {
        Self {
            channel: 1,
            mode: Mode::Screen,
            max_points: 1000,
            include_data: true,
        }
    }
}

fn channel<const NUMBER: u8>() -> u8 {
    NUMBER
}
