// Runs a three-step PCR on the loaded plate, and then holds it at 4 degC.
// Parameters: cycles, anneal (degC), device.
let cycler = lab[lab.param("device", "sim-thermocycler")];
let steps = [
    #{temp: 95, hold_s: 30},
    #{temp: lab.param("anneal", 58), hold_s: 30},
    #{temp: 72, hold_s: 45},
];
if !cycler.read("lid_closed") {
    throw "load the plate and close the lid first";
}
cycler.write("lid_heater", true);
let cycled = cycler.invoke("run_protocol", #{steps: steps, cycles: lab.param("cycles", 30)});

cycler.write("target_temperature", 4);
cycler.write("lid_heater", false);
let block = cycler.wait_for("block_temperature", #{max: 5}, 600);
print(`the block is at ${block} degC`);
cycled
