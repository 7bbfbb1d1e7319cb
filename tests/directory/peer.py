"""Answers searches with openmhp's directory, or with its client from the one at a URL."""

import json
import sys

from openmhp.client import connect
from openmhp.directory import Directory

order = json.load(sys.stdin)
if "url" in order:
    call = connect(order["url"]).call
else:
    directory = Directory()
    for row in order["manifest"]:
        directory.add(row["card"], row["target"])
    call = directory.rpc
json.dump([call("directory/search", it) for it in order["searches"]], sys.stdout)
