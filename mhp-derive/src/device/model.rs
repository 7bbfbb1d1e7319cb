//! A driver's declaration, as it was written.

use syn::ext::IdentExt;
use syn::{DeriveInput, Expr, Ident, LitStr, Meta, Type};

use crate::shape_keys::ShapeKeys;

/// Stands for a channel's number in names and templates.
pub(super) const CHANNEL: &str = "{n}";

pub(super) struct Device<'a> {
    pub(super) input: &'a DeriveInput,
    pub(super) keys: Keys,
    pub(super) notes: Option<String>,
    pub(super) class: Option<LitStr>,
    pub(super) id: Option<LitStr>,
    pub(super) make: Option<LitStr>,
    pub(super) model: Option<LitStr>,
    pub(super) link: Option<Type>,
    pub(super) link_config: Vec<(Ident, Expr)>,
    pub(super) estop: Option<Estop>,
    pub(super) stopped: Option<Stopped>,
    pub(super) stopped_within_s: Option<f64>,
    pub(super) watchdog_s: Option<f64>,
    pub(super) watchdog_action: Option<Ident>,
    pub(super) risk: Option<Ident>,
    pub(super) capabilities: Vec<Capability<'a>>,
    /// Fields whose attribute could not be made into a capability.
    pub(super) unreadable: Vec<&'a Ident>,
}

pub(super) enum Estop {
    Commands(Vec<LitStr>),
    Handler(Expr),
}

pub(super) enum Stopped {
    Unobservable,
    Query(LitStr, Option<LitStr>),
    Handler(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Signal,
    Setting,
    Action,
}

pub(super) struct Capability<'a> {
    pub(super) kind: Kind,
    pub(super) field: &'a Ident,
    pub(super) ty: FieldType<'a>,
    pub(super) keys: Keys,
    pub(super) notes: Option<String>,
    pub(super) shape: ShapeKeys,
    pub(super) name: Option<LitStr>,
    pub(super) query: Option<LitStr>,
    pub(super) commands: Option<Vec<LitStr>>,
    pub(super) reply: Option<LitStr>,
    pub(super) timeout_s: Option<f64>,
    pub(super) handler: Option<Expr>,
    pub(super) validate: Option<Expr>,
    pub(super) poll_s: Option<f64>,
    /// `None` also for `forever`.
    pub(super) max_age_s: Option<f64>,
    pub(super) approval: Option<Ident>,
    pub(super) risk: Option<Ident>,
    pub(super) interlocks: Vec<Interlock>,
}

pub(super) struct FieldType<'a> {
    pub(super) written: &'a Type,
    /// A signal's or setting's value, or an action's parameters.
    pub(super) value: Type,
    /// An action's result.
    pub(super) result: Type,
    /// The length, if the field is an array.
    pub(super) channels: Option<usize>,
}

pub(super) enum Interlock {
    Field(Ident),
    WireName(LitStr),
}

/// The keys of one attribute.
pub(super) struct Keys {
    pub(super) given: Vec<Meta>,
    /// All were understood. If not, what seems to be missing may only be misspelt.
    pub(super) are_sound: bool,
}

impl Keys {
    pub(super) fn find(&self, name: &str) -> Option<&Meta> {
        self.given.iter().find(|key| key.path().is_ident(name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }
}

impl Device<'_> {
    /// No constant in a type may depend on a parameter, so such a driver gets no checks by them.
    pub(super) fn is_generic(&self) -> bool {
        !self.input.generics.params.is_empty()
    }

    pub(super) fn has_templates(&self) -> bool {
        matches!(self.estop, Some(Estop::Commands(_)))
            || matches!(self.stopped, Some(Stopped::Query(..)))
            || (self.capabilities.iter()).any(|it| it.query.is_some() || it.commands.is_some())
    }
}

impl Kind {
    pub(super) const ALL: [Self; 3] = [Self::Signal, Self::Setting, Self::Action];

    pub(super) fn attribute(self) -> &'static str {
        match self {
            Self::Signal => "signal",
            Self::Setting => "setting",
            Self::Action => "action",
        }
    }

    pub(super) fn type_name(self) -> &'static str {
        match self {
            Self::Signal => "Signal",
            Self::Setting => "Setting",
            Self::Action => "Action",
        }
    }

    pub(super) fn handler_key(self) -> &'static str {
        match self {
            Self::Signal => "read",
            Self::Setting => "write",
            Self::Action => "run",
        }
    }
}

impl Capability<'_> {
    /// The number of each channel, from 1. A plain field has one entry, without a number.
    pub(super) fn channels(&self) -> Vec<Option<usize>> {
        match self.ty.channels {
            Some(count) => (1..=count).map(Some).collect(),
            None => vec![None],
        }
    }

    pub(super) fn wire_name(&self, channel: Option<usize>) -> String {
        match &self.name {
            Some(name) => for_channel(name, channel),
            None => self.field.unraw().to_string(),
        }
    }

    pub(super) fn wire_names(&self) -> impl Iterator<Item = String> {
        let channels = self.channels().into_iter();
        channels.map(|channel| self.wire_name(channel))
    }

    /// False for an action without parameters.
    pub(super) fn takes_input(&self) -> bool {
        !matches!(&self.ty.value, Type::Tuple(tuple) if tuple.elems.is_empty())
    }

    pub(super) fn is_forbidden(&self) -> bool {
        says(&self.approval, "forbid")
    }

    pub(super) fn may_run_during_job(&self) -> bool {
        self.keys.has("during_job") || self.keys.has("concurrent")
    }

    pub(super) fn endangers(&self, device: &Device) -> bool {
        says(&self.risk, "R3") || says(&device.risk, "R3")
    }
}

pub(super) fn says(word: &Option<Ident>, expected: &str) -> bool {
    word.as_ref().is_some_and(|word| word == expected)
}

/// Fills in the channel's number. A doubled brace stays as it is.
pub(super) fn for_channel(text: &LitStr, channel: Option<usize>) -> String {
    let text = text.value();
    let Some(number) = channel.map(|number| number.to_string()) else {
        return text;
    };
    let filled = text.split("{{").map(|part| part.replace(CHANNEL, &number));
    filled.collect::<Vec<_>>().join("{{")
}
