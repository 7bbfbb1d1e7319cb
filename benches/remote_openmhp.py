"""Times openmhp's client against its stdio server: microseconds a call, for each `CALL N` line."""

import shlex
import sys
import time
from typing import Any, ClassVar

from openmhp.client import connect
from openmhp.driver import Driver
from openmhp.transport import serve_stdio


class Heater(Driver):
    descriptor: ClassVar[dict[str, Any]] = {
        "device": {"id": "heater", "class": "heater"},
        "signals": [{"name": "temperature", "type": "number"}],
        "settings": [
            {"name": "target", "type": "number", "limits": {"min": 4, "max": 105}}
        ],
    }

    def on_read(self, name: str) -> float:
        return 21.5

    def on_write(self, name: str, value: float) -> None:
        self.target = value


def time_calls() -> None:
    device = connect("stdio:" + shlex.join([sys.executable, __file__, "serve"]))
    calls = {
        "read": lambda: device.read("temperature"),
        "write": lambda: device.write("target", 37.0),
    }
    for line in sys.stdin:
        name, count = line.split()
        call = calls[name]
        start = time.perf_counter()
        for _ in range(int(count)):
            call()
        print((time.perf_counter() - start) * 1e6 / int(count), flush=True)


if sys.argv[1:] == ["serve"]:
    serve_stdio(Heater())
else:
    time_calls()
