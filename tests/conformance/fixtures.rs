//! The simulated instruments.

use mhp::testing::{Conformance, conformance};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use mhp_fixtures::rigol::{FakeServer, Rigol};
use mhp_fixtures::thermocycler::Thermocycler;

#[test]
fn the_pump_conforms() {
    conformance(|| Pump::simulated(Speed::new(20_000.0).unwrap()).0);
}

#[test]
fn the_thermocycler_conforms() {
    conformance(|| Thermocycler::simulated(Speed::new(20_000.0).unwrap()).0);
}

#[test]
fn the_chromatograph_conforms() {
    conformance(|| Gc::simulated(Speed::new(20_000.0).unwrap()).0);
}

#[test]
fn the_controlled_scope_conforms() {
    let folder = tempfile::tempdir().unwrap();
    let overlay = Rigol::write_test_overlay(&folder).unwrap();
    let report = Conformance::new(|| Rigol::over(FakeServer::default()).overlay(&overlay)).assert();
    assert!(report.gaps.is_empty(), "{report}");
}
