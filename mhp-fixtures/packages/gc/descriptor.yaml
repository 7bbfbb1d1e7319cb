physical:
  notes: One non-polar column, from which compounds come out in the order of their boiling points.

actions:
  - name: run_method
    methods: true
    examples:
      - oven_program:
          - {temp: 50, hold_s: 45}
          - {temp: 150, ramp_c_min: 25}
        injection_volume_ul: 1
        sample: ethanol and isopropanol

safety:
  estop: true
  interlocks: [detector_ready]
  notes: The stop ends the run and returns the oven to 40 degC. The sample is lost; the flame stays lit.
