//! Writes the keys and the `Driver` impl.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

use super::bind::{self, Binder, duration, typed, variant};
use super::holes;
use super::model::{Capability, Device, Estop, Kind, Stopped, says};
use super::types::Types;

pub(super) fn implementation(device: &Device) -> TokenStream {
    let (link, types) = (&checked_link(device), &Types::check(device));
    let by_field = device.capabilities.iter().map(|it| (it.field, it));
    let by_field: HashMap<_, _> = by_field.collect();
    // One function each, since the compiler's cost grows faster than a function's length.
    let (calls, binders): (Vec<_>, Vec<_>) = (device.capabilities.iter())
        .flat_map(|it| it.channels().into_iter().map(move |channel| (it, channel)))
        .enumerate()
        .map(|(index, (capability, channel))| {
            let name = format_ident!("__mhp_bind_{index}");
            let binder = Binder {
                capability,
                channel,
                link,
                types,
                by_field: &by_field,
            };
            let body = binder.body();
            let function = quote! {
                #[doc(hidden)]
                fn #name(&self, __bindings: &mut ::mhp::driver::Bindings<Self>) { #body }
            };
            (quote!(self.#name(&mut __bindings);), function)
        })
        .unzip();
    let (class, identity, stop) = (&device.class, identity(device), stop(device, link));
    let bindings = quote! {
        let mut __bindings = ::mhp::driver::Bindings::<Self>::new(#class);
        #identity
        #stop
        #(#calls)*
        __bindings
    };
    let keys = device.capabilities.iter().map(|it| key(it, device, types));
    let holes = (device.capabilities.iter())
        .filter(|_| !device.is_generic())
        .map(|it| holes::assertions(it, types));
    let checks = &types.checks;
    let items = quote!(#checks #(#keys)* #(#binders)*);
    impls(device, &items, link, &quote!(#(#holes)* #bindings))
}

/// Reports `errors`, and gives the link and the keys types that add none wherever they are used.
pub(super) fn stub(device: &Device, errors: &TokenStream) -> TokenStream {
    let unknown = |ty| quote!(::mhp::__derive::Checked<#ty, __FAILED>);
    let (visibility, key) = (&device.input.vis, unknown(quote!(())));
    let fields = device.capabilities.iter().map(|it| it.field);
    let names = (fields.chain(device.unreadable.iter().copied())).map(key_name);
    let nothing = quote!(::core::unreachable!());
    let keys = quote!(#(#visibility const #names: #key = #nothing;)*);
    let impls = impls(device, &keys, &unknown(link(device)), &nothing);
    quote! {
        const _: () = {
            const __FAILED: bool = { #errors };
            #impls
        };
    }
}

fn link(device: &Device) -> TokenStream {
    match &device.link {
        Some(link) => quote!(#link),
        None => quote!(::mhp::link::NoLink),
    }
}

/// So that a wrong link is one error, and not one more for each template and handler.
fn checked_link(device: &Device) -> TokenStream {
    let (link, derived) = (link(device), quote!(::mhp::__derive));
    let check = match device.has_templates() {
        true => quote!(is_text_link),
        false => quote!(is_link),
    };
    match device.is_generic() {
        true => link,
        false => quote!(#derived::Checked<#link, { #derived::#check::<#link>() }>),
    }
}

fn impls(
    device: &Device,
    items: &TokenStream,
    checked_link: &TokenStream,
    bindings: &TokenStream,
) -> TokenStream {
    let (ident, link) = (&device.input.ident, link(device));
    let (parameters, arguments, conditions) = device.input.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #ident #arguments #conditions {
            #items
        }

        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters ::mhp::Driver for #ident #arguments #conditions {
            #[cfg(doc)]
            type Link = #link;
            #[cfg(not(doc))]
            type Link = #checked_link;

            fn bindings(&self) -> ::mhp::driver::Bindings<Self> {
                #bindings
            }
        }
    }
}

/// The API docs show its types as they were written.
fn key(capability: &Capability, device: &Device, types: &Types) -> TokenStream {
    let [written, checked] = [&Types::default(), types].map(|it| key_with(capability, device, it));
    quote!(#[cfg(doc)] #written #[cfg(not(doc))] #checked)
}

fn key_with(capability: &Capability, device: &Device, types: &Types) -> TokenStream {
    let (value, result) = (
        types.of(&capability.ty.value),
        types.of(&capability.ty.result),
    );
    let rules = rules(capability, device);
    let ty = match capability.kind {
        Kind::Signal => quote!(::mhp::driver::SignalKey<Self, #value>),
        Kind::Setting => quote!(::mhp::driver::SettingKey<Self, #value, #rules>),
        Kind::Action => quote!(::mhp::driver::ActionKey<Self, #value, #result, #rules>),
    };
    let each = capability
        .wire_names()
        .map(|name| quote!(<#ty>::new(#name)));
    let (noun, first) = (capability.kind.attribute(), capability.wire_name(Some(1)));
    let (summary, definition) = match capability.ty.channels {
        Some(count) => (
            format!("The keys of {count} {noun}s, from `{first}` on."),
            quote!([#ty; #count] = [#(#each),*]),
        ),
        None => (
            format!("The key of the {noun} `{first}`."),
            quote!(#ty = #(#each)*),
        ),
    };
    let name = key_name(capability.field);
    let (visibility, notes) = (&device.input.vis, capability.notes.iter());
    quote! {
        #[doc = #summary]
        #(#[doc = ""] #[doc = #notes])*
        #[allow(dead_code)]
        #visibility const #name: #definition;
    }
}

fn key_name(field: &Ident) -> Ident {
    Ident::new(&field.unraw().to_string().to_uppercase(), field.span())
}

fn rules(capability: &Capability, device: &Device) -> TokenStream {
    let approval = if capability.is_forbidden() {
        quote!(::mhp::driver::Forbidden)
    } else if says(&capability.approval, "confirm") || capability.endangers(device) {
        quote!(::mhp::request::NeedsApproval)
    } else {
        quote!(::mhp::request::Cleared)
    };
    let during_job = capability.may_run_during_job();
    let pausable = capability.keys.has("pausable");
    let cancellable = capability.keys.has("cancellable");
    quote!(::mhp::driver::Rules<#approval, #during_job, #pausable, #cancellable>)
}

fn identity(device: &Device) -> TokenStream {
    let (id, make, model) = (device.id.iter(), device.make.iter(), device.model.iter());
    let notes = device.notes.iter();
    let (risk, action) = (
        device.risk.iter(),
        device.watchdog_action.iter().map(variant),
    );
    let watchdog = device.watchdog_s.iter().map(duration);
    let (keys, values): (Vec<_>, Vec<_>) = (device.link_config.iter())
        .map(|(key, value)| (key.unraw().to_string(), value))
        .unzip();
    let some = quote!(::core::option::Option::Some);
    quote! {
        let __device = __bindings.descriptor();
        #(__device.id = #id.into();)*
        #(__device.make = #some(#make.into());)*
        #(__device.model = #some(#model.into());)*
        #(__device.notes = #some(#notes.into());)*
        #(__device.risk = ::mhp::driver::Risk::#risk;)*
        #(__device.safety.watchdog = #some(#watchdog);)*
        #(__device.safety.watchdog_action = ::mhp::driver::WatchdogAction::#action;)*
        #(__bindings.link_default(#keys, #values);)*
    }
}

fn stop(device: &Device, link: &TokenStream) -> Option<TokenStream> {
    let handler = |handler, gives| {
        let stopper = quote!(&::mhp::Stopper<#link>);
        typed(handler, &[stopper], &gives)
    };
    let observation = match device.stopped.as_ref()? {
        Stopped::Unobservable => quote!(unobservable()),
        Stopped::Query(text, reply) => {
            let query = bind::query(text, reply.as_ref(), None, None);
            quote_spanned!(text.span()=> query(#query))
        }
        Stopped::Handler(read) => {
            let read = handler(read, quote!(bool));
            quote!(by(#read))
        }
    };
    let patience = device.stopped_within_s.iter().map(duration);
    let stopped = quote!(::mhp::driver::Observation::<Self>::#observation #(.within(#patience))*);
    let call = match device.estop.as_ref()? {
        Estop::Commands(texts) => {
            let commands = bind::commands(texts, None, None, None);
            let method = bind::method_at("command_estop", &texts[0]);
            quote!(#method(#commands, #stopped))
        }
        Estop::Handler(stop) => {
            let stop = handler(stop, quote!(()));
            quote!(__bindings.estop(#stop, #stopped))
        }
    };
    Some(quote!(#call;))
}
