"""Serves openmhp's simulated thermocycler on loopback, at the port in the first argument."""

import sys

from openmhp import discovery
from openmhp.devices.sim_thermocycler import SimThermocycler
from openmhp.transport import serve_http

# Or it would announce itself to the network.
discovery.advertise = lambda *_: False
serve_http(SimThermocycler(), "127.0.0.1", int(sys.argv[1]))
