name: old
project: solvents
action: run_method
params: {}
compounds:
- ethanol
version: 1
hash: dc2deb951fad
created: 1798941384.11717
updated: 1798941384.118082
validated:
  at: 1798941384.11717
  hash: dc2deb951fad
status: retired
author: bench-3
