//! Refuses keys that contradict each other or their type.
//!
//! A macro sees only literals and the spelling of a type. `Shape::problems` finds the rest at load.

use syn::{GenericArgument, PathArguments, Type};

use super::ShapeKeys;
use super::operand::{Known, Operand};
use crate::errors::Errors;

/// What the spelling of a standard type reveals.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Flag,
    Whole,
    Float,
    Text,
    List,
    FixedList,
    Json,
}

impl ShapeKeys {
    /// `ty` is the type of the value, such as `Option<f64>`.
    pub(crate) fn check(&self, ty: &Type, errors: &mut Errors) {
        let element = element_class(ty);
        if self.keys_suit_type(class(ty), element, errors) {
            self.resolution_is_a_step(element, errors);
            self.literals_suit_type(class(ty), element, errors);
            in_order(
                ("min_len", &self.min_len),
                ("max_len", &self.max_len),
                errors,
            );
            if in_order(("min", &self.min), ("max", &self.max), errors) {
                self.is_allowed("the default", &self.default, errors);
                self.is_allowed("the initial value", &self.initial, errors);
            }
        }
    }

    fn keys_suit_type(
        &self,
        whole: Option<Class>,
        element: Option<Class>,
        errors: &mut Errors,
    ) -> bool {
        use Class::{Flag, Float, Json, List, Text, Whole};
        let rules: [(&[&str], _, &[Class], _); 4] = [
            (
                &["min", "max", "resolution"],
                element,
                &[Whole, Float],
                "a number",
            ),
            (
                &["one_of"],
                element,
                &[Whole, Float, Text, Flag],
                "a number, string or boolean",
            ),
            (
                &["min_len", "max_len"],
                whole,
                &[Text, List],
                "a `String` or a `Vec`",
            ),
            (&["max_bytes"], element, &[Json], "an `mhp::Json`"),
        ];
        let mut suited = true;
        for (keys, class, classes, needed) in rules {
            if class.is_some_and(|class| !classes.contains(&class))
                && let Some((key, path)) = keys.iter().find_map(|key| Some((key, self.find(key)?)))
            {
                errors.at(
                    path,
                    format!("`{key}` needs {needed}; remove it, or change the type"),
                );
                suited = false;
            }
        }
        suited
    }

    fn resolution_is_a_step(&self, element: Option<Class>, errors: &mut Errors) {
        let Some((step, written)) = literal(&self.resolution) else {
            return;
        };
        if step <= 0.0 {
            errors.at(
                written,
                "`resolution` must be above zero; remove it to round nothing",
            );
        } else if element == Some(Class::Whole) && step.fract() != 0.0 {
            errors.at(
                written,
                "an integer needs a whole `resolution`; change it, or use `f64`",
            );
        }
    }

    fn literals_suit_type(
        &self,
        whole: Option<Class>,
        element: Option<Class>,
        errors: &mut Errors,
    ) {
        let choices = self.one_of.iter().map(|choice| (choice, element));
        let values = self.default.iter().chain(&self.initial);
        for (operand, class) in choices.chain(values.map(|value| (value, whole))) {
            let needed = match (class, &operand.known) {
                (None | Some(Class::Json), _)
                | (_, None)
                | (Some(Class::Flag), Some(Known::Flag(_)))
                | (Some(Class::Whole | Class::Float), Some(Known::Whole(_)))
                | (Some(Class::Float), Some(Known::Float(_)))
                | (Some(Class::Text), Some(Known::Text(_))) => continue,
                (Some(Class::Flag), _) => "`true` or `false`",
                (Some(Class::Whole), _) => "a whole number",
                (Some(Class::Float), _) => "a number",
                (Some(Class::Text), _) => "quoted text",
                (Some(Class::List | Class::FixedList), _) => "a list, such as `[1, 2]`",
            };
            let message = format!("this value does not have the field's type; write {needed}");
            errors.at(&operand.written, message);
        }
    }

    fn is_allowed(&self, what: &str, given: &Option<Operand>, errors: &mut Errors) {
        // Rounding may bring a value inside its limits.
        let (Some(value), None) = (given, &self.resolution) else {
            return;
        };
        let breach = if is_above(&self.min, given) {
            "below `min`"
        } else if is_above(given, &self.max) {
            "above `max`"
        } else if !self.one_of.is_empty()
            && self.one_of.iter().all(|choice| choice.differs_from(value))
        {
            "not in `one_of`"
        } else {
            return;
        };
        let message = format!("{what} is {breach}; choose a value that the limits allow");
        errors.at(&value.written, message);
    }
}

fn literal(operand: &Option<Operand>) -> Option<(f64, &syn::Expr)> {
    let operand = operand.as_ref()?;
    Some((operand.number()?, &operand.written))
}

fn is_above(left: &Option<Operand>, right: &Option<Operand>) -> bool {
    matches!((literal(left), literal(right)), (Some((left, _)), Some((right, _))) if left > right)
}

fn in_order(
    (low_key, low): (&str, &Option<Operand>),
    (high_key, high): (&str, &Option<Operand>),
    errors: &mut Errors,
) -> bool {
    let Some((_, written)) = literal(low).filter(|_| is_above(low, high)) else {
        return true;
    };
    let message = format!("`{low_key}` is above `{high_key}`, so no value could pass; swap them");
    errors.at(written, message);
    false
}

fn class(ty: &Type) -> Option<Class> {
    let path = match ty {
        Type::Array(_) => return Some(Class::FixedList),
        Type::Group(group) => return class(&group.elem),
        Type::Path(path) => &path.path,
        _ => return None,
    };
    Some(match path.segments.last()?.ident.to_string().as_str() {
        "Option" | "Box" => return class(contained(ty)?),
        "Vec" => Class::List,
        "bool" => Class::Flag,
        "f32" | "f64" => Class::Float,
        "i8" | "i16" | "i32" | "i64" | "isize" => Class::Whole,
        "u8" | "u16" | "u32" | "u64" | "usize" => Class::Whole,
        "String" => Class::Text,
        "Json" => Class::Json,
        _ => return None,
    })
}

/// Whether the type is spelt as a number, a boolean, a string or a list.
pub(crate) fn is_unnamed_value(ty: &Type) -> bool {
    class(ty).is_some_and(|class| class != Class::Json)
}

fn element_class(ty: &Type) -> Option<Class> {
    contained(ty).map_or_else(|| class(ty), element_class)
}

/// The `T` of `Option<T>`, `Box<T>`, `Vec<T>` or `[T; N]`.
pub(crate) fn contained(ty: &Type) -> Option<&Type> {
    let last = match ty {
        Type::Array(array) => return Some(&array.elem),
        Type::Group(group) => return Some(&group.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(generic) = &last.arguments else {
        return None;
    };
    let is_container = ["Option", "Box", "Vec"]
        .iter()
        .any(|name| last.ident == name);
    match generic.args.first()? {
        GenericArgument::Type(inner) if is_container => Some(inner),
        _ => None,
    }
}
