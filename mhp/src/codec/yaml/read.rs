//! Reads one bounded document, in the spellings of YAML 1.1 and 1.2 alike.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::flaw::{Flaw, MAX_DEPTH, MAX_MEMBERS, MAX_NODES, MAX_TEXT_BYTES};
use super::survey::survey;
use super::{Data, Node};

/// The document, unless it could not be read to its end, and every flaw in it.
pub(crate) fn read(text: &str) -> (Option<Node>, Vec<Flaw>) {
    if let Err(flaw) = survey(text) {
        return (None, vec![flaw]);
    }
    let mut reading = Reading {
        text,
        at: 0,
        depth: 0,
        nodes: 0,
        text_bytes: 0,
        flaws: Vec::new(),
        past_limit: false,
    };
    let root = reading.deserialize(serde_yaml::Deserializer::from_str(text));
    if let (Err(error), false) = (&root, reading.past_limit) {
        let at = error.location().map_or(reading.at, |place| place.index());
        (reading.flaws).push(Flaw::syntax(text, at, &error.to_string()));
    }
    (root.ok(), reading.flaws)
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

    fn refuse<T, E: de::Error>(&mut self, flaw: fn(usize) -> Flaw) -> Result<T, E> {
        self.past_limit = true;
        self.flaws.push(flaw(self.at));
        Err(E::custom("past a limit"))
    }

    fn spend<E: de::Error>(&mut self, text_bytes: usize) -> Result<(), E> {
        self.nodes += 1;
        self.text_bytes += text_bytes;
        if self.nodes > MAX_NODES || self.text_bytes > MAX_TEXT_BYTES {
            return self.refuse(Flaw::too_large);
        }
        Ok(())
    }

    fn check_room<E: de::Error>(&mut self, members: usize) -> Result<(), E> {
        if self.depth > MAX_DEPTH {
            self.refuse(Flaw::too_deep)
        } else if members > MAX_MEMBERS {
            self.refuse(Flaw::too_wide)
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

/// Whether the word after `before` is in quotes or tagged as text, which the parser does not say.
fn is_marked_as_text(before: &str) -> bool {
    // A tag and an anchor may come in either order.
    let mut words = before
        .trim_end_matches(' ')
        .rsplit([' ', '\n', '[', '{', ','])
        .take(2);
    let tag = words.find(|word| !word.starts_with('&'));
    before.ends_with(['"', '\'']) || tag == Some("!!str")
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
            Some(data) if !is_marked_as_text(&self.text[..at]) => Ok(Node {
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
        let mut merged = None;
        while let Some(key) = map.next_key_seed(KeyReading(&mut *self))? {
            let node = self.read_value(&mut map, &key)?;
            if key.name != "<<" {
                self.insert(&mut entries, key.name, node);
            } else if let Some(first) = merged.replace(node) {
                let cause = "the key `<<` is given twice (duplicate key)".to_owned();
                self.flaw(first.at, cause, "merge a list, as in `<<: [*a, *b]`");
            }
            self.check_room(entries.len())?;
        }
        let at = entries.first().map_or(self.at, |(_, node)| node.at);
        if let Some(merged) = merged {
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
