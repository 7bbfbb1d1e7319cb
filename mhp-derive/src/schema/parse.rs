//! Reads a struct or enum into a model of its JSON form.

use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Fields, Ident, LitStr, Member, Type};

use super::case::Case;
use super::serde::Serde;
use crate::errors::Errors;
use crate::shape_keys::ShapeKeys;
use crate::{attrs, docs};

pub(super) struct Item<'a> {
    pub(super) input: &'a DeriveInput,
    pub(super) about: About,
    pub(super) body: Body<'a>,
}

/// What the attributes of a type, variant or field say.
pub(super) struct About {
    pub(super) serde: Serde,
    pub(super) keys: ShapeKeys,
    pub(super) notes: Option<String>,
}

pub(super) enum Body<'a> {
    Struct(Payload<'a>),
    Enum(Vec<Variant<'a>>),
}

/// What a struct or variant holds.
pub(super) enum Payload<'a> {
    Unit,
    Newtype(Box<Field<'a>>),
    Named(Vec<Field<'a>>),
    /// Something without a shape, already reported.
    Refused,
}

pub(super) struct Variant<'a> {
    pub(super) ident: &'a Ident,
    pub(super) name: LitStr,
    pub(super) about: About,
    pub(super) payload: Payload<'a>,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    pub(super) name: LitStr,
    pub(super) ty: &'a Type,
    pub(super) about: About,
}

impl<'a> Item<'a> {
    pub(super) fn payloads(&self) -> Vec<&Payload<'a>> {
        match &self.body {
            Body::Struct(payload) => vec![payload],
            Body::Enum(variants) => variants.iter().map(|variant| &variant.payload).collect(),
        }
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.payloads()
            .into_iter()
            .flat_map(|payload| match payload {
                Payload::Newtype(field) => std::slice::from_ref(&**field),
                Payload::Named(fields) => fields,
                Payload::Unit | Payload::Refused => &[],
            })
    }
}

pub(super) fn item<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Item<'a> {
    let about = about(&input.attrs, errors);
    let serde = &about.serde;
    let body = match &input.data {
        Data::Struct(data) => Body::Struct(payload(&data.fields, serde, None, errors)),
        Data::Enum(data) => Body::Enum(
            data.variants
                .iter()
                .filter_map(|source| variant(source, serde, errors))
                .collect(),
        ),
        Data::Union(data) => {
            errors.at(data.union_token, "a union has no shape; use an enum");
            Body::Struct(Payload::Refused)
        }
    };
    Item { input, about, body }
}

fn about(attributes: &[Attribute], errors: &mut Errors) -> About {
    let keys = attrs::keys(attributes, "schema", ShapeKeys::NAMES, errors);
    About {
        keys: ShapeKeys::read(&keys, errors),
        serde: Serde::read(attributes, errors),
        notes: docs::notes(attributes),
    }
}

fn variant<'a>(
    source: &'a syn::Variant,
    outer: &Serde,
    errors: &mut Errors,
) -> Option<Variant<'a>> {
    let about = about(&source.attrs, errors);
    let serde = &about.serde;
    if serde.skip {
        return None;
    }
    Some(Variant {
        ident: &source.ident,
        name: wire_name(&source.ident, serde, outer.rename_all, Case::variant),
        payload: payload(&source.fields, serde, outer.rename_all_fields, errors),
        about,
    })
}

fn payload<'a>(
    source: &'a Fields,
    owner: &Serde,
    inherited: Option<Case>,
    errors: &mut Errors,
) -> Payload<'a> {
    let case = owner.rename_all.or(inherited);
    let mut fields: Vec<Field> = source
        .iter()
        .zip(source.members())
        .map(|(source, member)| field(source, member, case, errors))
        .filter(|field| !field.about.serde.skip)
        .collect();
    match source {
        Fields::Unit => Payload::Unit,
        Fields::Named(_) if !owner.transparent => Payload::Named(fields),
        _ if fields.len() == 1 && (owner.transparent || source.len() == 1) => {
            Payload::Newtype(Box::new(fields.remove(0)))
        }
        _ => {
            let message = "only a single unnamed field has a shape; give these fields names";
            errors.at(source, message);
            Payload::Refused
        }
    }
}

fn field<'a>(
    source: &'a syn::Field,
    member: Member,
    case: Option<Case>,
    errors: &mut Errors,
) -> Field<'a> {
    let about = about(&source.attrs, errors);
    let name = match &member {
        Member::Named(ident) => wire_name(ident, &about.serde, case, Case::field),
        Member::Unnamed(index) => LitStr::new("", index.span),
    };
    Field {
        member,
        name,
        ty: &source.ty,
        about,
    }
}

fn wire_name(
    ident: &Ident,
    serde: &Serde,
    case: Option<Case>,
    rename: fn(Case, &str) -> String,
) -> LitStr {
    serde.rename.clone().unwrap_or_else(|| {
        let name = ident.unraw().to_string();
        let renamed = case.map(|case| rename(case, &name));
        LitStr::new(&renamed.unwrap_or(name), ident.span())
    })
}
