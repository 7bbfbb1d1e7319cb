physical:
  syringe_ml: 10
  notes: The syringe refills itself between doses.

actions:
  - name: dispense
    examples:
      - {volume: 0.5}
  - name: purge
    notes: Flushes the tubing to waste. A person first checks that the outlet is over the waste bottle.

safety:
  estop: true
  interlocks: [clamped]
  notes: The stop halts the motor. What is left of the dose is not delivered.
