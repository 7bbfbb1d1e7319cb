physical:
  automated_load: false
signals:
  - {name: temperature, type: number, unit: Cel}
  - {name: lid_closed, type: boolean}
  - {name: holds, type: integer, unit: "1", notes: Holds so far}
settings:
  - name: target
    type: number
    unit: Cel
    limits: {min: 20, max: 100}
    approval: confirm
    during_job: true
  - {name: fan, type: string, limits: {enum: ["off", "on"]}}
actions:
  - name: hold
    duration: long
    interlocks: [lid_closed]
    params:
      seconds: {type: number, resolution: 0.5}
      label: "text, for the record"
    required: [seconds]
    limits:
      seconds: [1, 1000]
    examples:
      - {seconds: 60}
safety:
  estop: true
  watchdog_s: 10
