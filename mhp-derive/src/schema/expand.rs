//! Writes the `Schema` impl.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Generics, parse_quote};

use super::parse::{About, Body, Field, Item, Payload, Variant};
use super::serde::{Fallback, Serde};

pub(super) fn implementation(item: &Item) -> TokenStream {
    let serde = &item.about.serde;
    let (shape, notes) = match &item.body {
        Body::Struct(body) => (payload(body, None, serde), item.about.notes.clone()),
        Body::Enum(variants) => (enumeration(variants, serde), enum_notes(item, variants)),
    };
    let (keys, notes) = (&item.about.keys, notes.iter());
    let constant = match &item.body {
        Body::Struct(Payload::Newtype(field)) if serde.transparent => {
            let ty = field.ty;
            Some(quote!(const OPTIONAL: bool = <#ty as ::mhp::Schema>::OPTIONAL;))
        }
        Body::Struct(Payload::Named(fields)) => {
            let names = fields.iter().map(|field| &field.name);
            let option = quote!(::core::option::Option);
            Some(
                quote!(const FIELDS: #option<&'static [&'static str]> = #option::Some(&[#(#names),*]);),
            )
        }
        _ => None,
    };
    let items = quote! {
        #constant

        fn shape() -> ::mhp::shape::Shape {
            ::mhp::__derive::bounded::<Self>(|| #shape #keys #(.notes(#notes))*)
        }
    };
    impl_schema(item.input, &bounded_generics(item), &items)
}

/// Stands in after an error, so that each use of the type does not add another.
pub(super) fn stub(input: &DeriveInput) -> TokenStream {
    let items = quote! {
        fn shape() -> ::mhp::shape::Shape {
            ::core::unreachable!()
        }
    };
    impl_schema(input, &input.generics, &items)
}

fn impl_schema(input: &DeriveInput, generics: &Generics, items: &TokenStream) -> TokenStream {
    let ident = &input.ident;
    let (parameters, arguments, conditions) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters ::mhp::Schema for #ident #arguments #conditions {
            #items
        }
    }
}

/// Asks of a generic type's fields just what the impl uses.
fn bounded_generics(item: &Item) -> Generics {
    let mut generics = item.input.generics.clone();
    if generics.params.is_empty() {
        return generics;
    }
    let conditions = &mut generics.make_where_clause().predicates;
    let shared = &item.about.serde.default;
    if let Some(Fallback::Trait) = shared {
        conditions.push(parse_quote!(Self: ::core::default::Default));
    }
    for Field { ty, about, .. } in item.fields() {
        conditions.push(parse_quote!(#ty: ::mhp::Schema));
        if about.serde.default.is_some() || shared.is_some() {
            conditions.push(parse_quote!(#ty: ::mhp::__derive::Serializable));
        }
        if let Some(Fallback::Trait) = about.serde.default {
            conditions.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    generics
}

/// `tag` is a field to put ahead of the named ones.
fn payload(payload: &Payload, tag: Option<TokenStream>, owner: &Serde) -> TokenStream {
    match payload {
        Payload::Unit | Payload::Refused => quote!(<() as ::mhp::Schema>::shape()),
        Payload::Newtype(field) => {
            let (ty, refinements) = (field.ty, refinements(&field.about));
            quote!(<#ty as ::mhp::Schema>::shape() #refinements)
        }
        Payload::Named(fields) => object(
            tag.into_iter()
                .chain(fields.iter().map(|one| field(one, owner))),
        ),
    }
}

fn object(fields: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let fields = fields.into_iter();
    quote!(::mhp::__derive::object([#(#fields),*]))
}

fn refinements(about: &About) -> TokenStream {
    let (keys, notes) = (&about.keys, about.notes.iter());
    quote!(#keys #(.notes(#notes))*)
}

fn field(field: &Field, owner: &Serde) -> TokenStream {
    let Field {
        member,
        name,
        ty,
        about,
    } = field;
    let refinements = refinements(about);
    let plain = quote!(::mhp::__derive::field::<#ty>(#name, |__shape| __shape #refinements));
    let default = match (&about.serde.default, &owner.default) {
        _ if about.keys.find("default").is_some() => return plain,
        (None, None) => return plain,
        (Some(Fallback::Function(function)), _) => quote!(#function()),
        (Some(Fallback::Trait), _) => quote!(<#ty as ::core::default::Default>::default()),
        (None, Some(Fallback::Function(function))) => quote!(#function().#member),
        (None, Some(Fallback::Trait)) => {
            quote!(<Self as ::core::default::Default>::default().#member)
        }
    };
    quote_spanned!(ty.span()=> ::mhp::__derive::serde_default::<#ty>(#plain, &#default))
}

fn enumeration(variants: &[Variant], serde: &Serde) -> TokenStream {
    let (names, objects): (Vec<_>, Vec<_>) = variants
        .iter()
        .partition(|variant| is_bare_name(variant, serde));
    let strings = (!names.is_empty()).then(|| {
        let names = names.iter().map(|variant| &variant.name);
        quote!(::mhp::__derive::names(&[#(#names),*]))
    });
    match strings {
        Some(strings) if objects.is_empty() => strings,
        _ => {
            let objects = objects.iter().map(|variant| tagged(variant, serde));
            let shapes = strings.into_iter().chain(objects);
            quote!(::mhp::__derive::union([#(#shapes),*]))
        }
    }
}

/// Whether serde writes this variant as a string.
fn is_bare_name(variant: &Variant, serde: &Serde) -> bool {
    serde.tag.is_none() && matches!(variant.payload, Payload::Unit)
}

/// A variant that serde writes as an object. Its first field tells it from the others.
fn tagged(variant: &Variant, serde: &Serde) -> TokenStream {
    let name = &variant.name;
    let required = |key, shape| quote!(::mhp::__derive::required(#key, #shape));
    let tag = |key| required(key, quote!(::mhp::__derive::names(&[#name])));
    let contents = |tag| payload(&variant.payload, tag, &variant.about.serde);
    let shape = match (&serde.tag, &serde.content, &variant.payload) {
        (None, ..) => object([required(name, contents(None))]),
        (Some(key), _, Payload::Unit) => object([tag(key)]),
        (Some(key), Some(content), _) => object([tag(key), required(content, contents(None))]),
        (Some(key), None, _) => contents(Some(tag(key))),
    };
    let refinements = refinements(&variant.about);
    quote!(#shape #refinements)
}

/// A string has no shape of its own to hold its variant's notes, so they join the enum's.
fn enum_notes(item: &Item, variants: &[Variant]) -> Option<String> {
    let of_variants = variants
        .iter()
        .filter(|variant| is_bare_name(variant, &item.about.serde))
        .filter_map(|variant| {
            let notes = variant.about.notes.as_ref()?;
            Some(format!("- {}: {notes}", variant.name.value()))
        });
    let lines: Vec<String> = item
        .about
        .notes
        .iter()
        .cloned()
        .chain(of_variants)
        .collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
