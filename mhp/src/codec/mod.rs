//! Text formats: bounded JSON, canonical JSON and YAML.

mod suggest;

pub(crate) use suggest::{did_you_mean, nearest};
