//! The link of a driver that has none.

use std::convert::Infallible;

use super::{Link, Reader, Setup};
use crate::request::Target;

/// No link: handlers reach the instrument by their own means.
///
/// The runtime cannot see their effects, so each whole handler counts as one: any error latches
/// `fault`, and no stop can be observed. Refuse requests in `validate`, or use a
/// [`Vendor`](super::Vendor) link.
///
/// [`driver`](crate::driver) has an example.
#[derive(Debug)]
pub struct NoLink;

impl Target for NoLink {
    type Right = Reader<Self>;
}

impl Link for NoLink {
    type Transport = Infallible;
    const BLOCKS: &[&str] = &[];
    const SEES_EFFECTS: bool = false;

    fn build(setup: Setup, _: Option<Infallible>) -> Result<Self, String> {
        match setup.0.get("address") {
            Some(_) => Err("this driver has no link; leave out --link".into()),
            None => Ok(Self),
        }
    }

    fn is_connected(&self) -> bool {
        true
    }
}
