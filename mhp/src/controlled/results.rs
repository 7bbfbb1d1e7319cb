//! Accepts a response only if it is the complete, declared result of its request.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use super::link::Arguments;
use super::paths::value_at;
use super::{Output, RequestId, ToolSpec, envelope};
use crate::codec::json::{self, excerpt};
use crate::codec::png::{self, Png};
use crate::record::Artifact;
use crate::shape::is_among;

/// The most characters of a peer's own error that are repeated.
const EVIDENCE_CHARS: usize = 4096;

/// A tool's accepted result.
pub struct Answer {
    pub(super) request: RequestId,
    pub(super) content: Content,
}

pub(super) enum Content {
    Text(String),
    /// With the text that it was read from.
    Json(Value, String),
    Png(Png),
}

/// The `result` of a response to request `id`.
pub(super) fn open(
    response: Value,
    id: RequestId,
    max_bytes: usize,
) -> Result<Map<String, Value>, String> {
    envelope::check(&response)?;
    check_size("the response", json::size(&response), max_bytes)?;
    let Value::Object(mut response) = response else {
        return Err("it is no JSON object".into());
    };
    if response.remove("jsonrpc").is_none_or(|it| it != "2.0") {
        return Err("it is not JSON-RPC 2.0".into());
    }
    if response
        .remove("id")
        .and_then(|it| RequestId::parse(it.as_str()?))
        != Some(id)
    {
        return Err("it has the wrong id".into());
    }
    match (response.remove("result"), response.remove("error")) {
        (Some(Value::Object(result)), None) if response.is_empty() => Ok(result),
        (None, Some(error)) => Err(format!(
            "it is a protocol error: {}",
            evidence(&error.to_string())
        )),
        _ => Err("it must hold a `result` object or an `error`, and nothing else".into()),
    }
}

pub(super) fn content(
    tool: &ToolSpec,
    arguments: &Arguments,
    mut result: Map<String, Value>,
) -> Result<Content, String> {
    let mut blocks = result.remove("content").unwrap_or_default();
    if result.get("isError").is_some_and(|it| it != false) {
        let said = blocks[0]["text"].as_str().unwrap_or("it does not say why");
        return Err(format!("the tool failed: {}", evidence(said)));
    }
    let Some([block]) = blocks.as_array_mut().map(Vec::as_mut_slice) else {
        return Err("it must hold exactly one block of `content`".into());
    };
    let content = match &tool.output {
        Output::Png { max_pixels } => Content::Png(image(block, tool.max_bytes, *max_pixels)?),
        Output::Text { success_prefixes } => {
            let text = text(tool, block)?;
            if !success_prefixes.is_empty() && !starts_with_any(&text, success_prefixes) {
                return Err(format!(
                    "its text does not report success: {}",
                    evidence(&text)
                ));
            }
            Content::Text(text)
        }
        Output::Json { .. } => {
            let text = text(tool, block)?;
            let value = envelope::parse(text.as_bytes());
            let value = value.map_err(|why| format!("its text is not the declared JSON: {why}"))?;
            check_json(tool, arguments, &value)?;
            Content::Json(value, text)
        }
    };
    match (&content, result.get("structuredContent")) {
        (_, None) => Ok(content),
        (Content::Json(value, _), Some(structured)) if value == structured => Ok(content),
        (Content::Json(..), Some(_)) => Err("its `structuredContent` differs from its text".into()),
        (_, Some(_)) => Err("it has `structuredContent` beside its declared content; \
             two representations are refused, and neither is unwrapped"
            .into()),
    }
}

pub(super) fn check_size(what: &str, size: usize, most: usize) -> Result<(), String> {
    if size > most {
        return Err(format!("{what} is {size} bytes, and {most} are declared"));
    }
    Ok(())
}

fn text(tool: &ToolSpec, block: &mut Value) -> Result<String, String> {
    let text = match block.get_mut("text").map(Value::take) {
        Some(Value::String(text)) if block["type"] == "text" => text,
        _ => return Err("its content is not text".into()),
    };
    check_size("its text", text.len(), tool.max_bytes)?;
    if starts_with_any(text.trim_start(), &tool.error_prefixes) {
        return Err(format!(
            "the tool reported an error as text: {}",
            evidence(&text)
        ));
    }
    match text.trim().is_empty() {
        true => Err("its text is empty".into()),
        false => Ok(text),
    }
}

fn check_json(tool: &ToolSpec, arguments: &Arguments, value: &Value) -> Result<(), String> {
    let Output::Json {
        schema,
        array_counts,
        present_if,
        ..
    } = &tool.output
    else {
        return Ok(());
    };
    schema
        .check("result", value)
        .map_err(|why| why.to_string())?;
    for name in &tool.echoes {
        let asked = tool.argument(arguments, name);
        if !value
            .get(name)
            .is_some_and(|it| is_among(it, std::slice::from_ref(asked)))
        {
            return Err(format!(
                "its `{name}` is not the {asked} that was asked for"
            ));
        }
    }
    for (path, flag) in present_if {
        let is_due = match tool.input.field(flag) {
            Some(_) => *tool.argument(arguments, flag) == true,
            None => value_at(value, flag).is_some_and(|it| it == true),
        };
        if value_at(value, path).is_some_and(|it| !it.is_null()) != is_due {
            return Err(format!(
                "it must have `{path}` exactly when `{flag}` is true"
            ));
        }
    }
    for (array, count) in array_counts {
        let length = value_at(value, array)
            .and_then(Value::as_array)
            .map(|it| it.len() as u64);
        if length != value_at(value, count).and_then(Value::as_u64) {
            return Err(format!(
                "its `{array}` does not have the length that `{count}` gives"
            ));
        }
    }
    Ok(())
}

fn image(block: &Value, max_bytes: usize, max_pixels: u64) -> Result<Png, String> {
    let is_png = block["type"] == "image" && block["mimeType"] == Artifact::PNG;
    let data = block["data"].as_str().filter(|_| is_png);
    let bytes = BASE64_STANDARD.decode(data.ok_or("its content is not an `image/png`")?);
    let bytes = bytes.map_err(|why| format!("its image is not base64: {why}"))?;
    check_size("its image", bytes.len(), max_bytes)?;
    png::check_plain(&bytes)?;
    Png::decode(bytes, max_pixels)
}

fn starts_with_any(text: &str, prefixes: &[String]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}

fn evidence(text: &str) -> String {
    match text.char_indices().nth(EVIDENCE_CHARS) {
        None => text.escape_debug().to_string(),
        Some(_) => excerpt(text),
    }
}
