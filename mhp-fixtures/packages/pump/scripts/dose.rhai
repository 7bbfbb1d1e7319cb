// Delivers one dose, and gives the mL that went in.
// Parameters: volume (mL), rate (mL/min), device.
let pump = lab[lab.param("device", "sim-pump")];
if !pump.read("clamped") {
    throw "clamp the syringe first";
}
pump.write("rate", lab.param("rate", 2.0));
pump.invoke("dispense", #{volume: lab.param("volume", 1.0)}).volume
