//! Large results and images: the transaction, the store's bounds and the PNG check.

mod camera;
mod images;
mod store;
mod transaction;
