actions:
  - name: configure_channel
    examples:
      - {channel: 1, enabled: true, coupling: DC}
  - name: get_measurement
    examples:
      - {item: VPP, channel: 1}
  - name: get_waveform
    examples:
      - {channel: 1, mode: screen, max_points: 500}

safety:
  estop: true
  notes: The stop ends acquisition, and is proved when `trigger_status` then reads STOP.
