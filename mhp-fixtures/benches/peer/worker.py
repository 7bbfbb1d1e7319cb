"""Times openmhp in its own process: a line names a function, and a line answers."""

import functools
import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import openmhp
from openmhp.client import Device, LocalDevice, connect
from openmhp.devices.sim_gc import SimGC
from openmhp.directory import Directory
from openmhp.package import load_package


def timed(count: int, call: Callable[[int], object]) -> float:
    began = time.perf_counter()
    for index in range(count):
        call(index)
    return (time.perf_counter() - began) / count


def copy_package(name: str, scratch: str) -> str:
    source = Path(openmhp.__file__).parent / "devices" / name
    return str(shutil.copytree(source, Path(scratch) / name))


@functools.cache
def device(package: str) -> Device:
    return connect(f"pkg:{package}")


def read(package: str, count: int, signal: str) -> float:
    local = device(package)
    return timed(count, lambda _: local.read(signal))


def write(package: str, count: int) -> float:
    local = device(package)
    return timed(count, lambda index: local.write("lid_heater", index % 2 == 0))


def invoke(package: str, count: int) -> float:
    """Yields to the job between polls, where the client's default would sleep 0.2 s."""
    local = device(package)
    return timed(count, lambda _: local.wait(local.invoke("close_lid"), poll=0))


def load(package: str, count: int) -> float:
    return timed(count, lambda _: load_package(package))


@functools.cache
def chromatograph(package: str) -> Device:
    return fresh_chromatograph(package)


def fresh_chromatograph(package: str) -> Device:
    return LocalDevice(type("Gc", (SimGC,), {"package_dir": package})())


def methods(package: str, is_cold: bool, method: str, params: dict[str, Any]) -> float:
    gc = (fresh_chromatograph if is_cold else chromatograph)(package)
    return timed(1, lambda _: gc.call(method, params))


kept: dict[str, Any] = {}


def keep_manifest(rows: list[dict[str, Any]]) -> None:
    kept["manifest"] = rows


def build_directory() -> float:
    directory = kept["directory"] = Directory()
    rows = kept["manifest"]
    return timed(1, lambda _: [directory.add(it["card"], it["target"]) for it in rows])


def search(count: int, query: str, cls: str | None) -> float:
    directory = kept["directory"]
    return timed(count, lambda _: directory.search(query, cls=cls, live=False))


for line in sys.stdin:
    function, args = json.loads(line)
    print(json.dumps(globals()[function](*args)), flush=True)
