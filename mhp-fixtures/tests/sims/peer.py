"""Operates `mhp-sim` and openmhp's own server alike, with openmhp's client.

Usage: peer.py MHP_SIM thermocycler|gc

Both serve a copy of the same openmhp package, and must pass the same scenario. It
then prints each key of Python's replies that ours lack, or give another value.
"""

import re
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import openmhp
from openmhp.client import RemoteError, connect

# Keys whose values differ from run to run, or with the simulated physics, or are prose.
VARYING = {
    *("ts", "started", "finished", "created", "updated", "at", "progress"),
    *("message", "note", "ask", "why", "how", "verified", "methodHint", "busyNow"),
    *("block_temperature", "lid_temperature", "oven_temperature", "column_pressure"),
    *("peaks", "resolution", "resolution_min", "unresolved", "run_time_s"),
    "chromatogram",
}


class Session:
    """One server, and the replies that it gave, by label."""

    def __init__(self, command: list[str]) -> None:
        self.device = connect("stdio:" + shlex.join(command))
        self.replies: dict[str, Any] = {"initialize": self.device.info}

    def keep(self, label: str, reply: Any) -> Any:
        self.replies[f"{len(self.replies)} {label}"] = reply
        return reply

    def call(self, rpc: str, /, **params: Any) -> Any:
        return self.keep(rpc, self.device.call(rpc, params))

    def refused(self, code: int, rpc: str, /, **params: Any) -> Any:
        try:
            reply = self.device.call(rpc, params)
        except RemoteError as error:
            assert error.code == code, f"{rpc} {params}: {error.code} {error}"
            return self.keep(f"{rpc} refused with {code}", error.data)
        raise AssertionError(f"{rpc} {params} was not refused: {reply}")

    def start(self, name: str, /, **request: Any) -> dict[str, Any]:
        reply = self.device.call("actions/invoke", {"name": name, **request})
        # How far the job has come by now is a race.
        racing = ("state", "result", "finished")
        job = {key: it for key, it in reply["job"].items() if key not in racing}
        self.keep(f"start of {name}", {**reply, "job": job})
        return job

    def finish(self, job: dict[str, Any]) -> dict[str, Any]:
        ended = self.device.wait(job, poll=0.02, timeout=60)
        return self.keep(f"end of {job['action']}", ended)

    def close(self) -> None:
        self.device.close()
        self.device.proc.stdin.close()
        assert self.device.proc.wait(timeout=30) == 0


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def describe(s: Session) -> None:
    for detail in ("card", "summary", "full"):
        s.call("device/describe", detail=detail)
    for rpc in ("signals/list", "settings/list", "actions/list", "safety/limits"):
        s.call(rpc)
    assert "descriptor.yaml" in s.call("resources/list")["resources"]
    s.call("resources/read", path="descriptor.yaml")
    s.refused(-32040, "resources/read", path="absent.md")
    s.call("signals/read")
    s.call("signals/subscribe")
    assert s.call("ping")["state"] == "idle"


def thermocycler(s: Session) -> None:
    device, write, invoke = s.device, "settings/write", "actions/invoke"
    s.call("device/describe", select={"actions": ["open_lid"]})
    assert device.read("lid_closed") and device.read("lid_cool")
    assert s.call(write, name="lid_heater", value=True, dryRun=True)["needsLease"]
    s.call("session/acquire", ttl=600)
    s.call("session/renew", ttl=600)
    s.call("session/release")
    s.call(write, name="target_temperature", value=60)
    until(lambda: device.read("block_temperature") == 60)

    s.refused(-32010, write, name="target_temperature", value=106)
    s.refused(-32014, write, name="target_temperature", value="hot")
    s.refused(-32040, write, name="colour", value=1)
    s.refused(-32040, "signals/read", names=["colour"])
    s.refused(-32041, "jobs/status", id="job_00000000")
    s.refused(-32601, "jobs/juggle")
    s.refused(-32012, invoke, name="open_lid")
    assert s.call(invoke, name="open_lid", dryRun=True)["needsApproval"]

    def protocol(cycles: int, temp: float = 95, hold_s: float = 1) -> dict[str, Any]:
        steps = [{"temp": temp, "hold_s": hold_s}, {"temp": 60}]
        return {"steps": steps, "cycles": cycles}

    s.refused(-32010, invoke, name="run_protocol", params=protocol(101))
    s.refused(-32010, invoke, name="run_protocol", params=protocol(1, temp=120))
    s.refused(-32014, invoke, name="run_protocol", params={"cycles": 1})
    s.refused(-32014, invoke, name="run_protocol", params={**protocol(1), "lid": 1})
    s.refused(-32015, invoke, name="run_protocol")
    s.finish(s.start("open_lid", approved=True))
    s.refused(-32011, invoke, name="run_protocol", params=protocol(1))
    s.finish(s.start("close_lid"))
    done = s.finish(s.start("run_protocol", params=protocol(2)))
    assert done["result"]["cycles_completed"] == 2

    job = s.start("run_protocol", params=protocol(100, hold_s=3600))
    until(lambda: device.read("cycle") > 0)
    s.refused(-32021, write, name="target_temperature", value=50)
    assert s.call(invoke, name="close_lid", dryRun=True)["busyNow"]
    assert s.call("jobs/pause", id=job["id"])["job"]["paused"]
    assert not s.call("jobs/resume", id=job["id"])["job"]["paused"]
    assert s.call("safety/estop", reason="drill")["stopped"]
    assert s.finish(job)["state"] == "cancelled"
    assert s.call("ping")["state"] == "estop"
    s.refused(-32022, write, name="lid_heater", value=True)
    assert s.call("safety/reset")["state"] == "idle"
    s.call(write, name="lid_heater", value=True)
    assert len(s.call("jobs/list")["jobs"]) == 4


