//! The artifact store, and its transaction: preflight, guard, stage, guard, commit.
//!
//! It lives in [`State`], so a grant and its receipt appear under one lock.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::state::State;
use super::{Runtime, Session};
use crate::link::Fault;
use crate::record::{self, Artifact, Error, ErrorKind, Outcome, Receipt};
use crate::sync::Instant;

/// How much a device's artifact store holds. A live artifact is never evicted.
///
/// ```
/// # let (builder, _) = mhp_fixtures::pump::Pump::simulated(Default::default());
/// use mhp::client::ArtifactLimits;
///
/// let ttl = std::time::Duration::from_secs(60);
/// builder.artifacts(ArtifactLimits { ttl, ..ArtifactLimits::default() }).start()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArtifactLimits {
    /// How long one can be read after its job ends: 300 s by default, and a day at most.
    pub ttl: Duration,
    /// The bytes of one: 2 MiB by default, and 16 MiB at most.
    pub each_bytes: usize,
    /// The bytes of all: 32 MiB by default, and 256 MiB at most.
    pub total_bytes: usize,
    /// How many: 128 by default, and 4096 at most.
    pub grants: usize,
}

impl Default for ArtifactLimits {
    fn default() -> Self {
        Self {
            ttl: Duration::from_secs(300),
            each_bytes: 2 << 20,
            total_bytes: 32 << 20,
            grants: 128,
        }
    }
}

impl ArtifactLimits {
    pub(super) fn check(&self) -> Result<(), String> {
        let limits = [
            ("ttl", self.ttl.as_millis(), 86_400_000, " ms"),
            ("each_bytes", self.each_bytes as u128, 16 << 20, ""),
            ("total_bytes", self.total_bytes as u128, 256 << 20, ""),
            ("grants", self.grants as u128, 4096, ""),
        ];
        match (limits.iter()).find(|(_, value, most, _)| !(1..=*most).contains(value)) {
            None => Ok(()),
            Some((name, value, most, unit)) => Err(format!(
                "the artifact limit `{name}` is {value}{unit}; set it from 1 to {most}{unit}"
            )),
        }
    }
}

#[derive(Default)]
pub(super) struct Artifacts {
    numbers: u64,
    /// What running jobs hold. Nobody may read it.
    rooms: BTreeMap<u64, Room>,
    /// What may be read, and by whom, under its URI.
    grants: BTreeMap<String, (Session, Content)>,
    /// When each grant ends, soonest first.
    ends: VecDeque<(Instant, String)>,
    /// Of the rooms and the grants together.
    bytes: usize,
}

type Content = (Artifact, Arc<Vec<u8>>);

struct Room {
    run: u64,
    /// What was asked for, until the size is known.
    size: usize,
    content: Option<Content>,
}

impl Artifacts {
    fn expire(&mut self) {
        let now = Instant::now();
        while let Some((_, uri)) = self.ends.pop_front_if(|(end, _)| *end <= now) {
            self.bytes -= self.grants.remove(&uri).map_or(0, |(_, it)| it.1.len());
        }
    }

    pub(super) fn revoke(&mut self, session: &Session) {
        for (_, (_, content)) in self.grants.extract_if(.., |_, (owner, _)| owner == session) {
            self.bytes -= content.1.len();
        }
        self.ends.retain(|(_, uri)| self.grants.contains_key(uri));
    }

    /// Grants what a run that is done has staged, and discards all else that it held.
    pub(super) fn settle(&mut self, receipt: &mut Receipt, result: &mut Value, ttl: Duration) {
        let (run, expires_at) = (
            receipt.command_id.serial,
            receipt.finished + ttl.as_secs_f64(),
        );
        for (_, room) in self.rooms.extract_if(.., |_, room| room.run == run) {
            let (Some((mut artifact, bytes)), Outcome::Done) = (room.content, receipt.outcome)
            else {
                self.bytes -= room.size;
                continue;
            };
            artifact.expires_at = expires_at;
            receipt.artifacts.push(artifact.clone());
            let uri = artifact.uri.clone();
            self.ends.push_back((Instant::now() + ttl, uri.clone()));
            (self.grants).insert(uri, (receipt.session.clone(), (artifact, bytes)));
        }
        if !receipt.artifacts.is_empty() {
            let uris = receipt.artifacts.iter().map(|it| it.uri.as_str());
            redate(result, &uris.collect(), expires_at);
        }
    }
}

/// A long job must not use up the life of what it published early.
fn redate(result: &mut Value, uris: &HashSet<&str>, expires_at: f64) {
    let uri = result.get("uri").and_then(Value::as_str);
    let is_granted = uri.is_some_and(|uri| uris.contains(uri));
    let descend = |inner| redate(inner, uris, expires_at);
    match result {
        Value::Object(members) if is_granted => {
            if let Some(earlier) = members.get_mut("expires_at") {
                *earlier = expires_at.into();
            }
        }
        Value::Object(members) => members.values_mut().for_each(descend),
        Value::Array(items) => items.iter_mut().for_each(descend),
        _ => {}
    }
}

impl State {
    fn guard_publication(&mut self, run: u64) -> Result<(), Fault> {
        if self.closed {
            return Err(Fault::new("the device has shut down"));
        }
        self.checkpoint(run)?;
        self.run(run)
            .map_or(Ok(()), |run| run.check_epoch(&self.ledger))
    }

    /// Puts the content in its room, unless something has ended the run since the first guard.
    fn stage(&mut self, run: u64, number: u64, content: Content) -> Result<(), Fault> {
        self.guard_publication(run)?;
        if let Some(room) = self.artifacts.rooms.get_mut(&number) {
            self.artifacts.bytes = self.artifacts.bytes - room.size + content.1.len();
            (room.size, room.content) = (content.1.len(), Some(content));
        }
        Ok(())
    }
}

