//! Builds a JSON value from the parser's events.

use std::collections::HashMap;

use libyaml_safer::{EventData, Parser, ScalarStyle};
use serde_json::{Map, Value};

use super::scalar;
use crate::codec::canonical;
use crate::codec::libyaml::{
    QUOTE_INDICATOR, space_after_tags, starts_with_indicator, tag_directive,
};

const DEEPEST: usize = 64;
/// How many bytes anchors and aliases may copy in one document.
const MOST_COPIED: usize = 16 << 20;
/// As many as one frame of the wire can hold. Empty ones cost nothing, and are not counted.
const MOST_MAPPINGS: usize = 125_000;
/// What a mapping takes for its first member.
const MAPPING_BYTES: usize = 640;
/// The parser panics on a block scalar or an escape that runs into the end of the input, so a last
/// line is lent a break. This one is never folded, and so can be taken back.
const LENT_BREAK: char = '\u{2028}';
const CORE_TAGS: &str = "tag:yaml.org,2002:";

/// Why a text could not be read.
#[derive(Debug)]
pub(crate) struct Unreadable {
    pub(crate) message: String,
    /// Counted from 1.
    pub(crate) line: Option<usize>,
}

/// Reads one document. Of two equal keys the later wins, and `<<` merges.
pub(crate) fn read(bytes: &[u8]) -> Result<Value, Unreadable> {
    let text = str::from_utf8(bytes).map_err(|error| Unreadable {
        message: "not UTF-8; save the file as UTF-8".into(),
        line: Some(bytes[..error.valid_up_to()].split(|b| *b == b'\n').count()),
    })?;
    let text = text.trim_start_matches('\u{feff}');
    if let Some(at) = tag_directive(text) {
        return Err(Unreadable {
            message: "`%TAG` is not supported; remove this line".into(),
            line: Some(text[..at].split('\n').count()),
        });
    }
    // The parser panics on a tag that touches a comma. With a space between, it is refused instead.
    if text
        .split([' ', '\n'])
        .any(|word| word.contains('!') && word.contains(','))
    {
        read_text(space_after_tags(text), false)?;
    }
    read_text(text.to_owned(), true)
}

