//! A script on one of Python openmhp's devices.

use std::sync::mpsc::channel;

use mhp::lab::Lab;
use mhp::lab::script::Script;

use crate::{PATIENCE, result};

#[test]
#[ignore = "needs MHP_PYTHON"]
fn a_python_device_is_planned_for_driven_and_confirmed() {
    let python = std::env::var("MHP_PYTHON").expect("set MHP_PYTHON");
    let serve = "from openmhp.devices.sim_thermocycler import SimThermocycler as T; \
                 from openmhp.transport import serve_stdio; serve_stdio(T())";
    let (home, target) = (
        tempfile::tempdir().unwrap(),
        format!("stdio:'{python}' -c '{serve}'"),
    );
    let lab = Lab::builder().home(home.path()).target("cycler", &*target);
    let lab = lab.open().unwrap();
    let source = r#"
        let cycler = lab["cycler"];
        cycler.write("target_temperature", 30);
        cycler.invoke("run_protocol", #{cycles: 1, steps: [#{temp: 30}]});
        cycler.invoke("open_lid");
        cycler.read("lid_closed")
    "#;
    let (sender, shown) = channel();
    let script =
        Script::new("test", source).approver(move |it| sender.send(it.to_string()).is_ok());

    let plan = script.plan(&lab);
    let approvals: Vec<_> = plan.steps.iter().map(|it| it.needs_approval()).collect();
    assert_eq!(approvals, [false, false, true], "{plan:#?}");
    assert_eq!(result(plan), true);
    assert_eq!(result(script.start(&lab).poll(PATIENCE).unwrap()), false);
    assert_eq!(Vec::from_iter(shown.try_iter()), ["run open_lid on cycler"]);
}
