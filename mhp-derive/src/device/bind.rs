//! Writes the calls of `Bindings` that add one capability.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr};

use super::model::{Capability, Interlock, Kind, for_channel};
use super::types::Types;

/// A capability, or one channel of it.
pub(super) struct Binder<'a> {
    pub(super) capability: &'a Capability<'a>,
    pub(super) channel: Option<usize>,
    pub(super) link: &'a TokenStream,
    pub(super) types: &'a Types,
    pub(super) by_field: &'a HashMap<&'a Ident, &'a Capability<'a>>,
}

impl Binder<'_> {
    pub(super) fn body(&self) -> TokenStream {
        let Capability { field, ty, .. } = self.capability;
        let (value, result) = (self.value(), self.types.of(&ty.result));
        let index = self.channel.iter().map(|number| number - 1);
        let (field_type, binding) = match self.capability.kind {
            Kind::Signal => (quote!(Signal<#value>), self.signal()),
            Kind::Setting => (quote!(Setting<#value>), self.setting()),
            Kind::Action => (quote!(Action<#value, #result>), self.action()),
        };
        let place = quote!(self.#field #([#index])*);
        let borrowed = quote_spanned!(ty.written.span()=> &#place);
        quote! {
            let __field: &::mhp::#field_type = #borrowed;
            #binding
        }
    }

    fn signal(&self) -> TokenStream {
        let it = self.capability;
        let (name, shape, value) = (self.name(), self.shape(), &self.value());
        let consumes = it.keys.has("consumes");
        let (poll, max_age) = (it.poll_s.iter(), it.max_age_s.iter());
        let (poll, max_age) = (poll.map(duration), max_age.map(duration));
        let call = match (&it.query, &it.handler) {
            (Some(text), _) => {
                let query = query(text, it.reply.as_ref(), it.timeout_s, self.channel);
                let method = method_at("query_signal", text);
                quote!(#method(__spec, #query))
            }
            (_, Some(read)) => {
                let link = self.link;
                let read = self.handler(
                    read,
                    &[quote!(&::mhp::Reader<#link>)],
                    None,
                    &quote!(#value),
                );
                quote!(__bindings.signal::<#value>(__spec, #read))
            }
            _ => quote!(__bindings.cell_signal(__spec, __field)),
        };
        let initial = it.shape.initial(value).into_iter();
        quote! {
            let mut __spec = ::mhp::driver::SignalSpec::new(#name, #shape);
            __spec.consumes = #consumes;
            #(__spec.poll = ::core::option::Option::Some(#poll);)*
            #(__spec.max_age = ::core::option::Option::Some(#max_age);)*
            #call.keep_in(__field) #(.initial(#initial))*;
        }
    }

    fn setting(&self) -> TokenStream {
        let it = self.capability;
        let (name, shape, value) = (self.name(), self.shape(), &self.value());
        let call = match (&it.commands, &it.handler) {
            (Some(texts), _) => {
                let reply = it.reply.as_ref().filter(|_| it.query.is_none());
                self.templated("command_setting", texts, reply)
            }
            (_, Some(write)) => {
                let write =
                    self.handler(write, &[self.control()], Some(quote!(#value)), &quote!(()));
                quote!(__bindings.setting::<#value>(__spec, #write))
            }
            _ => quote!(__bindings.cell_setting(__spec, __field)),
        };
        let read_back = it.query.as_ref().map(|text| {
            let query = query(text, it.reply.as_ref(), it.timeout_s, self.channel);
            let method = ident_at("read_back", text);
            quote!(.#method(#query))
        });
        let (guard, validate) = (self.guard(), self.validate());
        let initial = it.shape.initial(value).into_iter();
        quote! {
            let mut __spec = ::mhp::driver::SettingSpec::new(#name, #shape);
            #guard
            #call.keep_in(__field) #(.initial(#initial))* #read_back #validate;
        }
    }

    fn action(&self) -> TokenStream {
        let it = self.capability;
        let (name, params, result) = (self.name(), self.value(), self.types.of(&it.ty.result));
        let call = match (&it.commands, &it.handler) {
            (Some(texts), _) => self.templated("command_action", texts, it.reply.as_ref()),
            (_, Some(run)) => {
                let context = [self.control(), quote!(&::mhp::Job)];
                let run = self.handler(run, &context, Some(quote!(#params)), &quote!(#result));
                quote!(__bindings.action::<#params, #result>(__spec, #run))
            }
            _ => quote!(__bindings.forbidden_action(__spec)),
        };
        let flags = ["long", "pausable", "cancellable", "methods"].into_iter();
        let flags = (flags.filter(|flag| it.keys.has(flag))).map(|flag| format_ident!("{flag}"));
        let (guard, validate, notes) = (self.guard(), self.validate(), it.notes.iter());
        quote! {
            let mut __spec = ::mhp::driver::ActionSpec::new(
                #name,
                <#params as ::mhp::Schema>::shape(),
                <#result as ::mhp::Schema>::shape(),
            );
            #(__spec.notes = ::core::option::Option::Some(#notes.into());)*
            #(__spec.#flags = true;)*
            #guard
            #call #validate;
        }
    }

    fn value(&self) -> TokenStream {
        self.types.of(&self.capability.ty.value)
    }

    fn control(&self) -> TokenStream {
        let link = self.link;
        quote!(::mhp::Control<#link>)
    }

    fn name(&self) -> String {
        self.capability.wire_name(self.channel)
    }

    fn shape(&self) -> TokenStream {
        let it = self.capability;
        let (value, keys, notes) = (self.value(), &it.shape, it.notes.iter());
        quote!(<#value as ::mhp::Schema>::shape() #keys #(.notes(#notes))*)
    }

    fn templated(&self, method: &str, texts: &[LitStr], reply: Option<&LitStr>) -> TokenStream {
        let commands = commands(texts, reply, self.capability.timeout_s, self.channel);
        let method = method_at(method, &texts[0]);
        quote!(#method(__spec, #commands))
    }

    fn guard(&self) -> TokenStream {
        let it = self.capability;
        let (approval, risk) = (it.approval.iter().map(variant), it.risk.iter());
        let during_job = it.may_run_during_job();
        let interlocks = it.interlocks.iter().flat_map(|interlock| match interlock {
            Interlock::Field(field) => self.by_field[field].wire_names().collect(),
            Interlock::WireName(name) => vec![for_channel(name, self.channel)],
        });
        quote! {
            #(__spec.guard.approval = ::mhp::driver::Approval::#approval;)*
            #(__spec.guard.risk = ::mhp::driver::Risk::#risk;)*
            #(__spec.guard.interlocks.push(#interlocks.into());)*
            __spec.guard.during_job = #during_job;
        }
    }

    fn validate(&self) -> Option<TokenStream> {
        let (check, value) = (self.capability.validate.as_ref()?, self.value());
        let check = self.handler(check, &[], Some(quote!(&#value)), &quote!(()));
        Some(quote!(.validate::<#value>(#check)))
    }

    /// Fits the author's function to `Bindings`. It takes `&self`, the `context`, the channel's
    /// number if there is one, and the `input` unless that is `()`.
    fn handler(
        &self,
        function: &Expr,
        context: &[TokenStream],
        input: Option<TokenStream>,
        gives: &TokenStream,
    ) -> TokenStream {
        let names: Vec<_> = (0..context.len())
            .map(|index| format_ident!("__context_{index}"))
            .collect();
        let received = input.is_some().then(|| quote!(__input));
        let input = input.filter(|_| self.capability.takes_input());
        let passed = input.is_some().then(|| quote!(__input));
        let channel = self.channel.iter();
        let takes = (context.iter().cloned()).chain(self.channel.map(|_| quote!(usize)));
        let function = typed(function, &takes.chain(input).collect::<Vec<_>>(), gives);
        quote!(|__self, #(#names,)* #received| (#function)(__self, #(#names,)* #(#channel,)* #passed))
    }
}

/// A method of the bindings, placed so that a link that cannot carry `template` is reported there.
pub(super) fn method_at(name: &str, template: &LitStr) -> TokenStream {
    let name = ident_at(name, template);
    quote_spanned!(name.span()=> __bindings.#name)
}

fn ident_at(name: &str, template: &LitStr) -> Ident {
    Ident::new(name, Span::call_site().located_at(template.span()))
}

/// As a function pointer, so that a wrong signature is one error that shows the right one.
pub(super) fn typed(function: &Expr, takes: &[TokenStream], gives: &TokenStream) -> TokenStream {
    quote!({
        let __handler: fn(&Self, #(#takes),*) -> ::core::result::Result<#gives, ::mhp::Fault> =
            #function;
        __handler
    })
}

pub(super) fn query(
    text: &LitStr,
    reply: Option<&LitStr>,
    timeout_s: Option<f64>,
    channel: Option<usize>,
) -> TokenStream {
    let (text, options) = (
        for_channel(text, channel),
        options(reply, timeout_s, channel),
    );
    quote!(::mhp::driver::Query::new(#text) #options)
}

pub(super) fn commands(
    texts: &[LitStr],
    reply: Option<&LitStr>,
    timeout_s: Option<f64>,
    channel: Option<usize>,
) -> TokenStream {
    let texts = texts.iter().map(|text| for_channel(text, channel));
    let options = options(reply, timeout_s, channel);
    quote!(::mhp::driver::Commands::new([#(#texts),*]) #options)
}

fn options(reply: Option<&LitStr>, timeout_s: Option<f64>, channel: Option<usize>) -> TokenStream {
    let reply = reply.iter().map(|reply| for_channel(reply, channel));
    let timeout = timeout_s.iter().map(duration);
    quote!(#(.reply(#reply))* #(.timeout(#timeout))*)
}

pub(super) fn duration(seconds: &f64) -> TokenStream {
    quote!(::core::time::Duration::from_secs_f64(#seconds))
}

/// `confirm` as `Confirm`.
pub(super) fn variant(word: &Ident) -> Ident {
    let mut name = word.to_string();
    name[..1].make_ascii_uppercase();
    Ident::new(&name, word.span())
}
