//! A request for an effect, and where it came from.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::methods::Selection;
use crate::record::{CommandId, Digest, Operation};

/// Names a caller. It is shown to other callers, so it must be no secret.
pub(crate) type Session = Arc<str>;

/// When a request arrived. A stop or a reset voids all earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(pub(super) u64);

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What is asked.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub(crate) operation: Operation,
    /// The setting or action, the job of a resume, or empty for a reset.
    pub(crate) name: Cow<'static, str>,
    pub(crate) input: Value,
    pub(crate) selection: Option<Box<Selection>>,
    pub(crate) consent: Consent,
}

/// What the host says of a person's confirmation.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Consent {
    #[default]
    None,
    /// For this request, and no other.
    Given,
    /// For the resolved request that was proposed under this id.
    Proposed(Arc<str>),
}

/// Who asks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin<'a> {
    pub(crate) session: &'a Session,
    /// Without one, the device opens a command for it.
    pub(crate) command: Option<CommandId>,
    pub(super) arrived: Stamp,
    /// When its command was opened, if that was earlier. It may have been sent any time since.
    pub(super) since: Stamp,
    /// The caller is in this process and cannot fall silent, so it takes a free lease for good.
    pub(crate) keeps_lease: bool,
}

impl<'a> Origin<'a> {
    pub(crate) fn new(session: &'a Session, arrived: Stamp) -> Self {
        Self {
            session,
            command: None,
            arrived,
            since: arrived,
            keeps_lease: false,
        }
    }
}

impl Order {
    pub(crate) fn new(
        operation: Operation,
        name: impl Into<Cow<'static, str>>,
        input: Value,
    ) -> Self {
        Self {
            operation,
            name: name.into(),
            input,
            selection: None,
            consent: Consent::None,
        }
    }

    /// Of the request as it was sent.
    pub(crate) fn digest(&self) -> Digest {
        let name = Arc::from(&*self.name);
        Digest::new(self.operation, &name, &self.input, &json!(self.selection))
    }
}
