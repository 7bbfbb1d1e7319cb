//! The action that every driver with an [`Operator`] gets.

use std::any::{Any, TypeId};

use mhp_derive::Schema;
use serde::{Deserialize, Serialize};

use super::{ActionKey, ActionSpec, Approval, Bindings, Driver, Rules};
use crate::link::{Operator, Reader};
use crate::request::{Control, NeedsApproval};
use crate::shape::Schema;

const NAME: &str = "acknowledge";

/// A person's word on what a job [asked](Control::ask) of them.
///
/// [`Operator`] has an example.
#[derive(Clone, Debug, Schema, Serialize, Deserialize)]
pub struct Acknowledgement {
    /// The id of the job that is waiting.
    #[schema(max_len = 64)]
    pub job: String,
    /// False if the instruction was not completed.
    #[schema(default = true)]
    pub done: bool,
    /// The operator's remarks.
    #[schema(max_len = 4096)]
    pub notes: Option<String>,
}

impl Acknowledgement {
    /// The key of `D`'s `acknowledge` action.
    pub const fn key<D>() -> ActionKey<D, Self, (), Rules<NeedsApproval, true>>
    where
        D: Driver<Link = Operator>,
    {
        ActionKey::new(NAME)
    }
}

impl<D: Driver> Bindings<D> {
    /// Adds `acknowledge` if the link is a person. No driver writes it, so none can leave it ungated.
    pub(super) fn add_acknowledge(&mut self) {
        if TypeId::of::<D::Link>() != TypeId::of::<Operator>() {
            return;
        }
        let mut spec = ActionSpec::new(NAME, Acknowledgement::shape(), <()>::shape());
        spec.notes = Some("A person confirms that they have done what a waiting job asked.".into());
        (spec.guard.approval, spec.guard.during_job) = (Approval::Confirm, true);
        self.action(
            spec,
            |_, link: Control<D::Link>, _, word: Acknowledgement| {
                let operator = (&*link as &dyn Any).downcast_ref::<Reader<Operator>>();
                let operator = operator.expect("the link's type was checked above");
                operator.acknowledge(&word.job, word.done, word.notes)
            },
        );
    }
}
