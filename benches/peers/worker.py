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
import pyvisa
from openmhp import discovery
from openmhp.client import Device, LocalDevice, connect
from openmhp.devices.sim_gc import SimGC
from openmhp.directory import Directory
from openmhp.package import load_driver, load_package
from openmhp.transport import serve_http


def timed(count: int, call: Callable[[int], object]) -> float:
    began = time.perf_counter()
    for index in range(count):
        call(index)
    return (time.perf_counter() - began) / count


def copy_package(name: str, scratch: str) -> str:
    source = Path(openmhp.__file__).parent / "devices" / name
    return str(shutil.copytree(source, Path(scratch) / name))


@functools.cache
def device(target: str) -> Device:
    return connect(target)


def read(target: str, count: int, signal: str) -> float:
    client = device(target)
    return timed(count, lambda _: client.read(signal))


def write(target: str, count: int) -> float:
    client = device(target)
    return timed(count, lambda index: client.write("lid_heater", index % 2 == 0))


def invoke(target: str, count: int) -> float:
    """Yields to the job between polls, where the client's default would sleep 0.2 s."""
    client = device(target)
    return timed(count, lambda _: client.wait(client.invoke("close_lid"), poll=0))


def dry_run(target: str, count: int, params: dict[str, Any]) -> float:
    client = device(target)
    return timed(count, lambda _: client.invoke("run_protocol", dry_run=True, **params))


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


@functools.cache
def meter(port: int) -> Any:
    address = f"TCPIP::127.0.0.1::{port}::SOCKET"
    ends = {"read_termination": "\n", "write_termination": "\n"}
    return pyvisa.ResourceManager("@py").open_resource(address, **ends)


def query(port: int, count: int) -> float:
    instrument = meter(port)
    return timed(count, lambda _: float(instrument.query("VOLT?")))


if sys.argv[1:]:
    # Or it would announce itself to the network.
    discovery.advertise = lambda *_: False
    serve_http(load_driver(sys.argv[1]), "127.0.0.1", int(sys.argv[2]))
for line in sys.stdin:
    function, args = json.loads(line)
    print(json.dumps(globals()[function](*args)), flush=True)
