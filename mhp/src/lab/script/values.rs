//! A script's values: their size, and the way to and from JSON.

use rhai::{Array, Dynamic, ImmutableString, Map};
use serde_json::{Number, Value};

use super::{Cause, Failure};

const MOST_DEPTH: usize = 64;
/// Of a value that leaves the script.
const MOST_BYTES: usize = 16 << 20;
const SLOT_BYTES: usize = size_of::<Dynamic>();
const ENTRY_BYTES: usize = 32;

/// Takes a value's size from `room`. None if it does not fit, or is nested too deeply.
pub(super) fn fit(value: &Dynamic, room: usize) -> Option<usize> {
    fit_nested(value, room, MOST_DEPTH)
}

fn fit_nested(value: &Dynamic, room: usize, depth: usize) -> Option<usize> {
    let (room, depth) = (room.checked_sub(SLOT_BYTES)?, depth.checked_sub(1)?);
    if let Some(items) = value.read_lock::<Array>() {
        (items.iter()).try_fold(room, |room, item| fit_nested(item, room, depth))
    } else if let Some(members) = value.read_lock::<Map>() {
        members.iter().try_fold(room, |room, (key, member)| {
            fit_nested(member, room.checked_sub(ENTRY_BYTES + key.len())?, depth)
        })
    } else if let Some(text) = value.read_lock::<ImmutableString>() {
        room.checked_sub(text.len())
    } else {
        room.checked_sub(value.as_blob_ref().map_or(0, |bytes| bytes.len()))
    }
}

pub(super) fn to_json(value: &Dynamic) -> Result<Value, Failure> {
    let cannot = |why: &str| Failure::new(Cause::Uncaught, format!("{why} cannot leave a script"));
    fit(value, MOST_BYTES).ok_or_else(|| cannot("a value over 16 MiB, or over 64 levels deep,"))?;
    convert(value).map_err(|what| cannot(&what))
}

fn convert(value: &Dynamic) -> Result<Value, String> {
    if let Some(items) = value.read_lock::<Array>() {
        items.iter().map(convert).collect()
    } else if let Some(members) = value.read_lock::<Map>() {
        let members = members.iter();
        (members.map(|(key, member)| Ok((key.as_str(), convert(member)?)))).collect()
    } else if let Ok(number) = value.as_float() {
        let finite = Number::from_f64(number).map(Value::from);
        finite.ok_or_else(|| format!("the number {number}"))
    } else if let Ok(number) = value.as_int() {
        Ok(number.into())
    } else if let Ok(truth) = value.as_bool() {
        Ok(truth.into())
    } else if value.is_string() || value.is_char() {
        Ok(value.to_string().into())
    } else if value.is_unit() {
        Ok(Value::Null)
    } else {
        Err("what is no number, text, boolean, array or map".into())
    }
}

pub(super) fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().map_or(Dynamic::UNIT, Dynamic::from),
        },
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Dynamic::from_array(items.iter().map(from_json).collect()),
        Value::Object(members) => {
            let members = members.iter().map(|(key, it)| (key.into(), from_json(it)));
            Dynamic::from_map(members.collect())
        }
    }
}
