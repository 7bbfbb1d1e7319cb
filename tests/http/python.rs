use std::process::Command;

use mhp::http::Http;

use crate::rig;

#[test]
#[ignore = "needs MHP_PYTHON"]
fn pythons_client_drives_our_server() {
    let (device, motor) = rig::start_with("safety: {watchdog_s: 30}\n");
    let server = device.serve_http(Http::at(0).bind().unwrap()).unwrap();
    let python = std::env::var_os("MHP_PYTHON").expect("MHP_PYTHON names a Python with openmhp");
    let output = Command::new(python)
        .args(["-c", include_str!("client.py"), &server.url()])
        .env("no_proxy", "*")
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    assert_eq!(motor.with(|it| it.writes.clone()), [40.0, 1.0, 300.0]);
    assert_eq!(device.status().unwrap().lease, None);
}
