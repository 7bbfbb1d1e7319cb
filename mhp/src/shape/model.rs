//! What a shape is, as plain data.

use serde_json::{Number, Value};

/// A type whose JSON form has a closed, bounded [`Shape`]. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no shape, so a device cannot check it",
    note = "add `#[derive(mhp::Schema)]` to it, or use `mhp::Json` for content that is not declared"
)]
pub trait Schema {
    /// The shape of what serde reads and writes for this type.
    fn shape() -> Shape;
}

/// Every value that a signal, setting, parameter or result may take.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// The JSON type, with its members.
    pub kind: Kind,
    /// Whether null is a value too.
    pub nullable: bool,
    /// The unit of a number.
    pub unit: Option<String>,
    /// Bounds on a number or string.
    pub limits: Limits,
    /// The step that a number is rounded to, before its limits are checked.
    pub resolution: Option<f64>,
    /// The value of a field that is left out.
    pub default: Option<Value>,
    /// Prose for whoever supplies or reads the value.
    pub notes: Option<String>,
}

/// The JSON type of a [`Shape`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// No value: `()`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer {
        /// The least that the Rust type holds.
        least: i64,
        /// The most that the Rust type holds.
        most: u64,
    },
    /// A finite number.
    Number {
        /// The greatest magnitude that the Rust type holds.
        largest: f64,
    },
    /// Text.
    String {
        /// The fewest characters.
        min_len: usize,
        /// The most characters.
        max_len: usize,
    },
    /// A list of values of one shape.
    Array {
        /// The shape of each element.
        items: Box<Shape>,
        /// The fewest elements.
        min_len: usize,
        /// The most elements.
        max_len: usize,
    },
    /// These fields and no others.
    Object(Vec<Field>),
    /// One of several shapes: an enum whose variants hold data.
    Union(Vec<Shape>),
    /// Any JSON, bounded in size.
    Json {
        /// The most bytes of its compact text.
        max_bytes: usize,
    },
}

/// A member of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name on the wire.
    pub name: String,
    /// Its shape.
    pub shape: Shape,
    /// Whether leaving it out is refused.
    pub required: bool,
}

/// Bounds on a value. A value outside them is refused, never clamped.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The least number allowed.
    pub min: Option<Number>,
    /// The greatest number allowed.
    pub max: Option<Number>,
    /// The only values allowed.
    pub allowed: Option<Vec<Value>>,
    /// Where the bounds come from, such as a manual's page.
    pub source: Option<String>,
    /// No safe bound is known: using the value is refused until an overlay sets one.
    pub operator_required: bool,
    /// The last layer that tightened these limits.
    pub set_by: Layer,
}

/// A source of rules. Each may only tighten the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    /// The Rust bindings.
    #[default]
    Driver,
    /// The package's `descriptor.yaml`.
    Package,
    /// The operator's overlay.
    Overlay,
}

impl Shape {
    /// A shape of this kind, with no unit, limits or default.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            nullable: false,
            unit: None,
            limits: Limits::default(),
            resolution: None,
            default: None,
            notes: None,
        }
    }
}
