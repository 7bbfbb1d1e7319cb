//! The frames that wait for room in the child's stdin.

use std::collections::VecDeque;
use std::io::{ErrorKind, Write};
use std::time::{Duration, Instant};

use crate::controlled::{Cancellation, Lane};

/// What a frame is for. An earlier class is written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Control,
    Protective,
    Ordinary,
}

impl Class {
    /// A frame is admitted while fewer than this many wait, so no class can crowd out a stop.
    fn room(self) -> usize {
        match self {
            Self::Ordinary => 4,
            Self::Control => 6,
            Self::Protective => 8,
        }
    }
}

impl From<Lane> for Class {
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Ordinary => Self::Ordinary,
            Lane::Protective => Self::Protective,
        }
    }
}

/// How much of a frame has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Sent {
    #[default]
    Nothing,
    Part,
    All,
}

struct Frame {
    class: Class,
    line: Vec<u8>,
    written: usize,
    cancellation: Option<Cancellation>,
    /// When the pipe first had no room for it.
    stalled: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Outbox {
    queue: VecDeque<Frame>,
    /// Of the latest frame of each class.
    sent: [Sent; 3],
    is_torn: bool,
}

impl Outbox {
    pub(super) fn push(
        &mut self,
        class: Class,
        line: Vec<u8>,
        cancellation: Option<Cancellation>,
    ) -> Result<(), String> {
        if self.is_torn || self.queue.len() >= class.room() {
            return Err("the writer's queue is full: the child is not reading".into());
        }
        let stays_ahead = |frame: &Frame| frame.written > 0 || frame.class <= class;
        let frame = Frame {
            class,
            line,
            written: 0,
            cancellation,
            stalled: None,
        };
        self.queue
            .insert(self.queue.partition_point(stays_ahead), frame);
        Ok(())
    }

    /// Writes what `pipe` has room for. A frame that has waited longer than `patience` is an error.
    pub(super) fn flush(&mut self, mut pipe: impl Write, patience: Duration) -> Result<(), String> {
        while let Some(frame) = self.queue.front_mut() {
            let cancellation = frame.cancellation.as_ref();
            if frame.written == 0 && cancellation.is_some_and(Cancellation::is_withdrawn) {
                self.queue.pop_front();
                continue;
            }
            match pipe.write(&frame.line[frame.written..]) {
                Ok(count) => frame.written += count,
                Err(error) if error.kind() != ErrorKind::WouldBlock => {
                    return Err(format!("the child's stdin failed: {error}"));
                }
                Err(_) if frame.stalled.get_or_insert_with(Instant::now).elapsed() < patience => {
                    break;
                }
                Err(_) => return Err(format!("a frame was not written within {patience:?}")),
            }
            self.sent[frame.class as usize] = Sent::Part;
            if frame.written == frame.line.len() {
                self.sent[frame.class as usize] = Sent::All;
                self.queue.pop_front();
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn sent(&self, lane: Lane) -> Sent {
        self.sent[Class::from(lane) as usize]
    }

    /// Forgets the lane's request, which will then not begin to leave.
    pub(super) fn vacate(&mut self, lane: Lane) {
        let class = Class::from(lane);
        self.queue
            .retain(|frame| frame.class != class || frame.written > 0);
        self.sent[class as usize] = Sent::Nothing;
    }

    /// Drops every frame. One that had begun leaves the stream torn, so that nothing may follow.
    pub(super) fn discard(&mut self) {
        self.is_torn |= self.queue.drain(..).any(|frame| frame.written > 0);
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    /// A pipe with room for so many bytes, which no real one lets a test choose.
    struct Narrow(Vec<u8>, usize);

    impl Write for Narrow {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            match bytes.len().min(self.1 - self.0.len()) {
                0 => Err(ErrorKind::WouldBlock.into()),
                count => self.0.write(&bytes[..count]),
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    fn push(outbox: &mut Outbox, class: Class) -> bool {
        outbox
            .push(class, format!("{class:?} ").into(), None)
            .is_ok()
    }

    fn flush(outbox: &mut Outbox, room: usize) -> String {
        let mut pipe = Narrow(Vec::new(), room);
        outbox.flush(&mut pipe, Duration::MAX).unwrap();
        String::from_utf8(pipe.0).unwrap()
    }

    #[test]
    fn the_queue_keeps_room_for_control_and_protective_frames() {
        let mut outbox = Outbox::default();
        let admitted = [Class::Ordinary, Class::Control, Class::Protective]
            .map(|class| (0..9).filter(|_| push(&mut outbox, class)).count());
        assert_eq!(admitted, [4, 2, 2]);
    }

    #[test]
    fn control_goes_before_protective_and_protective_before_ordinary() {
        let mut outbox = Outbox::default();
        for class in [Class::Ordinary, Class::Protective, Class::Control] {
            push(&mut outbox, class);
            flush(&mut outbox, 0);
        }
        assert_eq!(flush(&mut outbox, 99), "Control Protective Ordinary ");
    }

    #[test]
    fn a_frame_that_has_begun_is_not_preempted() {
        let mut outbox = Outbox::default();
        push(&mut outbox, Class::Ordinary);
        assert_eq!(flush(&mut outbox, 3), "Ord");
        assert_eq!(outbox.sent(Lane::Ordinary), Sent::Part);
        push(&mut outbox, Class::Protective);
        assert_eq!(flush(&mut outbox, 99), "inary Protective ");
    }

    #[test]
    fn a_frame_withdrawn_in_the_queue_never_leaves() {
        let (mut outbox, cancellation) = (Outbox::default(), Cancellation::default());
        let queued = outbox.push(Class::Ordinary, "effect".into(), Some(cancellation.clone()));
        queued.unwrap();
        flush(&mut outbox, 0);
        cancellation.withdraw();
        assert_eq!(flush(&mut outbox, 99), "");
        assert_eq!(outbox.sent(Lane::Ordinary), Sent::Nothing);
    }

    #[test]
    fn nothing_follows_a_torn_frame() {
        for (room, rest) in [(0, "Control "), (3, "")] {
            let mut outbox = Outbox::default();
            push(&mut outbox, Class::Protective);
            flush(&mut outbox, room);
            outbox.discard();
            push(&mut outbox, Class::Control);
            assert_eq!(flush(&mut outbox, 99), rest);
        }
    }
}
