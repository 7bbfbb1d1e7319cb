// The corrected form of each case in ../fail, in the same order.
#![allow(dead_code)]

use mhp::Schema;
use serde::{Deserialize, Serialize};

#[derive(Schema, Serialize, Deserialize)]
struct Low {
    #[schema(min = 1, default = 1)]
    cycles: u8,
}

#[derive(Schema, Serialize, Deserialize)]
struct High {
    #[schema(max = 5_000_000_000, default = 5)]
    count: u64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Unlisted {
    #[schema(one_of("slow", "fast"), default = "slow")]
    speed: String,
}

#[derive(Schema, Serialize, Deserialize)]
enum Mode {
    Idle,
}

#[derive(Schema, Serialize, Deserialize)]
struct Timed {
    hold: f64,
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(transparent)]
struct Initial(String);

#[derive(Schema, Serialize, Deserialize)]
struct Protocol {
    parts: Vec<mhp::Json>,
}

#[derive(Schema, Serialize, Deserialize)]
struct MinOnText {
    #[schema(min = 1, max = 2)]
    labels: Option<Vec<u8>>,
}

#[derive(Schema, Serialize, Deserialize)]
struct ChoicesOnJson {
    #[schema(one_of(1, 2))]
    extra: u8,
}

#[derive(Schema, Serialize, Deserialize)]
struct LengthOnNumber {
    #[schema(max_len = 2)]
    volume: Vec<f64>,
}

#[derive(Schema, Serialize, Deserialize)]
struct LengthOnArray {
    #[schema(max_len = 2)]
    wells: Vec<u8>,
}

#[derive(Schema, Serialize, Deserialize)]
struct BytesOnText {
    #[schema(max_bytes = 2)]
    label: mhp::Json,
}

#[derive(Schema, Serialize, Deserialize)]
struct BareMin {
    #[schema(min = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct QuotedMin {
    #[schema(min = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct UnquotedUnit {
    #[schema(unit = "mL")]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct NegativeLength {
    #[schema(max_len = 1)]
    label: String,
}

#[derive(Schema, Serialize, Deserialize)]
struct EmptyList {
    #[schema(one_of(1))]
    tips: u8,
}

#[derive(Schema, Serialize, Deserialize)]
struct FlagWithValue {
    #[schema(operator_required)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct BareDefault {
    #[schema(default = 5)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Limits {
    #[schema(min = -2.5, max = -1)]
    offset: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Lengths {
    #[schema(min_len = 2, max_len = 9)]
    label: String,
}

#[derive(Schema, Serialize, Deserialize)]
struct OnStruct {
    #[schema(max = 10)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
enum OnVariant {
    Heat(#[schema(max = 105)] f64),
}

#[derive(Schema, Serialize, Deserialize)]
struct Twice {
    #[schema(max = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Fields {
    temp: f64,
    #[serde(rename = "lid")]
    lid_temp: f64,
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Variants {
    Setup,
    SetUp,
}

#[derive(Schema, Serialize, Deserialize)]
struct ZeroStep {
    #[schema(resolution = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct FractionalStep {
    #[schema(resolution = 0.5)]
    cycles: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Aliased {
    #[serde(rename = "vol")]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct WithCode {
    /// Written as serde writes it.
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Converted(u8);

#[derive(Schema, Serialize, Deserialize)]
struct Inner {
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Outer {
    inner: Inner,
}

#[derive(Schema, Serialize, Deserialize)]
struct Omitted {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wells: Vec<u8>,
}

#[derive(Schema, Serialize, Deserialize)]
struct NeverWritten {
    #[serde(skip)]
    note: String,
}

#[derive(Schema, Serialize, Deserialize)]
struct NeverRead {
    #[serde(skip_serializing, skip_deserializing)]
    note: String,
}

#[derive(Schema, Serialize, Deserialize)]
struct TwoNames {
    #[serde(rename = "out")]
    note: String,
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum State {
    Idle,
    Unknown,
}

#[derive(Schema, Serialize, Deserialize)]
struct TaggedStruct {
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(tag = "kind", content = "value")]
enum TaggedNewtype {
    Heat(f64),
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Cased {
    well_volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Target {
    Well { row: u8 },
    Tube { row: u8, depth: u8 },
}

#[derive(Schema, Serialize, Deserialize)]
struct Dose {
    #[schema(max = 10)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Plan {
    doses: Vec<Dose>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Schema, Serialize, Deserialize)]
enum Move {
    To { x: f64, y: f64 },
}

#[derive(Schema, Serialize, Deserialize)]
struct TwoDefaults {
    #[schema(default = 3)]
    cycles: u8,
}

#[derive(Schema, Serialize, Deserialize)]
enum Raw {
    Whole(u32),
    Float(f32),
}

#[derive(Schema, Serialize, Deserialize)]
struct Slip {
    #[schema(min = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Stranger {
    #[schema(unit = "mL")]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct TextChoice {
    #[schema(one_of("a", "2"))]
    mode: String,
}

#[derive(Schema, Serialize, Deserialize)]
struct WholeDefault {
    #[schema(default = 1)]
    cycles: u8,
}

#[derive(Schema, Serialize, Deserialize)]
struct FloatDefault {
    #[schema(default = 1)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct FlagDefault {
    #[schema(default = true)]
    lid: bool,
}

#[derive(Schema, Serialize, Deserialize)]
struct ListDefault {
    #[schema(default = [1])]
    wells: Vec<u8>,
}

macro_rules! assert_sound {
    ($($type:ty)*) => {$(assert_eq!(<$type>::shape().problems(), [""; 0]);)*};
}

fn main() {
    assert_sound! {
        Low High Unlisted Mode Timed Initial Protocol MinOnText ChoicesOnJson LengthOnNumber
        LengthOnArray BytesOnText BareMin QuotedMin UnquotedUnit NegativeLength EmptyList
        FlagWithValue BareDefault Limits Lengths OnStruct OnVariant Twice Fields Variants ZeroStep
        FractionalStep Aliased WithCode Converted Inner Outer Omitted NeverWritten NeverRead
        TwoNames State TaggedStruct TaggedNewtype Cased Target Dose Plan Point Move TwoDefaults Raw
        Slip Stranger TextChoice WholeDefault FloatDefault FlagDefault ListDefault
    }
}
