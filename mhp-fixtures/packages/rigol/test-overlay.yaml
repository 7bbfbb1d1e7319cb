# A range for tests. It is no limit of any hardware.
devices:
  sim-rigol:
    configure_channel:
      scale: {min: -1000000, max: 1000000, unit: V, reason: test range}
      offset: {min: -1000000, max: 1000000, unit: V, reason: test range}
      probe_ratio: {min: -1000000, max: 1000000, reason: test range}
    configure_timebase:
      scale: {min: -1000000, max: 1000000, unit: s, reason: test range}
      offset: {min: -1000000, max: 1000000, unit: s, reason: test range}
    configure_trigger_edge:
      level: {min: -1000000, max: 1000000, unit: V, reason: test range}
    configure_acquisition:
      averages: {min: -1000000, max: 1000000, reason: test range}
    configure_cursors_time:
      position_a: {min: -1000000, max: 1000000, unit: s, reason: test range}
      position_b: {min: -1000000, max: 1000000, unit: s, reason: test range}
    configure_cursors_amplitude:
      position_a: {min: -1000000, max: 1000000, unit: V, reason: test range}
      position_b: {min: -1000000, max: 1000000, unit: V, reason: test range}
    configure_cursors_current:
      time_position_a: {min: -1000000, max: 1000000, unit: s, reason: test range}
      time_position_b: {min: -1000000, max: 1000000, unit: s, reason: test range}
      voltage_position_a: {min: -1000000, max: 1000000, unit: V, reason: test range}
      voltage_position_b: {min: -1000000, max: 1000000, unit: V, reason: test range}
