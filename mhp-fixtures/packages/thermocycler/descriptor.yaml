physical:
  wells: 96
  notes: The heated lid can burn skin.

signals:
  - {name: lid_closed, type: boolean}
  - {name: lid_cool, type: boolean}

actions:
  - name: run_protocol
    limits: {cycles: [1, 100]}
    examples:
      - cycles: 25
        steps:
          - {temp: 94, hold_s: 20}
          - {temp: 55, hold_s: 20}
          - {temp: 72, hold_s: 60}
  - name: open_lid
    interlocks: [lid_cool]

safety:
  estop: true
  interlocks: [lid_closed, lid_cool]
  notes: The stop switches off the block and the lid, which then drift to room temperature.
