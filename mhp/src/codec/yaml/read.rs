//! Reads one bounded document, in the spellings of YAML 1.1 and 1.2 alike.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::{Data, Node};

const MAX_DEPTH: usize = 64;
const MAX_MEMBERS: usize = 4096;
/// What a document may hold once its aliases are expanded.
const MAX_NODES: usize = 200_000;
const MAX_TEXT_BYTES: usize = 4 << 20;
/// The scanner's time grows with the square of open brackets, so they are counted first.
/// This is far above `MAX_DEPTH` because brackets in prose count too.
const MAX_OPEN_BRACKETS: usize = 1000;

const FLATTEN: &str = "make the file smaller and flatter";

/// Something wrong with the text of a document.
#[derive(Debug)]
pub(crate) struct Flaw {
    /// Its byte offset.
    pub at: usize,
    pub cause: String,
    pub fix: &'static str,
}

/// The document, unless it could not be read to its end, and every flaw in it.
pub(crate) fn read(text: &str) -> (Option<Node>, Vec<Flaw>) {
    let mut reading = Reading {
        text,
        at: 0,
        depth: 0,
        nodes: 0,
        text_bytes: 0,
        flaws: Vec::new(),
        past_limit: false,
    };
    if let Some(at) = too_many_open_brackets(text) {
        reading.flaw(at, too_deep(), FLATTEN);
        return (None, reading.flaws);
    }
    match reading.deserialize(serde_yaml::Deserializer::from_str(text)) {
        Ok(root) => (Some(root), reading.flaws),
        Err(error) => {
            if error.to_string().starts_with("repetition limit") {
                // The parser's own bound on aliases can come before ours.
                reading.flaw(reading.at, too_large(), FLATTEN);
            } else if !reading.past_limit {
                reading.syntax_error(&error);
            }
            (None, reading.flaws)
        }
    }
}

fn too_deep() -> String {
    format!("values nest more than {MAX_DEPTH} deep")
}

fn too_large() -> String {
    format!(
        "with its aliases expanded the file is too large: the limits are {MAX_NODES} values, \
         {} MiB of text and 100 expansions for each value written",
        MAX_TEXT_BYTES >> 20
    )
}

fn too_many_open_brackets(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    text.bytes().position(|byte| {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        open > MAX_OPEN_BRACKETS
    })
}

struct Reading<'de> {
    text: &'de str,
    /// The offset of the latest key or word.
    at: usize,
    depth: usize,
    nodes: usize,
    text_bytes: usize,
    flaws: Vec<Flaw>,
    past_limit: bool,
}

impl<'de> Reading<'de> {
    fn flaw(&mut self, at: usize, cause: String, fix: &'static str) {
        if self.flaws.len() < MAX_MEMBERS {
            self.flaws.push(Flaw { at, cause, fix });
        }
    }

    fn syntax_error(&mut self, error: &serde_yaml::Error) {
        let at = error.location().map_or(self.at, |place| place.index());
        let before = &self.text[..self.text.floor_char_boundary(at)];
        let line = &self.text[before.rfind('\n').map_or(0, |end| end + 1)..];
        let fix = if line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces, not tabs"
        } else if error.to_string().starts_with("control characters") {
            "remove the invisible character"
        } else if line.starts_with("```") {
            "remove the Markdown fence"
        } else {
            "quote the value if it is prose that holds `: `, `#` or a bracket; \
             otherwise check the indentation and brackets"
        };
        self.flaw(at, format!("this is not valid YAML: {error}"), fix);
    }

    fn refuse<T, E: de::Error>(&mut self, cause: String) -> Result<T, E> {
        self.past_limit = true;
        self.flaw(self.at, cause, FLATTEN);
        Err(E::custom("past a limit"))
    }

    fn spend<E: de::Error>(&mut self, text_bytes: usize) -> Result<(), E> {
        self.nodes += 1;
        self.text_bytes += text_bytes;
        if self.nodes > MAX_NODES || self.text_bytes > MAX_TEXT_BYTES {
            return self.refuse(too_large());
        }
        Ok(())
    }

    fn check_room<E: de::Error>(&mut self, members: usize) -> Result<(), E> {
        if self.depth > MAX_DEPTH {
            self.refuse(too_deep())
        } else if members > MAX_MEMBERS {
            self.refuse(format!("a list or map has more than {MAX_MEMBERS} members"))
        } else {
            Ok(())
        }
    }

    fn node<E: de::Error>(&mut self, data: Data) -> Result<Node, E> {
        self.spend(0)?;
        Ok(Node::new(self.at, data))
    }

    /// Where `slice` lies in the text. The parser lends every one-line scalar without escapes.
    fn offset(&self, slice: &'de str) -> Option<usize> {
        self.text
            .as_bytes()
            .element_offset(slice.as_bytes().first()?)
    }

    /// What follows the colon of the key that ends at `end`, if it has a colon.
    fn after_colon(&self, end: usize) -> Option<&'de str> {
        let rest = self
            .text
            .get(end..)?
            .trim_start_matches(['"', '\'', ' ', '\t']);
        rest.strip_prefix(':').map(str::trim_start)
    }

    fn read_value<A: MapAccess<'de>>(&mut self, map: &mut A, key: &Key) -> Result<Node, A::Error> {
        let at = self.at;
        let mut node = map.next_value_seed(&mut *self)?;
        node.at = at;
        match (&node.data, key.end.and_then(|end| self.after_colon(end))) {
            (Data::Null, None) => node.data = Data::Cut,
            (Data::Number(_) | Data::Bool(_), Some(rest)) if node.spelling.is_none() => {
                // Anchors, aliases, tags and comments start with other characters.
                let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
                let word = &rest[..end.unwrap_or(rest.len())];
                node.spelling = (!word.is_empty()).then(|| word.into());
            }
            _ => {}
        }
        Ok(node)
    }

    fn insert(&mut self, entries: &mut Vec<(String, Node)>, key: String, node: Node) {
        let cut = matches!(node.data, Data::Cut);
        if cut
            && key.starts_with(|c: char| c.is_ascii_digit())
            && self.text[..node.at].ends_with(',')
            && let Some((name, before)) = entries.last()
            && let Data::Number(number) = &before.data
        {
            let cause = format!("the comma in `{name}: {number},{key}` cuts the number in two");
            self.flaw(
                before.at,
                cause,
                "write a decimal point, and no thousands separator",
            );
            return;
        }
        match entries.iter_mut().find(|(name, _)| *name == key) {
            None => entries.push((key, node)),
            Some(_) if cut => {}
            Some((_, earlier)) if matches!(earlier.data, Data::Cut) => *earlier = node,
            Some(_) => self.flaw(
                node.at,
                format!("the key `{key}` is given twice (duplicate key)"),
                "keep one of the two",
            ),
        }
    }

    /// Applies a `<<` key. A map's own keys win, then the earliest merged.
    fn merge(&mut self, entries: &mut Vec<(String, Node)>, merged: Node) {
        match merged.data {
            Data::List(maps) => maps.into_iter().for_each(|map| self.merge(entries, map)),
            Data::Map(more) => {
                for (key, node) in more {
                    if entries.len() <= MAX_MEMBERS && entries.iter().all(|(name, _)| *name != key)
                    {
                        entries.push((key, node));
                    }
                }
            }
            _ => self.flaw(
                merged.at,
                "`<<` merges only maps".to_owned(),
                "give it an alias of a map, as in `<<: *defaults`",
            ),
        }
    }
}