fn read_text(mut text: String, takes_bare_tags: bool) -> Result<Value, Unreadable> {
    let lent = !text.ends_with('\n');
    text.extend(lent.then_some(LENT_BREAK));
    let mut reader = Reader {
        text: &text,
        parser: Parser::new(),
        lent_break: lent.then_some(text.len() as u64),
        line: 0,
        anchors: HashMap::new(),
        copied: 0,
        mappings: 0,
        takes_bare_tags,
    };
    reader.parser.set_input(text.as_bytes());
    reader.document().map_err(|message| Unreadable {
        message,
        line: Some(reader.line).filter(|line| *line > 0),
    })
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<&'a [u8]>,
    /// Where the input ends, if it ends in [`LENT_BREAK`].
    lent_break: Option<u64>,
    /// The line of the latest event; 0 if unknown.
    line: usize,
    anchors: HashMap<String, Value>,
    copied: usize,
    mappings: usize,
    /// A tag may have no value.
    takes_bare_tags: bool,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<EventData, String> {
        match self.parser.parse() {
            Ok(mut event) => {
                if let EventData::Scalar { value, style, .. } = &mut event.data
                    && matches!(style, ScalarStyle::Literal | ScalarStyle::Folded)
                    && self.lent_break == Some(event.end_mark.index)
                    && value.ends_with(LENT_BREAK)
                {
                    value.pop();
                }
                self.line = event.start_mark.line as usize + 1;
                if let EventData::Scalar {
                    tag: Some(_),
                    value,
                    style: ScalarStyle::Plain,
                    ..
                } = &event.data
                    && value.is_empty()
                    && !self.takes_bare_tags
                {
                    return Err("a tag has no value; quote text that starts with `!`".into());
                }
                Ok(event.data)
            }
            Err(error) => match error.problem_mark() {
                Some(mark) => {
                    self.line = mark.line as usize + 1;
                    let cause = likely_cause(self.text, mark.index as usize);
                    Err(format!("not YAML: {}", cause.unwrap_or(error.problem())))
                }
                None => {
                    self.line = 0;
                    Err("not YAML: it holds a control character; remove or escape it".into())
                }
            },
        }
    }

    fn document(&mut self) -> Result<Value, String> {
        let mut document = None;
        loop {
            match self.next()? {
                EventData::StreamEnd => return Ok(document.unwrap_or_default()),
                EventData::DocumentStart { .. } if document.is_some() => {
                    return Err("a second YAML document starts here; keep only one".into());
                }
                EventData::DocumentStart { .. } => {
                    let first = self.next()?;
                    document = Some(self.node(first, 0)?);
                }
                _ => {}
            }
        }
    }

    fn node(&mut self, event: EventData, depth: usize) -> Result<Value, String> {
        check_depth(depth)?;
        let (anchor, value) = match event {
            EventData::Alias { anchor } => {
                let value = self.anchors.get(&anchor).ok_or_else(|| {
                    format!(
                        "`*{anchor}` names no complete anchor above it; define `&{anchor}` first, \
                         or quote the text"
                    )
                })?;
                return copy(value, depth, &mut self.copied);
            }
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => {
                let value = match tag.as_deref() {
                    None if style != ScalarStyle::Plain => value.into(),
                    None | Some("!") => scalar::resolve(value)?,
                    Some(tag) => scalar::tagged(tag.trim_start_matches(CORE_TAGS), value)?,
                };
                (anchor, value)
            }
            EventData::SequenceStart { anchor, tag, .. } => {
                check_tag(tag, "seq")?;
                (anchor, self.sequence(depth + 1)?)
            }
            EventData::MappingStart { anchor, tag, .. } => {
                check_tag(tag, "map")?;
                (anchor, self.mapping(depth + 1)?)
            }
            _ => return Err("not YAML: a value is missing".into()),
        };
        if let Some(anchor) = anchor {
            if self.anchors.contains_key(&anchor) {
                return Err(format!("`&{anchor}` is defined twice; rename one"));
            }
            let kept = copy(&value, depth, &mut self.copied)?;
            self.anchors.insert(anchor, kept);
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, String> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                EventData::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, String> {
        let mut members = Map::new();
        let mut merges = Vec::new();
        loop {
            let key = match self.next()? {
                EventData::MappingEnd => break,
                event if is_merge_key(&event) => None,
                event => Some(key_text(self.node(event, depth)?)?),
            };
            let event = self.next()?;
            match (key, self.node(event, depth)?) {
                (Some(key), value) => _ = members.insert(key, value),
                (None, Value::Array(sources)) => merges.push(sources),
                (None, source) => merges.push(vec![source]),
            }
        }
        // The later of two `<<` wins, and within one the earlier source.
        for source in merges.into_iter().rev().flatten() {
            let Value::Object(source) = source else {
                return Err("`<<` takes a mapping or a list of mappings".into());
            };
            for (key, value) in source {
                members.entry(key).or_insert(value);
            }
        }
        self.mappings += usize::from(!members.is_empty());
        if self.mappings > MOST_MAPPINGS {
            return Err(format!(
                "there are more than {MOST_MAPPINGS} mappings; use fewer"
            ));
        }
        Ok(members.into())
    }
}

/// Names the slips that are hard to see, for a parser that stopped at byte `stop`.
fn likely_cause(text: &str, stop: usize) -> Option<&'static str> {
    match text.split_at_checked(stop)? {
        (_, rest) if rest.starts_with('\t') => Some("a tab; use spaces"),
        (_, rest) if rest.starts_with("```") => Some("a Markdown fence; remove it"),
        (read, _) if read.contains(":\u{a0}") => {
            Some("a no-break space follows a colon, here or above; use an ordinary space")
        }
        _ => starts_with_indicator(text, stop).then_some(QUOTE_INDICATOR),
    }
}

fn is_merge_key(event: &EventData) -> bool {
    matches!(event, EventData::Scalar { value, tag: None, style: ScalarStyle::Plain, .. } if value == "<<")
}

/// A key as Python's JSON encoder spells it.
fn key_text(key: Value) -> Result<String, String> {
    match key {
        Value::String(text) => Ok(text),
        Value::Array(_) | Value::Object(_) => Err("a key must be text, not a collection".into()),
        scalar => Ok(canonical::text(&scalar)),
    }
}

fn check_tag(tag: Option<String>, own: &str) -> Result<(), String> {
    match tag.as_deref().map(|tag| tag.trim_start_matches(CORE_TAGS)) {
        Some(tag) if tag != own && tag != "!" => Err(scalar::unsupported(tag)),
        _ => Ok(()),
    }
}

fn check_depth(depth: usize) -> Result<(), String> {
    if depth > DEEPEST {
        return Err(format!(
            "values nest more than {DEEPEST} deep; flatten them"
        ));
    }
    Ok(())
}

/// Clones `value` to a place at `depth`, if the bounds allow.
fn copy(value: &Value, depth: usize, copied: &mut usize) -> Result<Value, String> {
    *copied += weigh(value, depth)?;
    if *copied > MOST_COPIED {
        return Err(format!(
            "aliases expand to more than {} MiB; use fewer",
            MOST_COPIED >> 20
        ));
    }
    Ok(value.clone())
}

fn weigh(value: &Value, depth: usize) -> Result<usize, String> {
    check_depth(depth)?;
    let inside: Result<usize, String> = match value {
        Value::String(text) => Ok(text.len()),
        Value::Array(items) => items.iter().map(|item| weigh(item, depth + 1)).sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| Ok(key.len() + weigh(member, depth + 1)?))
            .chain([Ok(MAPPING_BYTES)])
            .sum(),
        _ => Ok(0),
    };
    Ok(size_of::<Value>() + inside?)
}
