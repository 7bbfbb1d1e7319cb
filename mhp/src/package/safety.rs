//! Lays a file's approvals, interlocks, risk and watchdog over a driver's.

use std::time::Duration;

use super::Finding;
use super::keys;
use super::reader::{Against, Reader};
use crate::codec::did_you_mean;
use crate::codec::yaml::Node;
use crate::driver::{Approval, Guard, Risk, SafetySpec, SignalSpec, WatchdogAction};
use crate::shape::Kind;

const APPROVALS: [(&str, Approval); 3] = [
    ("auto", Approval::Auto),
    ("confirm", Approval::Confirm),
    ("forbid", Approval::Forbid),
];
const RISKS: [(&str, Risk); 4] = [
    ("R0", Risk::R0),
    ("R1", Risk::R1),
    ("R2", Risk::R2),
    ("R3", Risk::R3),
];
const WATCHDOG_ACTIONS: [(&str, WatchdogAction); 2] = [
    ("estop", WatchdogAction::Estop),
    ("release", WatchdogAction::Release),
];
/// From a millisecond to a year.
const WATCHDOG_SECONDS: std::ops::RangeInclusive<f64> = 0.001..=365.0 * 86_400.0;

impl Reader<'_> {
    pub fn guard(&mut self, entry: &Node, guard: &mut Guard, signals: &[SignalSpec]) {
        for key in keys::GUARD {
            self.guard_key(entry, key, guard, signals);
        }
    }

    pub fn guard_key(
        &mut self,
        entry: &Node,
        key: &str,
        guard: &mut Guard,
        signals: &[SignalSpec],
    ) {
        match key {
            "approval" => self.raise(entry, key, &APPROVALS, &mut guard.approval),
            "risk" => self.risk(entry, &mut guard.risk),
            _ => self.interlocks(entry, guard, signals),
        }
    }

    fn interlocks(&mut self, entry: &Node, guard: &mut Guard, signals: &[SignalSpec]) {
        for (node, name) in self.names(entry, "interlocks") {
            let may_be_the_drivers = self.against == Against::AnyDriver
                && (signals.iter().find(|signal| signal.name == name))
                    .is_none_or(|signal| matches!(signal.shape.kind, Kind::Json { .. }));
            if let Some(finding) = interlock_problem(&name, signals).filter(|_| !may_be_the_drivers)
            {
                self.report(node, finding);
            } else if !guard.interlocks.contains(&name) {
                guard.interlocks.push(name);
            }
        }
    }

    pub fn risk(&mut self, map: &Node, risk: &mut Risk) {
        self.raise(map, "risk", &RISKS, risk);
    }

    fn raise<T: Copy + Ord>(&mut self, map: &Node, key: &str, levels: &[(&str, T)], level: &mut T) {
        let Some((node, new)) = self.choice(map, key, levels) else {
            return;
        };
        if let Some((old, _)) = levels.iter().find(|(_, old)| old == level && new < *old) {
            let cause = format!("this lowers `{key}`, which is already {old}");
            self.error(
                node,
                cause,
                format!("rules may only tighten: write `{key}: {old}`"),
            );
        }
        *level = new.max(*level);
    }

    pub fn safety(&mut self, map: &Node, safety: &mut SafetySpec) {
        self.open_keys(map, &[keys::SAFETY]);
        self.names(map, "interlocks");
        match self.flag(map, "estop") {
            Some((_, estop)) if self.declares() => safety.estop = estop,
            Some((node, true)) if !safety.estop => {
                self.error(
                    node,
                    "the driver has no stop",
                    "write `estop: false`, or give the driver one",
                );
            }
            Some((node, false)) if safety.estop => {
                self.error(
                    node,
                    "the driver has a stop, which stays on",
                    "write `estop: true`",
                );
            }
            _ => {}
        }
        let stops = safety.watchdog.is_some() && safety.watchdog_action == WatchdogAction::Estop;
        match self.choice(map, "watchdog_action", &WATCHDOG_ACTIONS) {
            Some((node, WatchdogAction::Release)) if stops => self.error(
                node,
                "the driver's watchdog stops the device, and `release` would not",
                "remove `watchdog_action`",
            ),
            Some((_, action)) => safety.watchdog_action = action,
            None => {}
        }
        if let Some(node) = map.entry("watchdog_s") {
            self.watchdog(node, &mut safety.watchdog);
        }
    }

    fn watchdog(&mut self, node: &Node, watchdog: &mut Option<Duration>) {
        let mut new = None;
        if !node.is_null() {
            let Some(seconds) = self.number(node).and_then(|number| number.as_f64()) else {
                return;
            };
            if !WATCHDOG_SECONDS.contains(&seconds) {
                let fix = "give from 0.001 seconds to a year, or null for no watchdog";
                return self.error(node, format!("a watchdog cannot be {seconds} seconds"), fix);
            }
            new = Some(Duration::from_secs_f64(seconds));
        }
        match *watchdog {
            Some(old) if new.is_none_or(|new| new > old) => {
                let seconds = old.as_secs_f64();
                let cause =
                    format!("this is looser than the driver's watchdog of {seconds} seconds");
                self.error(node, cause, format!("use {seconds} or less"));
            }
            _ => *watchdog = new,
        }
    }
}

/// Why `name` cannot be an interlock, if it cannot.
pub(super) fn interlock_problem(name: &str, signals: &[SignalSpec]) -> Option<Finding> {
    let is_boolean = |signal: &&SignalSpec| matches!(signal.shape.kind, Kind::Boolean);
    let cause = match signals.iter().find(|signal| signal.name == name) {
        Some(signal) if is_boolean(&signal) => return None,
        Some(_) => format!("the interlock `{name}` is not a boolean signal"),
        None => format!("the interlock `{name}` is not a signal"),
    };
    let booleans = signals
        .iter()
        .filter(is_boolean)
        .map(|signal| signal.name.as_str());
    let hint = did_you_mean(name, booleans);
    Some(Finding::error(
        cause,
        format!("name a boolean signal ({hint})"),
    ))
}
