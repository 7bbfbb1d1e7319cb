//! The lab, over simulators in child processes. Two `Lab`s on one home stand for two processes:
//! they share nothing but its files, locks and sockets.

mod debts;
mod fleet;
mod home;
mod log;
mod plans;
mod stops;
