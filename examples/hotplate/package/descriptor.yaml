signals:
  - {name: plate_temperature, type: number, unit: Cel, notes: What the instrument's first sensor reads.}
  - {name: temperature_setpoint_actual, type: number, unit: Cel}
  - {name: stir_rpm_actual, type: number, unit: rpm}
settings:
  - {name: target_temperature, type: number, unit: Cel, limits: {min: 20, max: 250}}
  - {name: stir_rpm, type: number, unit: rpm, limits: {min: 0, max: 1200}}
actions:
  - {name: start_heating, notes: Heats to the target and holds it.}
  - {name: stop_heating}
  - {name: start_stirring}
  - {name: stop_stirring}
  - {name: shutdown, notes: Switches off the heater and the stirrer.}
safety:
  estop: true
  watchdog_s: 30
serial:
  baud: 9600
