//! Python literals as JSON.

use std::str::Chars;

use serde_json::{Number, Value};
use tree_sitter::Node;

use super::children;

const MOST_DEPTH: usize = 16;

/// The value of an expression, if it is a literal that JSON can hold.
pub(super) fn value(node: Node, source: &str) -> Option<Value> {
    nested(node, source, MOST_DEPTH)
}

fn nested(node: Node, source: &str, depth: usize) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    let inner = |child| nested(child, source, depth);
    let text = |node: Node| source.get(node.byte_range());
    match node.kind() {
        "none" => Some(Value::Null),
        "true" => Some(true.into()),
        "false" => Some(false.into()),
        "integer" | "float" => number(node.kind(), "+", text(node)?),
        "unary_operator" => {
            let digits = node.child_by_field_name("argument")?;
            let sign = text(node.child_by_field_name("operator")?)?;
            number(digits.kind(), sign, text(digits)?)
        }
        "string" => string(text(node)?).map(Value::from),
        "concatenated_string" => {
            let parts = children(node).map(|part| string(text(part)?));
            parts.collect::<Option<String>>().map(Value::from)
        }
        "parenthesized_expression" => inner(children(node).next()?),
        "list" | "tuple" => children(node).map(inner).collect(),
        "dictionary" => children(node)
            .map(|pair| {
                let [key, value] = ["key", "value"].map(|it| inner(pair.child_by_field_name(it)?));
                Some((key?.as_str()?.to_owned(), value?))
            })
            .collect(),
        _ => None,
    }
}

fn number(kind: &str, sign: &str, text: &str) -> Option<Value> {
    let text = text.replace('_', "").to_lowercase();
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &*text),
    };
    let signed = format!("{sign}{digits}");
    match kind {
        "integer" => i64::from_str_radix(&signed, radix).ok().map(Value::from),
        "float" => Number::from_f64(signed.parse().ok()?).map(Value::from),
        _ => None,
    }
}

/// Bytes and formatted strings are not literals of text.
fn string(token: &str) -> Option<String> {
    let (prefix, quoted) = token.split_at(token.find(['"', '\''])?);
    let is_triple = quoted.starts_with("\"\"\"") || quoted.starts_with("'''");
    let quotes = if is_triple { 3 } else { 1 };
    let body = quoted.get(quotes..quoted.len().checked_sub(quotes)?)?;
    let body = body.replace("\r\n", "\n");
    match prefix {
        "r" | "R" => Some(body),
        "" | "u" | "U" => unescape(&body),
        _ => None,
    }
}

fn unescape(body: &str) -> Option<String> {
    let (mut text, mut rest) = (String::new(), body.chars());
    while let Some(next) = rest.next() {
        if next != '\\' {
            text.push(next);
            continue;
        }
        let ahead = rest.as_str().bytes().take(3);
        let octal = ahead.take_while(|it| (b'0'..=b'7').contains(it)).count();
        if octal > 0 {
            text.push(code_point(&mut rest, octal, 8)?);
            continue;
        }
        match rest.next()? {
            '\n' => {}
            'a' => text.push('\x07'),
            'b' => text.push('\x08'),
            'f' => text.push('\x0c'),
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            'v' => text.push('\x0b'),
            'x' => text.push(code_point(&mut rest, 2, 16)?),
            'u' => text.push(code_point(&mut rest, 4, 16)?),
            'U' => text.push(code_point(&mut rest, 8, 16)?),
            // A character by name would take the Unicode database.
            'N' => return None,
            same @ ('\\' | '\'' | '"') => text.push(same),
            other => text.extend(['\\', other]),
        }
    }
    Some(text)
}

fn code_point(rest: &mut Chars, digits: usize, radix: u32) -> Option<char> {
    let add = |code: u32, _| Some(code * radix + rest.next()?.to_digit(radix)?);
    char::from_u32((0..digits).try_fold(0, add)?)
}
