signals:
  - {name: volts, type: number, unit: V}
  - {name: cover_shut, type: boolean}
settings:
  - {name: volts, type: number, unit: V, limits: {min: 0, max: 30}, interlocks: [cover_shut]}
  - {name: output, type: boolean, approval: confirm}
  - {name: range, type: string, limits: {enum: [LOW, HIGH]}}
actions:
  - {name: self_test}
  - name: recall
    params: {slot: {type: integer, limits: {min: 1, max: 9}}}
    required: [slot]
safety: {estop: true}
scpi:
  eol: "\n"
  read: {volts: "MEAS:VOLT?", cover_shut: "SYST:COV?"}
  write: {volts: "VOLT {value:.3f}", output: "OUTP {value}", range: "VOLT:RANG {value}"}
  actions: {self_test: ["*TST?"], recall: ["*RCL {slot:02d};*WAI"]}
  estop: [OUTP 0]
  booleans:
    cover_shut: {true: [SHUT, "1"], false: [OPEN, "0"]}
