name: fast.v2
project: solvents
action: run_method
params:
  oven_program:
  - hold_s: 60.0
    temp: 60
  - ramp_c_min: 20
    temp: 200
  sample: "5 µL"
  split: "1:30"
  vent: "on"
  volume_l: 1.0e-07
compounds:
- acetone
- ethanol
version: 2
hash: c339d2f7b6a6
created: 1798941384.119039
updated: 1798941384.119929
validated:
  at: 1798941384.119929
  hash: c339d2f7b6a6
status: active
author: bench-3
notes: Resolves the pair in 9 min
derived_from:
  name: blank
  project: _shared
  version: 1
