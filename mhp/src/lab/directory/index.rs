//! An inverted index, scored by BM25.

use foldhash::HashMap;

use super::Entry;

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// Knows each entry by its slot.
#[derive(Default)]
pub(super) struct Index {
    postings: HashMap<Word, Vec<Posting>>,
    /// How many words each slot has.
    lengths: Vec<u32>,
    entries: usize,
    words: u64,
}

struct Posting {
    slot: u32,
    count: u32,
}

/// A run of ASCII letters and digits, in lower case. Nearly all fit in two registers.
#[derive(PartialEq, Eq, Hash)]
enum Word {
    Short(u128),
    Long(Box<str>),
}

impl Index {
    pub(super) fn insert(&mut self, slot: u32, entry: &Entry) {
        let mut length = 0;
        entry.each_text(|text| {
            each_word(text, |word| {
                length += 1;
                let postings = self.postings.entry(word).or_default();
                match postings.last_mut() {
                    Some(last) if last.slot == slot => last.count += 1,
                    _ => postings.push(Posting { slot, count: 1 }),
                }
            });
        });
        let slots = self.lengths.len().max(slot as usize + 1);
        self.lengths.resize(slots, 0);
        self.lengths[slot as usize] = length;
        self.entries += 1;
        self.words += u64::from(length);
    }

    pub(super) fn remove(&mut self, slot: u32, entry: &Entry) {
        entry.each_text(|text| {
            each_word(text, |word| {
                let Some(postings) = self.postings.get_mut(&word) else {
                    return;
                };
                postings.retain(|posting| posting.slot != slot);
                if postings.is_empty() {
                    self.postings.remove(&word);
                }
            });
        });
        self.entries -= 1;
        self.words -= u64::from(self.lengths[slot as usize]);
    }

    /// The score of every slot, or none if the query has no words.
    ///
    /// The arithmetic keeps the order of `openmhp`'s, so that the same cards tie in both.
    pub(super) fn scores(&self, query: &str) -> Option<Vec<f64>> {
        let entries = self.entries as f64;
        let mean_length = self.words as f64 / entries;
        let mut scores = None;
        each_word(query, |word| {
            let scores = scores.get_or_insert_with(|| vec![0.0; self.lengths.len()]);
            let postings = self.postings.get(&word).map_or(&[][..], Vec::as_slice);
            let holders = postings.len() as f64;
            let rarity = (1.0 + (entries - holders + 0.5) / (holders + 0.5)).ln();
            for posting in postings {
                let slot = posting.slot as usize;
                let (count, length) = (f64::from(posting.count), f64::from(self.lengths[slot]));
                let damping = K1 * (1.0 - B + B * length / mean_length);
                scores[slot] += rarity * count * (K1 + 1.0) / (count + damping);
            }
        });
        scores
    }
}

fn each_word(text: &str, mut visit: impl FnMut(Word)) {
    /// Each letter or digit in lower case, and zero for every other byte.
    const FOLDED: [u8; 256] = {
        let (mut table, mut byte) = ([0; 256], 0_u8);
        while byte < 128 {
            if byte.is_ascii_alphanumeric() {
                table[byte as usize] = byte.to_ascii_lowercase();
            }
            byte += 1;
        }
        table
    };
    let (bytes, mut start) = (text.as_bytes(), 0);
    while start < bytes.len() {
        let (mut end, mut packed) = (start, 0_u128);
        while let Some(byte @ 1..) = bytes.get(end).map(|byte| FOLDED[usize::from(*byte)]) {
            packed = packed << 8 | u128::from(byte);
            end += 1;
        }
        match end - start {
            0 => {}
            1..=16 => visit(Word::Short(packed)),
            _ => visit(Word::Long(text[start..end].to_ascii_lowercase().into())),
        }
        start = end + 1;
    }
}
