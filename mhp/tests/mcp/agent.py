"""The manual's walk-through and the whole oscilloscope, with the official MCP client."""

import asyncio
import base64
import hashlib
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types

VERSION, MHP, HOME = sys.argv[1:]
SCRIPT = """
let gc = lab["sim-gc"];
gc.invoke("bakeout");
gc.invoke("run_method", #{}, #{method: "solvents/screen"})
"""
PARAMS = {
    "oven_program": [
        {"temp": 50, "ramp_c_min": 20, "hold_s": 45},
        {"temp": 150, "ramp_c_min": 25, "hold_s": 0},
    ],
    "injection_volume_ul": 1,
}
SCOPE_CALLS: dict[str, dict[str, Any]] = {
    "identify": {},
    "get_status": {},
    "configure_channel": {"channel": 1, "enabled": True, "scale": 0.5},
    "configure_timebase": {"scale": 2e-6},
    "configure_trigger_edge": {"source": "CHAN1", "level": 0.25},
    "configure_acquisition": {"acq_type": "NORMal"},
    "configure_cursors": {"mode": "MANual"},
    "configure_cursors_time": {"position_a": -1e-6, "position_b": 1e-6},
    "configure_cursors_amplitude": {"position_a": 0.1, "position_b": 0.2},
    "configure_cursors_current": {"voltage_position_a": 0.3},
    "run_control": {"action": "run"},
    "get_cursor_values": {},
    "get_measurement": {"item": "VPP"},
    "measure_between": {"item": "RRDelay"},
    "get_waveform": {"max_points": 500},
    "get_screenshot": {},
}
questions: list[str] = []


async def person(_: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    questions.append(params.message)
    return types.ElicitResult(action="accept", content={"confirm": True})


async def blocks(client: Client, tool: str, **arguments: Any) -> list[Any]:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, (tool, arguments, result)
    return result.content


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    return json.loads((await blocks(client, tool, **arguments))[0].text)


async def chromatograph(client: Client) -> None:
    gc = (await call(client, "mhp_find", query="separate volatile solvents"))[0]["id"]
    summary = await call(client, "mhp_describe", device=gc)
    assert "Look for a saved method" in summary["instructions"]

    method = {"name": "screen", "project": "solvents", "action": "run_method"}
    method |= {"params": PARAMS, "compounds": ["ethanol"]}
    await call(client, "mhp_method", op="save", device=gc, method=method)
    bakeout, run = (await call(client, "mhp_run", script=SCRIPT, plan=True))["steps"]
    assert bakeout["needsApproval"] and run["method"]["version"] == 1
    assert not questions

    await call(client, "mhp_invoke", device=gc, name="bakeout", wait=True)
    assert len(questions) == 1 and "run bakeout on sim-gc" in questions[0]

    found = await call(client, "mhp_method", op="find", device=gc, compound="ethanol")
    which = {key: found["method"][key] for key in ("name", "project")}
    job = (await call(client, "mhp_method", op="run", device=gc, **which))["job"]
    signals = await call(client, "mhp_read", device=gc)
    assert job["result"]["peaks"] and signals["values"]["injections_today"] == 1

    log = await call(client, "mhp_data", op="log")
    entries = {entry["seq"]: entry for entry in log["entries"]}
    (outcome,) = (it for it in entries.values() if it.get("job") == job["id"])
    request = entries[outcome["effect"]]
    assert outcome["result"] == job["result"] and not log["flaws"]
    assert request["input"] == PARAMS
    assert request["method"]["hash"] == found["method"]["hash"]
    assert any(it["kind"] == "confirmation" for it in entries.values())


async def oscilloscope(client: Client) -> None:
    card = await call(client, "mhp_describe", device="scope", detail="card")
    assert sorted(card["actions"]) == sorted(SCOPE_CALLS), card
    assert len(SCOPE_CALLS) == 16

    results = {}
    for name, params in SCOPE_CALLS.items():
        results[name] = await blocks(
            client, "mhp_invoke", device="scope", name=name, params=params, wait=True
        )
        assert json.loads(results[name][0].text)["state"] == "done"
    values = (await call(client, "mhp_read", device="scope"))["values"]
    assert sorted(values) == sorted(card["signals"])

    job, image = results["get_screenshot"]
    digest = hashlib.sha256(base64.b64decode(image.data)).hexdigest()
    assert isinstance(image, types.ImageContent) and image.mime_type == "image/png"
    assert json.loads(job.text)["result"]["image_ref"]["digest"] == f"sha256:{digest}"
    waveform = await client.read_resource(results["get_waveform"][1].uri)
    assert json.loads(waveform.contents[0].text)["stats"]["vpp_V"] > 0

    assert (await call(client, "mhp_estop", device="scope"))["stopped"]


async def main() -> None:
    env = {"MHP_HOME": HOME}
    add = await asyncio.create_subprocess_exec(
        MHP, "lab", "add", "--sim", "gc", env=env, stdout=subprocess.DEVNULL
    )
    assert await add.wait() == 0
    scope = shlex.join([str(Path(MHP).with_name("mhp-sim")), "rigol"])
    server = StdioServerParameters(
        command=MHP, args=["mcp", f"scope=stdio:{scope}"], env=env
    )
    mode = "legacy" if VERSION == "2025-11-25" else "auto"
    async with Client(server, mode=mode, elicitation_callback=person) as client:
        assert client.protocol_version == VERSION
        await chromatograph(client)
        await oscilloscope(client)


asyncio.run(main())
