//! Develops a method on a simulated gas chromatograph: run, save, improve, save again, compare.

use anyhow::Result;
use mhp::methods::{DiffRequest, Draft, Found, MethodRef};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::{Analysis, Gc, Injection, OvenStep};

fn main() -> Result<()> {
    // Methods are saved in the package's folder.
    let folder = tempfile::tempdir()?;
    let (builder, _) = Gc::simulated(Speed::default());
    let device = builder.package(Gc::PACKAGE.unpack(&folder)?).start()?;
    let methods = device.methods();
    let save = |injection| {
        let draft = Draft::new("solvents/alcohols", injection);
        methods.save(Gc::RUN_METHOD, draft.compounds(["ethanol", "isopropanol"]))
    };

    if let Found::None { .. } = methods.find(Gc::RUN_METHOD, "ethanol", Some("solvents"))? {
        println!("no method for ethanol yet");
    }

    let step = |temp, hold_s| OvenStep {
        temp,
        ramp_c_min: 20.0,
        hold_s,
    };
    let mut injection = Injection {
        oven_program: vec![step(50.0, 120.0), step(120.0, 0.0)],
        injection_volume_ul: 1.0,
        carrier_flow_ml_min: Some(3.0),
        sample: Some("ethanol and isopropanol".into()),
    };
    let gc = device.control()?;
    let (gc, analysis) = gc.invoke(Gc::RUN_METHOD, injection.clone()).run()?;
    report("first guess", &analysis);
    let first = save(injection.clone())?;

    // An override is recorded with the run, and leaves the method as it is.
    let slower = MethodRef::from(&first).with("carrier_flow_ml_min", 1.2);
    let (_gc, analysis) = gc.invoke_method(Gc::RUN_METHOD, slower).run()?;
    report("with less flow", &analysis);

    injection.carrier_flow_ml_min = Some(analysis.carrier_flow_ml_min);
    save(injection)?;
    let diff = methods.diff(&DiffRequest {
        a: "solvents/alcohols".into(),
        a_version: Some(first.version),
        ..DiffRequest::default()
    })?;
    println!("{} -> {}", diff.a, diff.b);
    for (param, change) in diff.params {
        println!("  {param}: {} -> {}", change.from, change.to);
    }
    Ok(())
}

fn report(run: &str, analysis: &Analysis) {
    let verdict = match analysis.unresolved.is_empty() {
        true => "separated",
        false => "overlapping",
    };
    let resolution = analysis.resolution_min.unwrap_or(f64::INFINITY);
    println!("{run}: {verdict}, resolution {resolution}");
}
