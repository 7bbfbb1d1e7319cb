signals:
  - {name: temperature, type: number, unit: Cel}
  - {name: humidity, type: number, unit: "%", notes: Relative humidity.}
  - {name: alarm_active, type: boolean, notes: The controller's own display says which.}
settings:
  - {name: temperature_setpoint, type: number, unit: Cel, limits: {min: 5, max: 60}, approval: confirm}
  - {name: humidity_setpoint, type: number, unit: "%", limits: {min: 10, max: 80}, approval: confirm}
safety:
  estop: false
  notes: There is no stop from here. Use the chamber's mains switch.
modbus:
  unit: 1
  word_order: big
  read:
    temperature: {reg: 0, kind: input, type: float32}
    humidity: {reg: 2, kind: input, type: float32}
    temperature_setpoint_actual: {reg: 100, kind: holding, type: float32}
    humidity_setpoint_actual: {reg: 102, kind: holding, type: float32}
    door_closed: {reg: 0, kind: discrete}
    alarm_active: {reg: 1, kind: discrete}
    light_on: {reg: 0, kind: coil}
  write:
    temperature_setpoint: {reg: 100, kind: holding, type: float32}
    humidity_setpoint: {reg: 102, kind: holding, type: float32}
