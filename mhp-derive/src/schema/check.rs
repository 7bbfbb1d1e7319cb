//! The rules that span attributes. Each function is one rule.

use syn::{LitStr, Type};

use super::parse::{Body, Field, Item, Payload, Variant};
use crate::errors::Errors;
use crate::shape_keys::{ShapeKeys, contained};

pub(super) fn item(item: &Item, errors: &mut Errors) {
    match &item.body {
        Body::Struct(Payload::Newtype(inner)) => item.about.keys.check(inner.ty, errors),
        _ => keys_are_on_fields(&item.about.keys, errors),
    }
    match &item.body {
        Body::Struct(_) => struct_has_no_tag(item, errors),
        Body::Enum(variants) => {
            enum_has_a_variant(item, variants, errors);
            names_differ(variants.iter().map(|variant| &variant.name), errors);
            for variant in variants {
                keys_are_on_fields(&variant.about.keys, errors);
                tag_has_a_place(item, variant, errors);
            }
        }
    }
    for payload in item.payloads() {
        if let Payload::Named(fields) = payload {
            names_differ(fields.iter().map(|field| &field.name), errors);
            for field in fields {
                omitted_field_can_be_read(item, field, errors);
            }
        }
    }
    for field in item.fields() {
        field.about.keys.check(field.ty, errors);
        field_has_one_default(field, errors);
        type_does_not_hold_itself(item, field.ty, errors);
    }
}

fn keys_are_on_fields(keys: &ShapeKeys, errors: &mut Errors) {
    if let Some(key) = ShapeKeys::NAMES.iter().find_map(|name| keys.find(name)) {
        errors.at(key, "`#[schema]` describes one value; move it to a field");
    }
}

fn struct_has_no_tag(item: &Item, errors: &mut Errors) {
    if let Some(tag) = &item.about.serde.tag {
        let message =
            "serde writes a struct's `tag` and never checks it; remove it, or use an enum";
        errors.at(tag, message);
    }
}

fn enum_has_a_variant(item: &Item, variants: &[Variant], errors: &mut Errors) {
    if variants.is_empty() {
        errors.at(&item.input.ident, "no value has this type; add a variant");
    }
}

fn names_differ<'a>(names: impl Iterator<Item = &'a LitStr>, errors: &mut Errors) {
    let mut seen = Vec::new();
    for name in names {
        let text = name.value();
        if seen.contains(&text) {
            errors.at(name, format!("the name `{text}` is used twice; rename one"));
        }
        seen.push(text);
    }
}

fn tag_has_a_place(item: &Item, variant: &Variant, errors: &mut Errors) {
    let serde = &item.about.serde;
    if let (Some(_), None, Payload::Newtype(_)) = (&serde.tag, &serde.content, &variant.payload) {
        let message = "`tag` would be merged into a type that is not visible here; \
            name this variant's fields, or add `content = \"...\"`";
        errors.at(variant.ident, message);
    }
}

fn omitted_field_can_be_read(item: &Item, field: &Field, errors: &mut Errors) {
    let has_default = field.about.serde.default.is_some() || item.about.serde.default.is_some();
    if let Some(test) = &field.about.serde.skip_serializing_if
        && !has_default
        && !test.value().ends_with("Option::is_none")
    {
        let message = "this field may be left out when written, yet is required when read; \
            add `#[serde(default)]`";
        errors.at(test, message);
    }
}

fn field_has_one_default(field: &Field, errors: &mut Errors) {
    if let (Some(key), Some(_)) = (field.about.keys.find("default"), &field.about.serde.default) {
        errors.at(
            key,
            "this field also has `#[serde(default)]`; keep one of the two",
        );
    }
}

fn type_does_not_hold_itself(item: &Item, ty: &Type, errors: &mut Errors) {
    if let Some(inner) = contained(ty) {
        type_does_not_hold_itself(item, inner, errors);
    } else if let Type::Path(path) = ty
        && let [only] = Vec::from_iter(&path.path.segments)[..]
        && (only.ident == "Self" || only.ident == item.input.ident)
    {
        let message = "a type that holds itself has no bound; use a flat list, or `mhp::Json`";
        errors.at(ty, message);
    }
}
