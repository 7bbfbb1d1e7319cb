signals:
  - {name: model, type: string}
  - {name: status, type: integer, unit: "1"}
  - {name: flow, type: number, unit: mL/min}
  - {name: drift, type: number, unit: mL/min}
settings:
  - {name: heater, type: boolean}
  - {name: lamp, type: boolean}
safety: {estop: true}
serial:
  enq: "\\x05"
  read: {model: WHO, status: FLO, flow: FLO, drift: DRI}
  write: {heater: "HEA,{value}", lamp: "LAM,{value}"}
  estop: ["HEA,1"]
  booleans:
    heater: {true: ["2"], false: ["1"]}
  parse:
    status: {field: 1}
    flow: {field: 2}
    drift: {scale: 10}
