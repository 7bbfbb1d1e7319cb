//! `mhp-sim rigol`: the stock server, the controlled client and its owned child.

use serde_json::json;

use crate::sim::{Sim, refusal};

#[test]
fn it_serves_the_scope_under_the_test_overlay_and_proves_its_stop() {
    let mut sim = Sim::start(&["rigol"]);
    let timebase = |scale| json!({"name": "configure_timebase", "params": {"scale": scale}});
    assert_eq!(sim.error_code("actions/invoke", timebase(2e6)), -32010);
    let job = sim.call("actions/invoke", timebase(0.5))["job"]["id"].take();
    assert_eq!(
        sim.finished_job(&job)["result"]["scale_s_per_div"],
        "5.000000E-01"
    );

    let job = sim.call("actions/invoke", json!({"name": "get_screenshot"}))["job"]["id"].take();
    let uri = sim.finished_job(&job)["result"]["image_ref"]["uri"].take();
    let image = sim.call("resources/read", json!({"path": uri}));
    assert!(image["base64"].as_str().unwrap().starts_with("iVBORw0KGgo"));

    assert_eq!(sim.call("safety/estop", json!({}))["stopped"], true);
    sim.close_input();
}

#[test]
fn it_takes_no_address() {
    let refusal = refusal(&["rigol", "--link", "serial:nothing"]);
    assert!(refusal.contains("takes no address"), "{refusal}");
}
