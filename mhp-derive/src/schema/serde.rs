//! Reads the serde attributes that a shape can follow, and refuses all others.

use syn::{Attribute, Error, ExprPath, LitStr, Meta, Path, Result};

use super::case::Case;
use crate::attrs;
use crate::errors::Errors;

/// The attributes of a type, variant or field. serde itself says which belong where.
#[derive(Default)]
pub(super) struct Serde {
    pub(super) rename: Option<LitStr>,
    pub(super) rename_all: Option<Case>,
    pub(super) rename_all_fields: Option<Case>,
    pub(super) tag: Option<LitStr>,
    pub(super) content: Option<LitStr>,
    pub(super) default: Option<Fallback>,
    pub(super) skip_serializing_if: Option<LitStr>,
    pub(super) skip: bool,
    pub(super) transparent: bool,
}

/// Where serde gets a value that is left out.
pub(super) enum Fallback {
    Trait,
    Function(ExprPath),
}

impl Serde {
    pub(super) fn read(attributes: &[Attribute], errors: &mut Errors) -> Self {
        let mut serde = Self::default();
        let keys = attrs::all_keys(attributes, "serde", errors);
        let has = |name| keys.iter().any(|key| key.path().is_ident(name));
        serde.skip = has("skip") || has("skip_serializing") && has("skip_deserializing");
        if !serde.skip {
            let outcomes: Vec<_> = keys.iter().map(|key| serde.set(key)).collect();
            // Only the first refusal: keys such as `from` and `into` come in pairs.
            errors.keep(outcomes.into_iter().collect::<Result<()>>());
        }
        serde
    }

    fn set(&mut self, key: &Meta) -> Result<()> {
        match attrs::name(key).as_str() {
            "rename" => self.rename = Some(both_ways(key)?),
            "rename_all" => self.rename_all = Some(Case::parse(&both_ways(key)?)?),
            "rename_all_fields" => self.rename_all_fields = Some(Case::parse(&both_ways(key)?)?),
            "tag" => self.tag = Some(attrs::text(key)?),
            "content" => self.content = Some(attrs::text(key)?),
            "default" if matches!(key, Meta::Path(_)) => self.default = Some(Fallback::Trait),
            "default" => self.default = Some(Fallback::Function(attrs::text(key)?.parse()?)),
            "skip_serializing_if" => self.skip_serializing_if = Some(attrs::text(key)?),
            "transparent" => self.transparent = true,
            "deny_unknown_fields" | "bound" | "borrow" | "crate" | "expecting" => {}
            name => return Err(refusal(name, key.path())),
        }
        Ok(())
    }
}

fn both_ways(key: &Meta) -> Result<LitStr> {
    match key {
        Meta::List(_) => {
            let fault = "must be the same for reading and writing, which share one shape";
            Err(attrs::malformed(key, key, fault, " = \"...\""))
        }
        _ => attrs::text(key),
    }
}

fn refusal(name: &str, key: &Path) -> Error {
    let reason = match name {
        "flatten" => "hides which fields there are; nest the struct, or list its fields here",
        "alias" => "adds a name that a closed shape refuses; remove it, or use `rename`",
        "untagged" => {
            "lets serde read a value as another variant than the one checked; use `tag = \"...\"`"
        }
        "other" => "takes any name, and a shape is closed; list every variant",
        "skip_serializing" | "skip_deserializing" => {
            "makes reading and writing differ; use `skip`, or two types"
        }
        "with" | "serialize_with" | "deserialize_with" => {
            "runs code whose format is unknown; use a newtype that implements `Schema` by hand"
        }
        _ => "changes the format in a way that cannot be derived; implement `Schema` by hand",
    };
    Error::new_spanned(key, format!("`#[serde({name})]` {reason}"))
}
