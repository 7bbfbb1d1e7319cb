//! Devices in a child process.

use std::path::Path;

use super::run;

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn a_stdio_target_is_started_for_the_command() {
    let sim = Path::new(env!("CARGO_BIN_EXE_mhp")).with_file_name("mhp-sim");
    let target = format!("stdio:'{}' pump", sim.display());
    run(&target, "invoke dispense volume=0.5").says(0, "volume 0.5 mL");
    run(&target, "write rate 500").says(3, "refused:");
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn a_python_device_is_driven_but_its_stop_is_not_taken_as_observed() {
    let python = std::env::var("MHP_PYTHON").expect("MHP_PYTHON names a Python with openmhp");
    let script = "from openmhp.devices.sim_thermocycler import SimThermocycler as T; \
                  from openmhp.transport import serve_stdio; serve_stdio(T())";
    let target = format!("stdio:'{python}' -c '{script}'");
    for (line, code, words) in [
        ("describe", 0, "cycles 1 to 100 required integer 1..100"),
        ("read", 0, "block_temperature 22.0 degC"),
        ("write target_temperature 30", 0, "= 30 degC"),
        ("write target_temperatur 30", 3, "did you mean"),
        ("write target_temperature 300", 3, "refused:"),
        (
            r#"invoke run_protocol cycles=1 steps=[{"temp":30}]"#,
            0,
            "done",
        ),
        ("estop", 4, "not observed"),
    ] {
        run(&target, line).says(code, words);
    }
}
