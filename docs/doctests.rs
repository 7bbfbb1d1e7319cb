//! Compiles and runs the Rust blocks of the README and the manual.

#[cfg(doctest)]
#[doc = include_str!("methods.md")]
mod methods {}

#[cfg(all(doctest, feature = "http"))]
#[doc = include_str!("http.md")]
mod http {}

#[cfg(doctest)]
#[doc = include_str!("shapes.md")]
mod shapes {}

#[cfg(doctest)]
#[doc = include_str!("drivers.md")]
mod drivers {}

#[cfg(doctest)]
#[doc = include_str!("links.md")]
mod links {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("requests.md")]
mod requests {}

#[cfg(doctest)]
#[doc = include_str!("serving.md")]
mod serving {}

#[cfg(all(doctest, target_os = "linux"))]
#[doc = include_str!("owned-stdio.md")]
mod owned_stdio {}

#[cfg(doctest)]
#[doc = include_str!("simulators.md")]
mod simulators {}

#[cfg(doctest)]
#[doc = include_str!("artifacts.md")]
mod artifacts {}

#[cfg(doctest)]
#[doc = include_str!("remote.md")]
mod remote {}

#[cfg(doctest)]
#[doc = include_str!("controlled-mcp.md")]
mod controlled_mcp {}

#[cfg(doctest)]
#[doc = include_str!("testing.md")]
mod testing {}

#[cfg(all(doctest, feature = "lab"))]
#[doc = include_str!("fleet.md")]
mod fleet {}

#[cfg(all(doctest, feature = "lab"))]
#[doc = include_str!("run-log.md")]
mod run_log {}

#[cfg(doctest)]
#[doc = include_str!("controlled-gates.md")]
mod controlled_gates {}

#[cfg(all(doctest, feature = "scripts"))]
#[doc = include_str!("scripts.md")]
mod scripts {}

#[cfg(all(doctest, feature = "lab"))]
#[doc = include_str!("lab.md")]
mod lab {}
