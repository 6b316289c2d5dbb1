"""Stored results, a hostile one made from them, and the runner as their converter."""

import copy
import json
import os
import subprocess
from pathlib import Path

STORED = Path(__file__).parent / "stored"
NAMES = sorted(path.stem for path in STORED.glob("*.json") if "shard" not in path.stem) + ["remedied"]
HOSTILE = """</style></title></svg><img src=x onerror="alert(1)"><script>alert('2')</script>"""
HOSTILE += "]]>&amp;{0}[a](b)é\x1b\u202e"
SHOWN = HOSTILE.replace("\x1b", r"\x1b").replace("\u202e", r"\xe2\x80\xae")
ENUMERATED = {"seed", "verdict", "kind", "severity", "bug", "outcome", "path", "buggy", "fixed", "place"}


def remedied():
    """A race with callers and a remedy, and another that follows from it."""
    result = stored("check-shared-race")
    race = result["findings"][0]
    file = race["locations"][0]["file"]
    race["locations"][0] |= {
        "stack": [{"file": file, "line": 16, "function": "rotate"}],
        "shape": {"grid": [1, 1, 1], "block": [64, 1, 1]},
        "stream": "the default stream",
    }
    edits = [
        {"action": "insert-barrier", "file": file, "line": 13, "place": "after", "code": "__syncthreads();"},
        {"action": "insert-fence", "file": file, "line": 11, "place": "before", "code": "__threadfence();"},
    ]
    race["remedy"] = {"edits": edits, "verified": True, "text": "add both."}
    result["findings"] = [race, copy.deepcopy(race) | {"follows": 0}]
    result["findings"][1]["locations"][1]["line"] = 11
    return result


def stored(name):
    if name == "remedied":
        return remedied()
    return json.loads((STORED / f"{name}.json").read_text())


def hostile(value, key=""):
    """The same result, with markup in every string that may hold any text."""
    if isinstance(value, dict):
        return {name: hostile(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [hostile(element, key) for element in value]
    if isinstance(value, str) and key not in ENUMERATED and value not in ENUMERATED:
        return value + HOSTILE
    return value


def render(result, flag):
    command = [os.environ["RUNNER"], "merge", "/dev/stdin", flag, "-"]
    done = subprocess.run(command, input=json.dumps(result), capture_output=True, encoding="utf-8", timeout=60)
    assert "left out" not in done.stderr, done.stderr
    return done.stdout


def variants(result):
    return [variant for scenario in result["scenarios"] for variant in scenario["variants"]]


def findings(result):
    return result["findings"] + [finding for variant in variants(result) for finding in variant["findings"]]
