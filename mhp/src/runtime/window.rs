//! The latest of an endless series, in bounded memory.

use std::collections::VecDeque;

use serde_json::Value;

use crate::codec::json;

/// The most JSON that one window keeps alive.
const MOST_BYTES: usize = 16 << 20;

/// The newest `N` items, or fewer if they are heavy. The very newest always stays.
pub(super) struct Window<T, const N: usize> {
    items: VecDeque<(T, usize)>,
    bytes: usize,
}

impl<T, const N: usize> Default for Window<T, N> {
    fn default() -> Self {
        Self {
            items: VecDeque::new(),
            bytes: 0,
        }
    }
}

impl<T, const N: usize> Window<T, N> {
    pub(super) fn push(&mut self, item: T, bytes: usize) {
        self.bytes += bytes;
        while (self.items.len() >= N || self.bytes > MOST_BYTES)
            && let Some((_, bytes)) = self.items.pop_front()
        {
            self.bytes -= bytes;
        }
        self.items.push_back((item, bytes));
    }

    /// Oldest first.
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.items.iter().map(|(item, _)| item)
    }

    pub(super) fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut T> {
        self.items.iter_mut().map(|(item, _)| item)
    }
}

/// What a value adds to the item that holds it.
pub(super) fn weight(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
        _ => json::size(value),
    }
}
