//! Text formats: bounded JSON, canonical JSON, YAML and dates.

pub(crate) mod calendar;
pub(crate) mod canonical;
mod finite;
pub(crate) mod json;
mod libyaml;
pub(crate) mod lines;
pub(crate) mod png;
mod quoting;
mod suggest;
pub(crate) mod yaml;
pub(crate) mod yaml11;

pub(crate) use quoting::Quoting;
pub(crate) use suggest::{did_you_mean, nearest};
