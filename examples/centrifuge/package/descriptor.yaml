signals:
  - {name: balanced, type: boolean}
settings:
  - {name: speed, type: number, unit: rpm, limits: {min: 500, max: 6000}}
  - {name: duration_s, type: number, unit: s, limits: {min: 10, max: 1800}}
actions:
  - {name: load, notes: The operator loads and balances the rotor.}
  - {name: spin, interlocks: [balanced], notes: The operator runs it at the set speed and time.}
  - {name: open_door}
safety:
  estop: false
  estop_kind: operator
