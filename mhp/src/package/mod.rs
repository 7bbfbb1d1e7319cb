//! Device packages: `DEVICE.md`, `descriptor.yaml` and their resources.
