//! The method store, through its public interface.

mod bench;
mod check;
mod durability;
mod finding;
mod freshness;
mod python;
mod running;
mod spelling;
mod stored;
mod versions;
