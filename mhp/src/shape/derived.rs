//! What the code from `#[derive(Schema)]` calls. Not part of the public API.

use std::cell::RefCell;

use serde::Serialize;
use serde_json::Value;

use super::{Field, Kind, Schema, Shape};

/// Names `Serialize` for a derive. A re-export would give the compiler's messages this path for it.
pub trait Serializable: Serialize {}

impl<T: Serialize> Serializable for T {}

thread_local! {
    /// The derived types whose shapes are being built, outermost first.
    static BUILDING: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// Builds the shape of `T`, unless `T` holds itself by way of other types, which no macro can see.
pub fn bounded<T>(build: impl FnOnce() -> Shape) -> Shape {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            BUILDING.with_borrow_mut(Vec::pop);
        }
    }

    let name = std::any::type_name::<T>();
    if BUILDING.with_borrow(|names| names.contains(&name)) {
        let misuse = format!("`{name}` holds itself, so it has no bound; use `mhp::Json` here");
        return Shape::new(Kind::Null).misused(misuse);
    }
    BUILDING.with_borrow_mut(|names| names.push(name));
    let _leave = Leave;
    build()
}

/// A field of type `T`, whose shape `refine` adds to.
pub fn field<T: Schema>(name: &str, refine: impl FnOnce(Shape) -> Shape) -> Field {
    let mut field = Field::new(name, refine(T::shape()));
    field.required &= !T::OPTIONAL;
    field
}

/// Gives a field the value that serde would give it.
pub fn serde_default<T: Serialize>(field: Field, default: &T) -> Field {
    let mut shape = field.shape.default_value(default);
    // serde makes the `None` itself, and the caller's request stays as it was sent.
    shape.default.take_if(|default| default.is_null());
    Field {
        name: field.name,
        shape,
        required: false,
    }
}

/// An object of these fields.
pub fn object<const N: usize>(fields: [Field; N]) -> Shape {
    Shape::new(Kind::Object(fields.into()))
}

/// A field that must be there, even if its shape has a default.
pub fn required(name: &str, shape: Shape) -> Field {
    Field {
        required: true,
        ..Field::new(name, shape)
    }
}

/// One of these strings.
pub fn names(names: &[&str]) -> Shape {
    String::shape().one_of(names.iter().copied().map(Value::from))
}

/// One of these shapes.
pub fn union<const N: usize>(variants: [Shape; N]) -> Shape {
    Shape::new(Kind::Union(variants.into()))
}
