//! MHP over real pipes, as any client in any language sees it.

mod actions;
mod frames;
mod leases;
mod lossy;
mod methods;
mod replay;
mod rig;
mod stirrer;
mod stopping;
