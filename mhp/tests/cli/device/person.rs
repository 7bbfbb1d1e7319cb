//! What a person does at a terminal: confirming, and Ctrl-C.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use mhp::link::NoLink;
use mhp::{Device, DeviceState, Event, Fault, Stopper};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::{Bench, await_event, finish, pump};

/// A command whose three streams are a terminal.
pub(super) struct Terminal {
    child: Child,
    screen: File,
    shown: Vec<u8>,
}

impl Terminal {
    pub(super) fn run(mut command: Command) -> Self {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
        let end = || File::options().read(true).write(true).open(&name).unwrap();
        command.stdin(end()).stdout(end()).stderr(end());
        Self {
            child: command.env("TERM", "xterm").spawn().unwrap(),
            screen: screen.into(),
            shown: Vec::new(),
        }
    }

    #[track_caller]
    pub(super) fn shows(&mut self, words: &str) -> &mut Self {
        while !String::from_utf8_lossy(&self.shown).contains(words) {
            let mut buffer = [0; 1024];
            let count = self.screen.read(&mut buffer).unwrap_or(0);
            assert!(count > 0, "{}", String::from_utf8_lossy(&self.shown));
            self.shown.extend(&buffer[..count]);
        }
        self
    }

    pub(super) fn types(&mut self, line: &str) -> &mut Self {
        writeln!(self.screen, "{line}").unwrap();
        self
    }

    pub(super) fn interrupt(&mut self) -> &mut Self {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self
    }

    pub(super) fn code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

#[test]
fn a_person_sees_the_request_and_only_their_yes_runs_it() {
    let (bench, probe) = pump(Speed::default());
    let ask = || {
        let mut terminal = Terminal::run(bench.mhp("invoke purge"));
        terminal.shows("run purge on pump-01").shows("[y/N]");
        assert_eq!(bench.device.status().unwrap().lease, None);
        terminal
    };
    assert_eq!(ask().types("").shows("declined").code(), Some(3));
    assert_eq!(ask().interrupt().code(), Some(130));
    let (piped, mut yes) = std::io::pipe().unwrap();
    writeln!(yes, "y").unwrap();
    finish(bench.mhp("invoke purge").stdin(piped).spawn().unwrap()).says(3, "at a terminal");
    assert_eq!(probe.look().purges, 0);
    assert_eq!(ask().types("y").shows("purge: done").code(), Some(0));
    assert_eq!(probe.look().purges, 1);
}

#[test]
fn ctrl_c_cancels_the_job_and_says_what_is_known() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    bench.run("write rate 0.01").says(0, "rate");
    let mut terminal = Terminal::run(bench.mhp("invoke dispense volume=10"));
    terminal.shows("running").shows("0%").interrupt();
    terminal.shows("cancelled:").shows("may have happened");
    assert_eq!(terminal.code(), Some(5));
    let status = bench.device.status().unwrap();
    assert_eq!((status.state, status.lease), (DeviceState::Idle, None));
    assert!(!probe.look().running);
}

#[test]
fn a_job_is_cancelled_from_another_shell() {
    let (bench, _) = pump(Speed::REAL_TIME);
    bench.run("write rate 0.01").says(0, "rate");
    let mut events = bench.device.subscribe().unwrap();
    let dosing = bench.mhp("invoke dispense volume=10 --json").spawn();
    await_event(&mut events, |it| matches!(it, Event::JobStarted { .. }));
    let id = &bench.device.jobs().unwrap()[0].id;
    bench.run(&format!("jobs {id} --cancel")).says(0, id);
    let ended = finish(dosing.unwrap()).json(5);
    assert!(ended["outcome"] == "cancelled" && ended["jobId"] == **id);
}

#[test]
fn a_second_ctrl_c_leaves_a_job_that_cannot_be_cancelled_as_unknown() {
    let bench = Bench::serve(Gc::simulated(Speed::REAL_TIME).0);
    let mut terminal = Terminal::run(bench.mhp("invoke bakeout"));
    terminal.shows("[y/N]").types("yes").shows("running");
    terminal.interrupt().shows("`mhp estop` stops it");
    terminal.interrupt().shows("may still be running");
    assert_eq!(terminal.code(), Some(4));
    assert_eq!(bench.device.status().unwrap().state, DeviceState::Busy);
}

#[test]
fn an_unobserved_stop_is_no_success_and_its_reset_takes_a_persons_word() {
    #[derive(Device, Default)]
    #[device(class = "valve", estop = Self::close, stopped = unobservable)]
    struct Valve {}

    impl Valve {
        fn close(&self, _: &Stopper<NoLink>) -> Result<(), Fault> {
            Ok(())
        }
    }
    let bench = Bench::serve(Device::builder(Valve::default()).simulated());
    let stop = bench.run("estop --json");
    assert_eq!(stop.says(4, "not observed").json(4)["stopped"], false);
    bench.run("reset").says(3, "at a terminal");
    let mut terminal = Terminal::run(bench.mhp("reset"));
    terminal.shows("on your word").types("y");
    assert_eq!(terminal.shows("a person's word").code(), Some(0));
    assert_eq!(bench.device.status().unwrap().state, DeviceState::Idle);
}

#[test]
fn watch_keeps_a_table_up_to_date() {
    let (bench, probe) = pump(Speed::default());
    let mut terminal = Terminal::run(bench.mhp("watch --every 0.05"));
    terminal.shows("pump-01: idle").shows("SIGNAL");
    probe.change(|syringe| syringe.doses = 4321);
    terminal.shows("4321");
    bench.run("estop --reason spill").says(0, "stopped");
    terminal.shows("observed: spill").shows("pump-01: estop");
    terminal.interrupt().code();
}
