//! `mhp run`.

use std::io::Write;
use std::process::Command;

use mhp::lab::Lab;
use mhp::{DeviceState, Event};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::Pump;
use serde_json::json;
use tempfile::TempDir;

use super::person::Terminal;
use super::{Bench, Ran, await_event, finish, mhp, pump};

const LONG_DOSE: &str = r#"
    try { lab["pump"].invoke("dispense", #{volume: 10}); } catch { print("caught"); }
"#;

/// A home of its own, which holds the script too.
struct Home<'a>(TempDir, &'a Bench<Pump>);

impl<'a> Home<'a> {
    fn of(bench: &'a Bench<Pump>) -> Self {
        Self(tempfile::tempdir().unwrap(), bench)
    }

    fn command(&self, script: &str, flags: &str) -> Command {
        let file = self.0.path().join("script.rhai");
        std::fs::write(&file, script).unwrap();
        let line = format!("run --device pump={} {flags}", self.1.server.url());
        let mut command = mhp(file.to_str().unwrap(), line.trim());
        command.env("MHP_HOME", self.0.path());
        command
    }

    fn run(&self, script: &str, flags: &str) -> Ran {
        finish(self.command(script, flags).spawn().unwrap())
    }
}

#[test]
fn a_script_is_planned_and_then_run_with_its_parameters() {
    let (bench, probe) = pump(Speed::default());
    let home = Home::of(&bench);
    let dose = r#"print("dosing"); lab["pump"].invoke("dispense", #{volume: lab.param("mL")})"#;
    home.run(dose, "mL=0.5 --plan")
        .says(0, "1. ")
        .says(0, "passes");
    home.run(dose, "mL=50 --plan").says(3, "refused");
    assert_eq!(probe.look().doses, 0);

    home.run(dose, "mL=0.5").says(0, r#"dosing {"volume":0.5}"#);
    let report = home.run(dose, "mL=0.25 --json").json(0);
    assert_eq!(
        (&report["result"]["volume"], &report["output"]),
        (&json!(0.25), &json!("dosing\n"))
    );
    home.run(dose, "mL=50").says(5, "line 1");
    home.run(dose, "ml=1").says(2, "never reads");
    assert_eq!(
        (probe.look().doses, bench.device.status().unwrap().lease),
        (2, None)
    );
}

#[test]
fn python_is_told_what_is_run() {
    let (bench, _) = pump(Speed::default());
    let python = "pump = lab['pump']\npump.write('rate', 2)\n";
    Home::of(&bench)
        .run(python, "")
        .says(2, "mhp runs only Rhai");
}

#[test]
fn only_a_person_at_a_terminal_confirms_a_scripts_request() {
    let (bench, probe) = pump(Speed::default());
    let home = Home::of(&bench);
    let purge = || home.command(r#"lab["pump"].invoke("purge"); print("purged");"#, "");
    let (piped, mut yes) = std::io::pipe().unwrap();
    writeln!(yes, "y").unwrap();
    finish(purge().stdin(piped).spawn().unwrap()).says(5, "none can be asked");
    for (answer, shown, code, purges) in [("n", "none did", 5, 0), ("y", "purged", 0, 1)] {
        let mut terminal = Terminal::run(purge());
        terminal.shows("run purge on pump").shows("[y/N]");
        assert_eq!(terminal.types(answer).shows(shown).code(), Some(code));
        assert_eq!(probe.look().purges, purges);
    }
}

#[test]
fn ctrl_c_stops_the_scripts_devices() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    let (home, mut events) = (Home::of(&bench), bench.device.subscribe().unwrap());
    let mut terminal = Terminal::run(home.command(LONG_DOSE, ""));
    await_event(&mut events, |it| matches!(it, Event::JobProgress { .. }));
    terminal.interrupt().shows("interrupted at the terminal");
    assert_eq!(terminal.code(), Some(5));
    assert_eq!(bench.device.status().unwrap().state, DeviceState::Estop);
    assert!(!probe.look().running);
}

#[test]
fn a_stop_from_a_process_that_has_opened_nothing_ends_the_script() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    let (home, mut events) = (Home::of(&bench), bench.device.subscribe().unwrap());
    let script = home.command(LONG_DOSE, "").spawn().unwrap();
    await_event(&mut events, |it| matches!(it, Event::JobProgress { .. }));

    let elsewhere = Lab::builder().home(home.0.path()).open().unwrap();
    let answers = elsewhere.estop_all("spill");
    assert!(
        matches!(&answers[..], [pump] if pump.report.stopped),
        "{answers:?}"
    );
    assert_eq!(finish(script).says(5, "spill").out, "");
    assert!(!probe.look().running);
}

#[test]
fn an_unknown_outcome_has_its_own_exit_code() {
    let (bench, _) = pump(Speed::default());
    let fault = json!({"on": "dispense", "mode": "raise"});
    bench.device.query("sim/fault", fault).unwrap();
    Home::of(&bench).run(LONG_DOSE, "").says(4, "do not repeat");
}
