"""Drives the stirrer at the URL in the first argument with openmhp's own client."""

import queue
import sys
from collections.abc import Callable

from openmhp.client import RemoteError, connect


def refusal(call: Callable[[], object]) -> int | None:
    try:
        call()
    except RemoteError as error:
        return error.code
    return None


device, other = connect(sys.argv[1]), connect(sys.argv[1])
events: queue.Queue[dict] = queue.Queue()
device.subscribe(events.put)
assert device.describe()["device"]["class"] == "stirrer"

# The client subscribes in the background, and takes the lease when it is first refused.
while events.empty():
    device.write("label", "is anybody listening?")
assert device.write("speed", 40)["value"] == 40
assert device.read("rpm") == 40
assert device.write("speed", 50, dry_run=True)["wouldWrite"] == {"speed": 50}
assert refusal(lambda: device.write("speed", -1)) == -32010
assert refusal(lambda: other.write("speed", 60)) == -32030
assert refusal(lambda: device.invoke("kick")) == -32012
assert device.wait(device.invoke("kick", approved=True))["state"] == "done"

job = device.invoke("stir")
device.wait_until("rpm", lambda rpm: rpm == 300, timeout=60, poll=0.01)
assert other.estop("a test")["stopped"] is True
assert device.wait(job)["state"] == "cancelled"
while (event := events.get(timeout=60))["method"] != "notifications/safety/estop":
    pass
assert event["params"]["reason"] == "a test"
assert device.reset()["state"] == "idle"
device.close()
