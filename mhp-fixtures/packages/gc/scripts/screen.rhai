// Injects a sample at lower and lower flows until its peaks stand apart. Gives that flow and the
// retention times. Parameters: sample, device.
let gc = lab[lab.param("device", "sim-gc")];
let injection = #{
    sample: lab.param("sample", "acetone, ethanol, isopropanol, toluene"),
    injection_volume_ul: 1.0,
    oven_program: [#{temp: 40, hold_s: 120}, #{temp: 200, ramp_c_min: 10}],
};
for flow in [3.0, 1.5, 0.8] {
    injection.carrier_flow_ml_min = flow;
    let analysis = gc.invoke("run_method", injection);
    // A plan measures nothing, so let it show every injection that may be made.
    if lab.planning {
        continue;
    }
    print(`${flow} mL/min: ${analysis.unresolved.len()} unresolved`);
    if analysis.unresolved.is_empty() {
        let retention_s = #{};
        for peak in analysis.peaks {
            retention_s[peak.name] = peak.rt_s;
        }
        return #{flow: flow, retention_s: retention_s};
    }
}
if !lab.planning {
    throw "no flow separates this sample; start cooler, or ramp more slowly";
}