impl Runtime {
    /// Frees the artifacts of a session that can never call again, and those that its jobs still
    /// have to publish. Its jobs run on, and its lease is the watchdog's to end.
    pub(crate) fn end_session(&self, session: &Session) {
        let mut state = self.state.lock();
        state.artifacts.revoke(session);
        for run in &mut state.runs {
            run.is_orphaned |= run.draft.session == *session;
        }
    }

    pub(super) fn hold_room(&self, run: u64, size: usize) -> Result<u64, Fault> {
        let mut state = self.state.lock();
        state.guard_publication(run)?;
        if state.run(run).is_some_and(|it| it.may_have_had_effect())
            && self.instrument.sees_effects()
        {
            return Err(Fault::new(
                "the driver asked for an artifact's room after an effect; it must ask first",
            ));
        }
        let (limits, store) = (&self.options.artifacts, &mut state.artifacts);
        if size > limits.each_bytes {
            return Err(Fault::new(format_args!(
                "the result may take {size} bytes, and an artifact holds {}; raise `each_bytes`",
                limits.each_bytes
            )));
        }
        store.expire();
        let (count, used) = (store.rooms.len() + store.grants.len(), store.bytes);
        if count >= limits.grants || used + size > limits.total_bytes {
            let message = format!(
                "the artifact store has no room for {size} bytes: it holds {count} of {} artifacts \
                 and {used} of {} bytes; wait for one to expire, or raise its limits",
                limits.grants, limits.total_bytes
            );
            return Err(
                (Error::new(ErrorKind::Failed, message).with("reason", "store_full")).into(),
            );
        }
        store.numbers += 1;
        store.bytes += size;
        let room = Room {
            run,
            size,
            content: None,
        };
        store.rooms.insert(store.numbers, room);
        Ok(store.numbers)
    }

    pub(super) fn fill_room(
        &self,
        run: u64,
        number: u64,
        media_type: &str,
        mut bytes: Vec<u8>,
        metadata: Map<String, Value>,
    ) -> Result<Artifact, Fault> {
        self.state.lock().guard_publication(run)?;
        // Hashed outside the lock, which a stop must always be able to take.
        let artifact = Artifact {
            uri: format!("{}{:016x}/{number}", Artifact::SCHEME, self.boot),
            media_type: media_type.into(),
            size_bytes: bytes.len(),
            digest: Artifact::digest_of(&bytes),
            expires_at: record::now() + self.options.artifacts.ttl.as_secs_f64(),
            metadata,
        };
        bytes.shrink_to_fit();
        let content = (artifact.clone(), Arc::new(bytes));
        self.state.lock().stage(run, number, content)?;
        Ok(artifact)
    }

    /// Another session's artifact, a staged one and an expired one all look unknown.
    pub(super) fn read_artifact(&self, session: &Session, uri: &str) -> Result<Value, Error> {
        let mut state = self.state.lock();
        state.artifacts.expire();
        let found = (state.artifacts.grants.get(uri)).filter(|(owner, _)| owner == session);
        let (_, (artifact, bytes)) = found.cloned().ok_or_else(|| {
            let message = "this session has no such artifact; it may have expired";
            Error::new(ErrorKind::UnknownName, message)
        })?;
        drop(state);
        let mut reply = json!(artifact);
        reply["path"] = uri.into();
        match (artifact.media_type.as_str(), str::from_utf8(&bytes)) {
            (Artifact::JSON, Ok(text)) => reply["text"] = text.into(),
            _ => reply["base64"] = BASE64_STANDARD.encode(&*bytes).into(),
        }
        Ok(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{CommandId, Digest, Operation};
    use crate::request::Latch;
    use crate::runtime::run::{Cancel, Phase, Run};

    /// No caller can act between the two guards on purpose, so this does it from inside.
    fn stages_after(change: fn(&mut State)) -> bool {
        let name: Arc<str> = "take".into();
        let draft = Receipt {
            command_id: CommandId { boot: 0, serial: 1 },
            device: "camera".into(),
            session: "local".into(),
            operation: Operation::Invoke,
            digest: Digest::new(Operation::Invoke, &name, &Value::Null, &Value::Null),
            capability: name,
            outcome: Outcome::Unknown,
            approved: false,
            started: 0.0,
            finished: 0.0,
            value: Value::Null,
            error: None,
            job: None,
            artifacts: Vec::new(),
        };
        let room = Room {
            run: 1,
            size: 9,
            content: None,
        };
        let artifact = Artifact {
            uri: String::new(),
            media_type: Artifact::JSON.into(),
            size_bytes: 1,
            digest: Artifact::digest_of(b"0"),
            expires_at: 0.0,
            metadata: Map::new(),
        };
        let mut state = State::default();
        state.runs.push(Run::new(draft.into(), 0, None));
        state.artifacts.bytes = room.size;
        state.artifacts.rooms.insert(7, room);
        state.guard_publication(1).unwrap();
        change(&mut state);
        let is_staged = state.stage(1, 7, (artifact, Arc::new(b"0".into()))).is_ok();
        assert_eq!(state.artifacts.rooms[&7].content.is_some(), is_staged);
        is_staged
    }

    #[test]
    fn the_second_guard_sees_what_came_after_the_first() {
        assert!(stages_after(|_| {}));
        assert!(!stages_after(|it| it.runs[0].cancel = Cancel::Asked));
        assert!(!stages_after(|it| it.runs[0].phase = Phase::Stopped));
        assert!(!stages_after(|it| it.ledger.engage(Latch::Fault)));
        assert!(!stages_after(|it| it.closed = true));
    }
}
