actions:
  - name: configure_channel
    examples: [{channel: 2, enabled: true, coupling: AC}]
  - name: get_measurement
    examples: [{item: FREQuency, channel: 2}]
  - name: get_waveform
    examples: [{mode: memory, include_data: false}, {mode: screen, max_points: 200}]
safety:
  estop: true
  notes: The stop ends acquisition. It does not disconnect a probe or switch off the circuit.
scpi:
  timeout: 5
