"""A pump on openmhp with the fixture's capabilities, served on stdio or, given `http`, a port."""

import math
import socket
import sys
import time
from typing import Any, ClassVar

from openmhp import discovery
from openmhp.driver import Driver, Job
from openmhp.transport import serve_http, serve_stdio

ENDLESS_ML = 10
JAMMING_ML = 9
JAMMING_RATE = 19


class Pump(Driver):
    descriptor: ClassVar[dict[str, Any]] = {
        "device": {"id": "pump-py", "class": "pump"},
        "signals": [
            {"name": "clamped", "type": "boolean"},
            {"name": "running", "type": "boolean"},
            {"name": "doses", "type": "integer"},
            {"name": "delivered", "type": "number", "unit": "mL"},
            {"name": "trace", "type": "array"},
        ],
        "settings": [
            {
                "name": "rate",
                "type": "number",
                "unit": "mL/min",
                "limits": {"min": 1, "max": 20},
            }
        ],
        "actions": [
            {
                "name": "dispense",
                "duration": "long",
                "interlocks": ["clamped"],
                "params": {"volume": "mL"},
                "required": ["volume"],
                "limits": {"volume": [0.001, 10]},
            },
            {"name": "purge", "approval": "confirm"},
        ],
        "safety": {"estop": True, "watchdog_s": 60},
    }
    doses = 0

    def on_read(self, name: str) -> Any:
        trace = [math.nan, -math.inf, 'a "NaN" \\', math.inf]
        return {"clamped": True, "doses": self.doses, "trace": trace}.get(name, 0)

    def on_write(self, name: str, value: float) -> None:
        print("a line that is not JSON", flush=True)
        if value == JAMMING_RATE:
            raise OSError("the port closed")

    def on_invoke(self, job: Job) -> dict[str, Any]:
        self.doses += 1
        volume = job.params.get("volume")
        if volume == JAMMING_ML:
            raise OSError("the plunger jammed")
        while volume == ENDLESS_ML:
            self.checkpoint(job)
            time.sleep(0.001)
        return {"volume": volume}

    def on_estop(self) -> None:
        pass


def announce(_device: object, port: int, _host: str) -> bool:
    """Stands in for the announcement to the network, and tells only the test."""
    print(port, flush=True)
    return False


if sys.argv[1:] == ["http"]:
    discovery.advertise = announce
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free_port = probe.getsockname()[1]
    serve_http(Pump(), "127.0.0.1", free_port)
else:
    serve_stdio(Pump())
