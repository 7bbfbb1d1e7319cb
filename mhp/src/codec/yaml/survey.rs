//! A first pass, for what `serde_yaml` would misread or spend too much on before we see any value.

use std::collections::HashMap;

use libyaml_safer::{Event, EventData, Parser};

use super::flaw::{Flaw, MAX_DEPTH, MAX_TEXT_BYTES};
use crate::codec::libyaml::{space_after_tags, tag_directive};

/// The scanner's time grows with the brackets that are open. This many cannot make it slow.
const FEW_BRACKETS: usize = 256;

pub(super) fn survey(text: &str) -> Result<(), Flaw> {
    if let Some(at) = tag_directive(text) {
        return Err(Flaw::new(at, "`%TAG` is not supported", "remove this line"));
    }
    let mut brackets = text.bytes().filter(|byte| matches!(byte, b'[' | b'{'));
    if !text.contains('&') && brackets.nth(FEW_BRACKETS).is_none() {
        return Ok(());
    }
    // The parser panics on some last lines that have no break.
    let spaced = space_after_tags(text) + "\n";
    let unspaced = |at: u64| {
        let mut bytes = text.bytes().peekable();
        let before = spaced.bytes().take(at as usize);
        before.filter_map(|byte| bytes.next_if_eq(&byte)).count()
    };
    let (mut parser, mut survey) = (Parser::new(), Survey::default());
    parser.set_input(spaced.as_bytes());
    loop {
        let event = parser.parse().map_err(|error| match error.problem_mark() {
            Some(mark) => Flaw::syntax(text, unspaced(mark.index), error.problem()),
            None => Flaw::control_character(text),
        })?;
        if event.data == EventData::StreamEnd {
            return Ok(());
        }
        let start = event.start_mark.index;
        (survey.take_in(event)).map_err(|flaw| Flaw {
            at: unspaced(start),
            ..flaw
        })?;
    }
}

/// Its offsets are into the text as it would be with each alias written out.
#[derive(Default)]
struct Survey {
    /// The anchor and the start of each value that has not ended.
    open: Vec<(Option<String>, u64)>,
    /// The length of each anchor's value.
    anchors: HashMap<String, u64>,
    /// How many bytes aliases have added.
    copied: u64,
}

impl Survey {
    fn take_in(&mut self, event: Event) -> Result<(), Flaw> {
        let (start, end) = (event.start_mark.index, event.end_mark.index);
        match event.data {
            EventData::Scalar { anchor, .. } => {
                self.begin(anchor, start)?;
                self.end(end);
            }
            EventData::SequenceStart { anchor, .. } | EventData::MappingStart { anchor, .. } => {
                self.begin(anchor, start)?;
            }
            EventData::SequenceEnd | EventData::MappingEnd => self.end(end),
            EventData::Alias { anchor } => {
                // A number is parsed anew for each alias, however long it is.
                self.copied += self.anchors.get(&anchor).unwrap_or(&0);
                if self.copied > MAX_TEXT_BYTES as u64 {
                    return Err(Flaw::too_large(0));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, anchor: Option<String>, start: u64) -> Result<(), Flaw> {
        // After a second definition, serde_yaml gives its aliases the value of the next new anchor.
        if let Some(name) = &anchor
            && self.anchors.insert(name.clone(), 0).is_some()
        {
            let cause = format!("the anchor `&{name:.60}` is defined twice");
            return Err(Flaw::new(0, cause, "rename one of the two"));
        }
        self.open.push((anchor, start + self.copied));
        if self.open.len() > MAX_DEPTH {
            return Err(Flaw::too_deep(0));
        }
        Ok(())
    }

    fn end(&mut self, end: u64) {
        if let Some((Some(name), start)) = self.open.pop() {
            let length = (end + self.copied).saturating_sub(start);
            self.anchors.insert(name, length);
        }
    }
}