def gc(s: Session) -> None:
    invoke, asked = "actions/invoke", {"compound": "ethanol", "project": "solvents"}
    program = [{"temp": 60, "hold_s": 20}, {"temp": 90, "ramp_c_min": 40.0}]
    params = {"oven_program": program, "injection_volume_ul": 1}
    draft = {"name": "quick", "project": "solvents", "action": "run_method"}
    draft |= {"compounds": ["Ethanol"], "params": params}

    assert s.call("methods/find", **asked)["choice"] == "none"
    assert s.refused(-32015, invoke, name="run_method", **asked)["choice"] == "none"
    explicit = {"name": "run_method", "params": params, **asked}
    assert s.call(invoke, **explicit, dryRun=True)["methodHint"]
    assert s.call("methods/save", method=draft)["saved"]["version"] == 1
    too_much = {**draft, "params": {**params, "injection_volume_ul": 9}}
    s.refused(-32010, "methods/save", method=too_much)
    assert s.call("methods/find", **asked)["choice"] == "one"
    assert s.call("methods/get", name="solvents/quick")["params"] == params

    plain = s.finish(s.start("run_method", method="solvents/quick"))
    overrides = {"carrier_flow_ml_min": 1.0}
    slow = s.device.run_method("solvents/quick", overrides)
    assert s.keep("run_method", slow)["method"]["overrides"] == overrides
    assert slow["result"]["resolution_min"] > plain["result"]["resolution_min"]
    assert s.call("signals/read", names=["last_result"])["values"]["last_result"]

    slower = {**draft, "params": {**params, **overrides}}
    assert s.call("methods/save", method=slower, note="less")["saved"]["version"] == 2
    diff = s.keep("methods/diff", s.device.method_diff("solvents/quick", a_version=1))
    assert diff["params"] == {"carrier_flow_ml_min": {"from": None, "to": 1.0}}
    assert s.call("methods/list")["count"] == 1
    s.call("device/describe", detail="summary")
    assert s.call("methods/delete", name="solvents/quick")["retired"]
    s.refused(-32014, invoke, name="run_method", method="solvents/quick")
    s.refused(-32040, "methods/get", name="solvents/absent")

    s.call("safety/estop")
    s.call("safety/reset")
    assert s.device.read("detector_ready")


def is_job_id(value: Any) -> bool:
    return re.fullmatch("job_[0-9a-f]{8}", str(value)) is not None


def differences(path: str, theirs: Any, ours: Any) -> Iterator[str]:
    """Where `ours` lacks or contradicts `theirs`. It may have more keys."""
    if theirs is None and isinstance(ours, dict) and " refused " in path:
        return
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key, value in theirs.items():
            if key not in ours:
                yield f"{path}.{key} is missing"
            elif key not in VARYING or (value is None) != (ours[key] is None):
                yield from differences(f"{path}.{key}", value, ours[key])
    elif (
        isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours)
    ):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from differences(f"{path}[{index}]", *pair)
    elif theirs != ours and not (is_job_id(theirs) and is_job_id(ours)):
        print(f"{path}: ours {ours!r}, Python's {theirs!r}", file=sys.stderr)
        yield f"{path} differs"


def operate(server: list[str], instrument: str) -> dict[str, Any]:
    original = Path(openmhp.__file__).parent / "devices" / f"{instrument}-01"
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, original.name)
        shutil.copytree(original, copy, ignore=shutil.ignore_patterns("__pycache__"))
        session = Session([*server, str(copy)])
        try:
            describe(session)
            {"thermocycler": thermocycler, "gc": gc}[instrument](session)
        finally:
            session.close()
    # Of notifications, only the keys of the first of each kind are compared.
    for note in reversed(session.device.notifications):
        session.replies[note["method"]] = dict.fromkeys(note["params"], True)
    return session.replies


def main(mhp_sim: str, instrument: str) -> None:
    python_server = str(Path(sys.executable).with_name("mhp"))
    theirs = operate([sys.executable, "-B", python_server, "serve"], instrument)
    ours = operate([mhp_sim, instrument, "--package"], instrument)
    for difference in differences("", theirs, ours):
        print(difference.lstrip(".0123456789 "))


main(*sys.argv[1:])
