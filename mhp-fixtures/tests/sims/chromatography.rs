//! The simulated chromatograph answers to its method as a real one would.

use mhp::{Device, ErrorKind};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::{Analysis, Gc, Injection, OvenStep};

pub fn injection() -> Injection {
    let step = |temp| OvenStep {
        temp,
        ramp_c_min: 20.0,
        hold_s: 30.0,
    };
    Injection {
        oven_program: vec![step(60.0), step(120.0)],
        injection_volume_ul: 1.0,
        carrier_flow_ml_min: None,
        sample: None,
    }
}

fn gc() -> Device<Gc> {
    let (builder, _) = Gc::simulated(Speed::new(1e5).unwrap());
    builder.start().unwrap()
}

fn analyse(change: fn(&mut Injection)) -> Analysis {
    let mut injection = injection();
    change(&mut injection);
    let request = gc().control().unwrap().invoke(Gc::RUN_METHOD, injection);
    request.run().unwrap().1
}

#[test]
fn less_flow_less_heat_and_a_slower_ramp_each_separate_better_and_later() {
    let usual = analyse(|_| {});
    let changes: [fn(&mut Injection); 3] = [
        |it| it.carrier_flow_ml_min = Some(1.0),
        |it| it.oven_program[0].temp = 45.0,
        |it| it.oven_program[1].ramp_c_min = 5.0,
    ];
    for changed in changes.map(analyse) {
        assert!(changed.resolution_min > usual.resolution_min);
        assert!(changed.peaks[3].rt_s > usual.peaks[3].rt_s);
    }
}

#[test]
fn a_large_injection_merges_the_closest_peaks() {
    let overloaded = analyse(|it| it.injection_volume_ul = 5.0);
    assert!(overloaded.resolution_min < analyse(|_| {}).resolution_min);
    let alcohols = ["ethanol", "isopropanol"].map(String::from);
    assert!(overloaded.unresolved.contains(&alcohols));
}

#[test]
fn the_label_says_what_is_in_the_vial_and_is_no_command() {
    let analysis = analyse(|it| it.sample = Some("Xylene; ABORT µ,hexane".into()));
    assert_eq!(analysis.sample, ["hexane", "xylene"]);
    assert_eq!(
        analyse(|it| it.sample = Some("hexane".into())).resolution_min,
        None
    );
}

#[test]
fn the_chromatogram_encloses_the_peaks_areas() {
    let analysis = analyse(|it| it.oven_program.truncate(1));
    let span = analysis.run_time_s / (analysis.chromatogram.len() - 1) as f64;
    let enclosed: f64 = analysis.chromatogram.iter().map(|[_, y]| y * span).sum();
    let areas: f64 = analysis.peaks.iter().map(|peak| peak.area).sum();
    assert!((enclosed / areas - 1.0).abs() < 0.01, "{enclosed} {areas}");
}

#[test]
fn a_program_of_over_an_hour_is_refused_before_the_injection() -> anyhow::Result<()> {
    let (device, mut injection) = (gc(), injection());
    injection.oven_program[1].ramp_c_min = 1.0;
    let refusal = device.control()?.invoke(Gc::RUN_METHOD, injection).run();
    assert_eq!(
        refusal.unwrap_err().error().kind(),
        ErrorKind::LimitViolation
    );
    assert_eq!(device.read(Gc::INJECTIONS_TODAY)?, 0);
    Ok(())
}

#[test]
fn a_bakeout_injects_nothing_and_keeps_the_last_result() -> anyhow::Result<()> {
    let device = gc();
    assert_eq!(device.read(Gc::LAST_RESULT)?, None);
    let (gc, analysis) = device
        .control()?
        .invoke(Gc::RUN_METHOD, injection())
        .run()?;
    let (gc, _) = gc.invoke(Gc::BAKEOUT, ()).approve(|_| true)?.run()?;
    assert_eq!(gc.read(Gc::INJECTIONS_TODAY)?, 1);
    assert_eq!(gc.read(Gc::LAST_RESULT)?.unwrap().peaks, analysis.peaks);
    Ok(())
}
