//! The script of each fixture package, as an agent gets it from the device.

use mhp::Driver;
use mhp::client::Builder;
use mhp::lab::script::Script;
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario};
use mhp_fixtures::thermocycler::Thermocycler;
use serde_json::{Value, json};

use crate::{Bench, result};

/// Plans the script, which must take `steps`, and then runs it.
fn plan_and_run<D: Driver>(
    builder: Builder<D>,
    (id, name): (&str, &str),
    params: Value,
    steps: usize,
) -> (Bench<D>, Value) {
    let bench = Bench::of(id, builder);
    let path = json!({"path": format!("scripts/{name}")});
    let resource = bench.device.query("resources/read", path).unwrap();
    let script = Script::new(name, resource["text"].as_str().unwrap());
    let script = script.params(params.as_object().unwrap().clone());
    let plan = script.plan(&bench.lab);
    assert!(plan.ok && plan.steps.len() == steps, "{plan:#?}");
    let result = result(bench.run(&script));
    (bench, result)
}

#[test]
fn the_pump_doses_once() {
    let (builder, probe) = Pump::simulated(Speed::default());
    let params = json!({"volume": 0.5, "rate": 4});
    let (_, volume) = plan_and_run(builder, ("sim-pump", "dose.rhai"), params, 2);
    assert_eq!(
        (volume, probe.look().doses, probe.look().rate),
        (json!(0.5), 1, 4.0)
    );
}

#[test]
fn the_thermocycler_cycles_and_cools() {
    let (builder, _) = Thermocycler::simulated(Speed::default());
    let names = ("sim-thermocycler", "pcr.rhai");
    let (bench, cycled) = plan_and_run(builder, names, json!({"cycles": 2}), 4);
    assert_eq!(cycled["cycles_completed"], 2);
    assert!(bench.device.read(Thermocycler::BLOCK_TEMPERATURE).unwrap() <= 5.0);
}

#[test]
fn the_chromatograph_finds_a_flow_that_separates() {
    let (builder, _) = Gc::simulated(Speed::default());
    let (bench, found) = plan_and_run(builder, ("sim-gc", "screen.rhai"), json!({}), 3);
    let last = bench.device.read(Gc::LAST_RESULT).unwrap().unwrap();
    assert!(last.unresolved.is_empty() && last.peaks.len() == 4);
    for peak in last.peaks {
        assert_eq!(found["retention_s"][peak.name], peak.rt_s);
    }
}

#[test]
fn the_scope_gives_the_statistics_of_its_memory() {
    let builder = Rigol::over(FakeServer::new(Scenario::default()));
    let (_, stats) = plan_and_run(
        builder,
        ("sim-rigol", "capture.rhai"),
        json!({"channel": 2}),
        3,
    );
    assert!(stats["vpp_V"].as_f64().unwrap() > 0.0);
}
