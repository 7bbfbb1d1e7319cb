//! Spoils samples, and says which spoilt one a check failed on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use crate::dice::{Dice, search};

/// The cases for each parser, unless `MHP_SEARCH` says.
const QUICK_SEARCH: u64 = 2000;

/// What means something to one of the parsers, or lies at the edge of a type.
const WORDS: &str = "{ } [ ] {} [] {{ }} \" ' \\ : , ; # ? & = / .. % | > - . _ * ! ~ --- <<: &a *a \
    !!binary !!str !!float |+9 >- {_} {..} {:.20} {value} null true yes NaN inf .inf .nan -0 0 -1 \
    1e308 1e999 1e-320 9.9e37 0x7f 0o7 1:30 4294967296 9223372036854775807 -9223372036854775808 \
    18446744073709551615 340282366920938463463374607431768211456 2026-09-12 \\ud800 \\u0000 \
    \\U0011ffff \\x é € İ 𝄞 \u{feff} \u{200b} \0 #0 #9 #10";
const BREAKS: [&str; 9] = [
    " ", "\t", "\n", "\r", "\r\n", ": ", "\n  - ", "\u{85}", "\u{2028}",
];

/// Gives `check` each sample as it is, and then spoilt. It says whether the input was accepted.
///
/// A check that waits for threads, sockets or the disk has a `cost`, which divides its cases.
pub fn fuzz(cost: u64, samples: &[impl AsRef<[u8]>], mut check: impl FnMut(&[u8]) -> bool) {
    let samples: Vec<_> = samples.iter().map(AsRef::as_ref).collect();
    let mut check = |input: &[u8]| {
        catch_unwind(AssertUnwindSafe(|| check(input)))
            .unwrap_or_else(|_| panic!("it failed on b\"{}\"", input.escape_ascii()))
    };
    for sample in &samples {
        assert!(check(sample), "refused: {}", sample.escape_ascii());
    }
    let words: Vec<_> = WORDS.split(' ').chain(BREAKS).collect();
    let (mut dice, cases, start) = (Dice::new(0), search(QUICK_SEARCH) / cost, Instant::now());
    let mut accepted = 0;
    for _ in 0..cases {
        let mut input = dice.pick(&samples).to_vec();
        for _ in 0..*dice.pick(&[1, 1, 1, 2, 2, 4]) {
            spoil(&mut input, &samples, &words, &mut dice);
        }
        accepted += u64::from(check(&input));
    }
    let parser = std::thread::current();
    let parser = parser.name().unwrap_or_default();
    println!(
        "{parser}: {accepted} of {cases} accepted, in {:.0?}",
        start.elapsed()
    );
    assert!(0 < accepted && accepted < cases, "only one path was tried");
}

/// The same for a parser that takes text.
pub fn fuzz_text(samples: &[&str], mut check: impl FnMut(&str) -> bool) {
    fuzz(1, samples, |input| check(&String::from_utf8_lossy(input)));
}

fn spoil(input: &mut Vec<u8>, samples: &[&[u8]], words: &[&str], dice: &mut Dice) {
    let at = dice.below(input.len() + 1);
    let span = at..input.len().min(at + dice.below(12));
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let word = at - input[..at].iter().rev().take_while(is_in_word).count()
        ..at + input[at..].iter().take_while(is_in_word).count();
    let other = *dice.pick(samples);
    let from = dice.below(other.len());
    let (place, new) = match dice.below(10) {
        0 => (at..input.len().min(at + 1), vec![dice.below(256) as u8]),
        1 => (span, Vec::new()),
        2 => (at..input.len(), Vec::new()),
        3 => (at..at, input[span].repeat(*dice.pick(&[1, 2, 70, 300]))),
        4 => (
            span,
            other[from..other.len().min(from + dice.below(60))].to_vec(),
        ),
        5 | 6 => (at..at, dice.pick(words).as_bytes().to_vec()),
        _ => (word, dice.pick(words).as_bytes().to_vec()),
    };
    input.splice(place, new);
}
