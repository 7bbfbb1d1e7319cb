//! Requests that were shown to a person, and may each run once.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::Session;
use crate::record::{Digest, Error, ErrorKind};
use crate::sync::Instant;

/// The most proposals that wait at once. The oldest then lapses.
const MOST_PROPOSALS: usize = 256;

#[derive(Default)]
pub(super) struct Approvals {
    proposed: u64,
    waiting: VecDeque<Proposal>,
}

struct Proposal {
    id: Arc<str>,
    session: Session,
    digest: Digest,
    made: Instant,
}

impl Approvals {
    pub(super) fn propose(&mut self, boot: u64, session: &Session, digest: &Digest) -> Arc<str> {
        if self.waiting.len() >= MOST_PROPOSALS {
            self.waiting.pop_front();
        }
        self.proposed += 1;
        let id: Arc<str> = format!("apr_{boot:x}_{}", self.proposed).into();
        self.waiting.push_back(Proposal {
            id: id.clone(),
            session: session.clone(),
            digest: digest.clone(),
            made: Instant::now(),
        });
        id
    }

    /// The digest of the request that this approval covers.
    pub(super) fn covered(
        &self,
        id: &str,
        session: &Session,
        ttl: Duration,
    ) -> Result<&Digest, Error> {
        let is_it = |proposal: &&Proposal| *proposal.id == *id && proposal.session == *session;
        match self.waiting.iter().find(is_it) {
            Some(proposal) if proposal.made.elapsed() < ttl => Ok(&proposal.digest),
            Some(_) => Err(required("this approval has expired; ask the person again")),
            None => Err(required(
                "this approval is spent, has lapsed, was revoked by a stop, or is not this \
                 session's; ask the person again",
            )),
        }
    }

    pub(super) fn spend(&mut self, id: &str) {
        self.waiting.retain(|proposal| *proposal.id != *id);
    }

    pub(super) fn revoke_all(&mut self) {
        self.waiting.clear();
    }
}

pub(super) fn required(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::ApprovalRequired, message).with("approval", "confirm")
}
