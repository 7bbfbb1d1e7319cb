//! Text formats: bounded JSON, canonical JSON and YAML.

pub(crate) mod canonical;
mod finite;
pub(crate) mod json;
mod suggest;
pub(crate) mod yaml;
pub(crate) mod yaml11;

pub(crate) use suggest::{did_you_mean, nearest};
