name: blank
project: _shared
action: run_method
params:
  hold_s: 30.0
compounds:
- blank
version: 1
hash: "99ff6b1f20a0"
created: 1798941384.116121
updated: 1798941384.116121
validated:
  at: 1798941384.116121
  hash: "99ff6b1f20a0"
status: active
author: bench-3
source:
  kind: manual
  ref: section 4
