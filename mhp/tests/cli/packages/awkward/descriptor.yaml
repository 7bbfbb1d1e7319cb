device:
  notes: "- */ \"]\ncompile_error!(\"device\");\r//! \u202e ```\n    indented"
signals:
  - {name: type, type: string, notes: "1. first\n> quote\n```\ncompile_error!(\"doc\");\n```"}
  - {name: 2theta, unit: "\")] compile_error!(\"unit\"); //"}
  - {name: Temp.A, type: number, nullable: true}
  - {name: temp-a, type: array, items: {type: number}}
  - {name: firmware, type: string}
  - {name: température, type: object, properties: {self: {type: number}, Self: {type: boolean}}}
settings:
  - {name: match, type: string, limits: {enum: ["a\"b", "{x}", "c\\d"], source: "p. 3\")]"}}
  - {name: steps, type: integer, limits: {min: -5000000000, max: 5000000000}}
  - {name: padded, type: number, limits: {min: 0, max: 99}}
  - {name: untyped, limits: [1.0e-9, 1.0e+30]}
  - {name: held, type: number, limits: {operator_required: true}}
  - {name: locked, type: boolean, approval: forbid}
  - {name: unsent, type: number, limits: [0, 1]}
actions:
  - name: default
    cancellable: true
    params: {n: {type: number, default: 2, limits: [1, 3]}, fn: "boolean: which way"}
  - name: into_position
    interlocks: [undeclared]
    risk: R3
    params: {steps: "list of steps", label: "anything", tags: {type: array, default: [a]}}
    limits: {steps.temp: [4, 99]}
    examples: [{steps: [{temp: 50, note: warm}]}]
  - {name: string, returns: {type: number}, params: {n: {type: integer, limits: [1, 2]}}}
  - {name: destroy, approval: forbid, params: {really: {type: boolean}}}
serial:
  ack: "\\x06"
  read: {type: "T\"]", 2theta: "{A}", Temp.A: TA, temp-a: TB, firmware: FW, température: TC}
  write:
    match: "M \"{value}\" {{}}"
    steps: "S {value:d}"
    padded: "P {value:+06.1f}"
    untyped: "U {value}"
    held: "H {value}"
    unsent: "\"); compile_error!(\"command\"); //"
  actions:
    default: ["D {{{n}}}", "E {fn} \"); compile_error!(\"format\"); //"]
    string: ["Q {n}"]
  estop: [X]
