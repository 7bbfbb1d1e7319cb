// Freezes the acquisition, and gives the statistics of one channel's memory.
// Parameters: channel, device.
let scope = lab[lab.param("device", "sim-rigol")];
let channel = lab.param("channel", 1);
scope.invoke("configure_channel", #{channel: channel, enabled: true});
scope.invoke("run_control", #{action: "stop"});
let stored = scope.invoke("get_waveform", #{channel: channel, mode: "memory", include_data: false});
if !lab.planning {
    scope.fetch(stored).stats
}
