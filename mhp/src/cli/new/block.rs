//! The command tables of a descriptor's `serial:`, `scpi:` or `tcp:` block.

use crate::codec::yaml::Node;
use crate::link::unescape;

/// Beside the tables, the keys that a line reads.
const KNOWN_KEYS: &str = "read write actions estop booleans parse enq address host port timeout \
    write_timeout pace sync sync_reply ack nak error_query separators eol bare reply_eol reply_length \
    echo prompt max_reply baud bits parity stop_bits flow";

/// Words in the name or the query of a signal that never changes, most telling first.
const IDENTITY_WORDS: [&str; 11] = [
    "idn", "identity", "ident", "id", "model", "name", "version", "ver", "firmware", "serial", "sn",
];

/// The most fields that are skipped to reach a value.
const MOST_FIELDS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub name: &'static str,
    node: Option<&'a Node>,
}

impl<'a> Block<'a> {
    pub fn find(root: &'a Node) -> Self {
        let names = ["serial", "scpi", "tcp"];
        let name = names.into_iter().find(|name| root.get(name).is_some());
        Self {
            name: name.unwrap_or_default(),
            node: name.and_then(|name| root.get(name)),
        }
    }

    pub fn is_scpi(self) -> bool {
        self.name == "scpi"
    }

    pub fn setting(self, key: &str) -> Option<String> {
        self.node?.get(key)?.text()
    }

    pub fn query(self, signal: &str) -> Option<String> {
        self.node?.get("read")?.get(signal)?.text()
    }

    /// The frame that asks for the data, if the instrument only acknowledges a query.
    pub fn enq(self) -> Option<String> {
        let enq = self
            .setting("enq")
            .filter(|enq| !enq.is_empty() && !self.is_scpi());
        enq.map(|enq| unescape(&enq))
    }

    /// The reply to each command that is taken.
    pub fn ack(self) -> Option<String> {
        let declared = self.setting("ack").map(|ack| unescape(&ack));
        declared.or_else(|| self.enq().map(|_| "\x06".into()))
    }

    /// Whether its queries are NAMUR's, such as `IN_PV_1`.
    pub fn is_namur(self) -> bool {
        let reads = self.node.and_then(|block| block.get("read"));
        let mut queries =
            (reads.map(Node::entries).unwrap_or_default().iter()).filter_map(|it| it.1.text());
        queries.any(|query| query.starts_with("IN_PV_") || query.starts_with("IN_SP_"))
    }

    /// The reply pattern for a signal that `parse` says is one of several fields.
    pub fn pattern(self, signal: &str) -> Result<Option<String>, &'static str> {
        let Some(rule) = self.node.and_then(|block| block.get("parse")?.get(signal)) else {
            return Ok(None);
        };
        let number = match rule.entries() {
            [(key, number)] if key == "field" => number.text().and_then(|it| it.parse().ok()),
            _ => None,
        };
        match number {
            Some(number @ 1..=MOST_FIELDS) => Ok(Some("{_},".repeat(number - 1) + "{},{..}")),
            _ => Err("its `parse` rule is not `{field: N}`, which counts from 1"),
        }
    }

    /// What a boolean setting sends for true and for false. A signal's words are only read.
    pub fn switch_words(self, setting: &str) -> Option<[String; 2]> {
        let [yes, no] = self
            .listed_booleans(setting)
            .filter(|_| self.query(setting).is_none())?;
        Some([yes.into_iter().next()?, no.into_iter().next()?])
    }

    fn listed_booleans(self, name: &str) -> Option<[Vec<String>; 2]> {
        let entries = self.node?.get("booleans")?.get(name)?.entries();
        Some(["true", "false"].map(|side| {
            let listed = entries
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(side));
            texts(listed.map(|(_, words)| words))
        }))
    }

    /// From the table `write` or `actions`.
    pub fn commands(self, table: &str, name: &str) -> Vec<String> {
        texts(self.node.and_then(|block| block.get(table)?.get(name)))
    }

    pub fn stop(self) -> Vec<String> {
        texts(self.node.and_then(|block| block.get("estop")))
    }

    /// The replies that mean true, and those that mean false, in lower case. One that is listed as
    /// both means neither.
    pub fn booleans(self, signal: &str) -> Option<[Vec<String>; 2]> {
        let [yes, no] = self.listed_booleans(signal)?.map(|mut replies| {
            replies
                .iter_mut()
                .for_each(|reply| *reply = reply.trim().to_lowercase());
            replies.sort();
            replies.dedup();
            replies
        });
        let only = |these: &[String], others: &[String]| {
            these
                .iter()
                .filter(|reply| !others.contains(reply))
                .cloned()
                .collect()
        };
        Some([only(&yes, &no), only(&no, &yes)])
    }

    /// The query that is likeliest to be answered in one way only, and unlike any other.
    pub fn most_recognisable(self, text_signals: &[&str]) -> Option<String> {
        let queries = (text_signals.iter()).filter_map(|name| Some((name, self.query(name)?)));
        let ranked = queries.filter_map(|(name, query)| {
            let words = super::source::words(&format!("{name} {query}"));
            let rank = IDENTITY_WORDS
                .iter()
                .position(|word| words.iter().any(|it| it == word));
            // The name of the current program, or the id of a sample, changes.
            let is_of_instrument = super::source::words(name).iter().all(|word| {
                IDENTITY_WORDS.contains(&&**word)
                    || ["device", "instrument", "number", "software"].contains(&&**word)
            });
            Some((rank.filter(|rank| is_of_instrument || *rank == 0)?, query))
        });
        let best = ranked.min().map(|(_, query)| query);
        best.or_else(|| self.is_namur().then(|| "IN_NAME".into()))
    }

    /// Whether any of its texts joins several commands with `;`.
    pub fn joins_commands(self) -> bool {
        let tables = ["read", "write", "actions"]
            .into_iter()
            .filter_map(|table| self.node?.get(table));
        let entries = tables
            .flat_map(Node::entries)
            .flat_map(|(_, node)| texts(Some(node)));
        entries.chain(self.stop()).any(|text| text.contains(';'))
    }

    pub fn unknown_keys(self) -> Vec<&'a str> {
        let keys = self.node.map(Node::entries).unwrap_or_default().iter();
        keys.map(|(key, _)| key.as_str())
            .filter(|key| KNOWN_KEYS.split_whitespace().all(|known| known != *key))
            .collect()
    }
}

/// One text, or a list of them.
fn texts(node: Option<&Node>) -> Vec<String> {
    let all = node
        .into_iter()
        .flat_map(|node| std::iter::once(node).chain(node.items()));
    all.filter_map(Node::text).collect()
}
