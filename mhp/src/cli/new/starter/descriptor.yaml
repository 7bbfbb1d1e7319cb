signals:
  - {name: identity, type: string}
  - {name: temperature, type: number, unit: Cel}
settings:
  - {name: target, type: number, unit: Cel, limits: {min: 20, max: 100}}
actions:
  - {name: heat, notes: Heats to the target and holds it.}
  - {name: cool}
safety:
  estop: true
serial:
  baud: 9600
  read: {identity: "VER?", temperature: "TEMP?"}
  write: {target: "TEMP {value}"}
  actions: {heat: [HEAT 1], cool: [HEAT 0]}
  estop: [HEAT 0]