/// The value of an unquoted word that only YAML 1.1 types, or that has unusual letter case.
fn older_spelling(word: &str) -> Option<Data> {
    let is_any = |words: [&str; 3]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_any(["true", "yes", "on"]) {
        return Some(Data::Bool(true));
    }
    if is_any(["false", "no", "off"]) {
        return Some(Data::Bool(false));
    }
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let digits = word.replace('_', "");
    match digits.parse::<i64>() {
        // `010` is 8 in one version and 10 in the other, so it stays text.
        Ok(whole) if unsigned.starts_with('0') && whole.unsigned_abs() > 9 => None,
        Ok(whole) => Some(Data::Number(whole.into())),
        Err(_) if word.contains('.') => Number::from_f64(digits.parse().ok()?).map(Data::Number),
        Err(_) => None,
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reading<'de> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.depth += 1;
        self.check_room(0)?;
        let node = deserializer.deserialize_any(&mut *self)?;
        self.depth -= 1;
        Ok(node)
    }
}

impl<'de> Visitor<'de> for &mut Reading<'de> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value without a `!tag`")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.node(Data::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.node(Data::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Node, E> {
        self.node(Data::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Node, E> {
        self.node(Data::Number(number.into()))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Node, E> {
        self.node(Data::Number(number.into()))
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<Node, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Node, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Node, E> {
        let finite = Number::from_f64(number);
        if finite.is_none() {
            let cause = format!("{number} is not a finite number");
            self.flaw(
                self.at,
                cause,
                "write a finite number, or leave the key out",
            );
        }
        self.node(finite.map_or(Data::Null, Data::Number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.spend(text.len())?;
        Ok(Node::new(self.at, Data::Text(text.to_owned())))
    }

    fn visit_borrowed_str<E: de::Error>(self, word: &'de str) -> Result<Node, E> {
        let Some(at) = self.offset(word) else {
            return self.visit_str(word);
        };
        self.at = at;
        match older_spelling(word) {
            Some(data) if !self.text[..at].ends_with(['"', '\'']) => Ok(Node {
                spelling: Some(word.into()),
                ..self.node(data)?
            }),
            _ => self.visit_str(word),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node, A::Error> {
        let at = self.at;
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(&mut *self)? {
            items.push(item);
            self.check_room(items.len())?;
        }
        self.spend(0)?;
        Ok(Node::new(at, Data::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        let mut merges = Vec::new();
        while let Some(key) = map.next_key_seed(KeyReading(&mut *self))? {
            let node = self.read_value(&mut map, &key)?;
            if key.name == "<<" {
                merges.push(node);
            } else {
                self.insert(&mut entries, key.name, node);
            }
            self.check_room(entries.len())?;
        }
        let at = entries.first().map_or(self.at, |(_, node)| node.at);
        for merged in merges {
            self.merge(&mut entries, merged);
        }
        self.check_room(entries.len())?;
        self.spend(0)?;
        Ok(Node::new(at, Data::Map(entries)))
    }
}

/// A key is always text, as it was written: `on`, `1` and `y` are names.
struct Key {
    name: String,
    end: Option<usize>,
}

struct KeyReading<'a, 'de>(&'a mut Reading<'de>);

impl<'de> DeserializeSeed<'de> for KeyReading<'_, 'de> {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for KeyReading<'_, 'de> {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Key, E> {
        self.0.spend(name.len())?;
        Ok(Key {
            name: name.to_owned(),
            end: None,
        })
    }

    fn visit_borrowed_str<E: de::Error>(self, name: &'de str) -> Result<Key, E> {
        let at = self.0.offset(name);
        self.0.at = at.unwrap_or(self.0.at);
        Ok(Key {
            end: at.map(|at| at + name.len()),
            ..self.visit_str(name)?
        })
    }
}
