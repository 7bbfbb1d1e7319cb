//! Reads the keys.

use syn::{LitStr, Meta, Path, Result};

use super::operand::{Known, Operand};
use crate::attrs;
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct ShapeKeys {
    /// The names of the keys that were read, for errors to point at.
    pub(super) given: Vec<Path>,
    pub(super) unit: Option<LitStr>,
    pub(super) min: Option<Operand>,
    pub(super) max: Option<Operand>,
    pub(super) one_of: Vec<Operand>,
    pub(super) resolution: Option<Operand>,
    pub(super) min_len: Option<Operand>,
    pub(super) max_len: Option<Operand>,
    pub(super) max_bytes: Option<Operand>,
    pub(super) source: Option<LitStr>,
    pub(super) operator_required: bool,
    pub(super) default: Option<Operand>,
    /// Not among the `NAMES`, as only a device's field has one. It is checked as a default is.
    pub(super) initial: Option<Operand>,
}

impl ShapeKeys {
    pub(crate) const NAMES: &[&str] = &[
        "unit",
        "min",
        "max",
        "one_of",
        "resolution",
        "min_len",
        "max_len",
        "max_bytes",
        "source",
        "operator_required",
        "default",
    ];

    /// Reads those of `keys` that are in [`Self::NAMES`], and passes over the rest.
    pub(crate) fn read<'a>(keys: impl IntoIterator<Item = &'a Meta>, errors: &mut Errors) -> Self {
        let mut read = Self::default();
        for key in keys {
            errors.keep(read.set(key));
        }
        read
    }

    /// The name of `key` as the author wrote it, if it was given.
    pub(crate) fn find(&self, key: &str) -> Option<&Path> {
        self.given.iter().find(|path| path.is_ident(key))
    }

    fn set(&mut self, key: &Meta) -> Result<()> {
        match attrs::name(key).as_str() {
            "unit" => self.unit = Some(attrs::text(key)?),
            "min" => self.min = Some(number(key)?),
            "max" => self.max = Some(number(key)?),
            "one_of" => self.one_of = attrs::list(key)?.iter().map(Operand::new).collect(),
            "resolution" => self.resolution = Some(number(key)?),
            "min_len" => self.min_len = Some(count(key)?),
            "max_len" => self.max_len = Some(count(key)?),
            "max_bytes" => self.max_bytes = Some(count(key)?),
            "source" => self.source = Some(attrs::text(key)?),
            "operator_required" => self.operator_required = attrs::flag(key).map(|()| true)?,
            "default" => self.default = Some(Operand::new(attrs::value(key, "5")?)),
            "initial" => self.initial = Some(Operand::new(attrs::value(key, "5")?)),
            _ => return Ok(()),
        }
        self.given.push(key.path().clone());
        Ok(())
    }
}

fn number(key: &Meta) -> Result<Operand> {
    let written = attrs::value(key, "2.5")?;
    let operand = Operand::new(written);
    if operand.known.is_some() && operand.number().is_none() {
        return Err(attrs::malformed(key, written, "needs a number", " = 2.5"));
    }
    Ok(operand)
}

fn count(key: &Meta) -> Result<Operand> {
    let written = attrs::value(key, "8")?;
    let operand = Operand::new(written);
    match operand.known {
        None | Some(Known::Whole(0..)) => Ok(operand),
        _ => Err(attrs::malformed(key, written, "needs a count", " = 8")),
    }
}
