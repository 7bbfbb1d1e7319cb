"""Runs a JSON list of calls, read from standard input, on openmhp's method store."""

import json
import sys

import yaml
from openmhp import methods

store = methods.MethodStore(
    sys.argv[1], check=lambda *_: None, method_driven=lambda: ["run_method", "purge"]
)


def load(text):
    """The `params` of a document as PyYAML reads them, or None if it or JSON cannot."""
    try:
        params = yaml.safe_load(text)["params"]
        return json.loads(json.dumps(params, default=str, allow_nan=False))
    except (yaml.YAMLError, ValueError, TypeError, LookupError):
        return None


def answer(name, *arguments):
    if name == "load":
        params = load(*arguments)
        return params and [params, methods._hash("run_method", params)]
    return getattr(store, name)(*arguments)


json.dump([answer(*call) for call in json.load(sys.stdin)], sys.stdout)
