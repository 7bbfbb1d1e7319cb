//! What a shape is, as plain data.

use serde_json::{Number, Value};

/// A type whose JSON form has a closed, bounded [`Shape`]. Derive it.
///
/// [`shape`](crate::shape) has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no shape, so a device cannot check it",
    note = "if it is yours, derive `mhp::Schema` for it, beside `Serialize` and `Deserialize`",
    note = "otherwise use a `bool`, a number, a `String`, or `mhp::Json` for undeclared content"
)]
pub trait Schema {
    /// Whether serde reads a field of this type that is left out, as it does an `Option`.
    #[doc(hidden)]
    const OPTIONAL: bool = false;

    /// The names of its fields, if the compiler can know them. A single value has none.
    #[doc(hidden)]
    const FIELDS: Option<&'static [&'static str]> = None;

    /// The shape of what serde reads and writes for this type.
    fn shape() -> Shape;
}

/// Every value that a signal, setting, parameter or result may take.
///
/// [`shape`](crate::shape) has an example.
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
    /// The receiver applies the default itself, so it is not filled in.
    pub(crate) default_is_implied: bool,
    /// What builders were asked and could not do, kept for [`Shape::problems`].
    pub(crate) misuses: Vec<String>,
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
    ///
    /// Variants are told apart by their JSON type. Objects are told apart by the name of their
    /// first field, and by its value if it allows only one.
    Union(Vec<Shape>),
    /// Any JSON but null, bounded in size.
    Json {
        /// The most bytes of its compact ASCII text.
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
#[non_exhaustive]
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
            default_is_implied: false,
            misuses: Vec::new(),
        }
    }

    /// The descriptor's `type`: `number`, `integer`, `boolean`, `string`, `object` or `array`.
    ///
    /// `()`, [`Json`](crate::Json) and an enum that holds data are each an `object`.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Boolean => "boolean",
            Kind::Integer { .. } => "integer",
            Kind::Number { .. } => "number",
            Kind::String { .. } => "string",
            Kind::Array { .. } => "array",
            Kind::Null | Kind::Object(_) | Kind::Union(_) | Kind::Json { .. } => "object",
        }
    }

    /// The shape that holds the unit and limits: an array's innermost element, or else this one.
    pub fn element(&self) -> &Self {
        match &self.kind {
            Kind::Array { items, .. } => items.element(),
            _ => self,
        }
    }

    /// [`element`](Self::element), to change it.
    pub(crate) fn element_mut(&mut self) -> &mut Self {
        match self.kind {
            Kind::Array { ref mut items, .. } => items.element_mut(),
            _ => self,
        }
    }

    /// An object's fields. Any other shape has none.
    pub(crate) fn fields(&self) -> &[Field] {
        match &self.kind {
            Kind::Object(fields) => fields,
            _ => &[],
        }
    }

    /// The field of this name, if the shape is an object that has it.
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    /// [`field`](Self::field), to change it.
    pub(crate) fn field_mut(&mut self, name: &str) -> Option<&mut Field> {
        match &mut self.kind {
            Kind::Object(fields) => fields.iter_mut().find(|field| field.name == name),
            _ => None,
        }
    }
}

impl Field {
    /// A member that is required unless its shape has a default.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self {
            name: name.into(),
            required: shape.default.is_none(),
            shape,
        }
    }
}
