//! Finds the lines in the child's output, however the pipe splits them.

use std::borrow::Cow;

use super::StdioBudget;
use super::budget::within;

/// A buffer that grew past this is given back once its frame ends.
const KEPT_CAPACITY: usize = 64 << 10;
/// A longer frame is handed on with its buffer, for its reader to reuse.
const LONGEST_LENT: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Frames {
    partial: Vec<u8>,
}

impl Frames {
    /// Takes the next bytes, and hands each complete frame to `accept` without its line end.
    ///
    /// `held` says how many bytes of earlier responses are still retained.
    pub(super) fn push(
        &mut self,
        mut chunk: &[u8],
        budget: &StdioBudget,
        held: impl Fn() -> usize,
        mut accept: impl FnMut(Cow<[u8]>) -> Result<(), String>,
    ) -> Result<(), String> {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            let mut line = &chunk[..end];
            if !self.partial.is_empty() {
                self.keep(line, budget, held())?;
                line = &self.partial;
            }
            let frame = line.strip_suffix(b"\r").unwrap_or(line);
            within!(budget, frame_bytes, frame.len())?;
            // The text and its decoded copy exist together.
            within!(budget, retained_bytes, held() + 2 * frame.len())?;
            if self.partial.len() > LONGEST_LENT {
                self.partial.truncate(frame.len());
                accept(std::mem::take(&mut self.partial).into())?;
            } else {
                accept(frame.into())?;
            }
            self.partial.clear();
            self.partial.shrink_to(KEPT_CAPACITY);
            chunk = &chunk[end + 1..];
        }
        if chunk.is_empty() {
            return Ok(());
        }
        self.keep(chunk, budget, held())
    }

    /// Whether a frame has begun and not ended.
    pub(super) fn is_inside_frame(&self) -> bool {
        !self.partial.is_empty()
    }

    fn keep(&mut self, bytes: &[u8], budget: &StdioBudget, held: usize) -> Result<(), String> {
        let length = self.partial.len() + bytes.len();
        let may_be_ending = bytes.last().or(self.partial.last()) == Some(&b'\r');
        within!(budget, frame_bytes, length - usize::from(may_be_ending))?;
        within!(budget, retained_bytes, held + length)?;
        if length > self.partial.capacity() {
            let capacity = (2 * length).min(budget.frame_bytes + 1);
            self.partial.reserve_exact(capacity - self.partial.len());
        }
        self.partial.extend_from_slice(bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// The frames that were accepted, and whether the stream was refused after them.
    type Verdict = (Vec<Vec<u8>>, bool);

    fn read<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, budget: &StdioBudget) -> Verdict {
        let (mut reader, mut frames) = (Frames::default(), Vec::new());
        let outcome = chunks.into_iter().try_for_each(|chunk| {
            let accept = |frame: Cow<[u8]>| {
                frames.push(frame.to_vec());
                Ok(())
            };
            reader.push(chunk, budget, || 0, accept)?;
            assert!(reader.partial.capacity() <= budget.frame_bytes + 1);
            Ok::<_, String>(())
        });
        (frames, outcome.is_err())
    }

    /// The same rules, over the whole stream at once.
    fn expected(stream: &[u8], budget: &StdioBudget) -> Verdict {
        let mut frames = Vec::new();
        for line in stream.split_inclusive(|&byte| byte == b'\n') {
            let ended = line.strip_suffix(b"\n");
            let text = ended.unwrap_or(line);
            let frame = text.strip_suffix(b"\r").unwrap_or(text);
            let retained = ended.map_or(text.len(), |_| 2 * frame.len());
            if frame.len() > budget.frame_bytes || retained > budget.retained_bytes {
                return (frames, true);
            }
            frames.extend(ended.map(|_| frame.to_vec()));
        }
        (frames, false)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn every_way_of_splitting_a_stream_gives_the_same_frames(
            stream in vec(select(&b"a\xc2\xb5\r\r\n\n"[..]), 0..11),
            frame_bytes in 1..6_usize,
            retained_bytes in 1..14_usize,
        ) {
            let budget = StdioBudget { frame_bytes, retained_bytes, ..StdioBudget::default() };
            let expected = expected(&stream, &budget);
            for mut cuts in 0..1_u32 << stream.len().saturating_sub(1) {
                let chunks = stream.chunk_by(|_, _| {
                    let joined = cuts & 1 == 0;
                    cuts >>= 1;
                    joined
                });
                prop_assert_eq!(&read(chunks, &budget), &expected);
            }
        }

        #[test]
        fn any_text_survives_reads_of_any_size(
            texts in vec(any::<String>(), 1..8),
            end in select(&["\n", "\r\n"][..]),
        ) {
            let frames: Vec<_> = texts.iter().map(|text| serde_json::to_vec(text).unwrap()).collect();
            let stream = [&frames.join(end.as_bytes()), end.as_bytes()].concat();
            for size in 1..stream.len().min(40) {
                let (read, refused) = read(stream.chunks(size), &StdioBudget::default());
                prop_assert_eq!((&read, refused), (&frames, false));
            }
        }
    }

    #[test]
    fn an_uncollected_response_counts_against_the_next_frame() {
        let budget = StdioBudget {
            retained_bytes: 10,
            ..StdioBudget::default()
        };
        let push = |bytes, held| Frames::default().push(bytes, &budget, || held, |_| Ok(()));
        assert!(push(b"1234\n", 2).is_ok() && push(b"1234\n", 3).is_err());
        assert!(push(b"1234\r", 5).is_ok() && push(b"1234\r", 6).is_err());
    }
}
