signals:
  - {name: pressure_1, type: number, unit: mbar, nullable: true}
  - {name: pressure_2, type: number, unit: mbar, nullable: true}
  - name: status_1
    type: integer
    notes: &status 0 measuring, 1 below range, 2 above range, 3 faulty, 4 off, 5 absent, 6 unidentified.
  - {name: status_2, type: integer, notes: *status}
  - {name: sensor_states, type: string, notes: "For each head: 0 has no switch, 1 off, 2 on."}
  - {name: error_word, type: string, notes: All zeros if there is no error. Reading clears it.}
settings:
  - {name: sensor_1_on, type: boolean, approval: confirm}
  - {name: sensor_2_on, type: boolean, approval: confirm}
actions:
  - {name: read_all, notes: The status and pressure of every channel in one line.}
  - {name: sensors_off, notes: Switches both heads off.}
  - {name: degas_1, approval: confirm, notes: Bakes out a hot-cathode head on channel 1.}
safety:
  estop: true
  notes: The stop switches both heads off, and is proved when neither reads as on.
serial:
  baud: 9600
