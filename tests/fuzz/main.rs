//! Spoilt input for every parser of ours. None may panic, and what one accepts must be right.

mod dice;
mod files;
mod links;
mod mutate;
mod wire;
