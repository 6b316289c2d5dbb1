#!/usr/bin/env python3
"""Counts the corpus's bugs that `check --backend gpu` finds, and its alarms on correct programs."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "corpus"
LEAST_FOUND, LEAST_PLACED = 17, 19
SKIPPED = 77


@dataclass
class Outcome:
    name: str
    status: int
    errors: list[str]  # Their kinds.
    is_placed: bool  # An error is of the expected kind, at a marked line.
    has_gpu: bool


def is_the_bug(program: str, kind: str, lines: set[int]) -> bool:
    source = SOURCES / "cases" / f"{program}.cu"
    text = source.read_text().splitlines() if source.exists() else [""]
    marked = {number for number, line in enumerate(text, 1) if line.endswith("// BUG")}
    return text[0] == f"// expect: {kind}" and bool(marked & lines)


def check(options: argparse.Namespace, program: str, *arguments: str) -> Outcome:
    command = [options.runner, "check", "--backend", "gpu", "--json", "-", "--runs", options.runs]
    command += ["--expect-output", "^ok$"] if options.runs != "1" else []
    command += ["--", options.built / program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    result = json.loads(done.stdout)
    name = " ".join([program, *arguments])
    errors = sorted({found["kind"] for found in result["findings"] if found["severity"] == "error"})
    failed = sum(run["failed"] for run in result.get("runs", []))
    print(f"{name}: {', '.join(errors) or result['verdict']}; failed in {failed} runs", flush=True)
    if options.reports:
        (options.reports / f"{name}.json").write_text(done.stdout)
    has_gpu = not any(error.endswith("--backend cpu needs none") for error in result["errors"])
    is_placed = any(
        is_the_bug(program, found["kind"], {place["line"] for place in found["locations"]})
        for found in result["findings"]
        if found["severity"] == "error"
    )
    return Outcome(name, done.returncode, errors, is_placed, has_gpu)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner")
    parser.add_argument("built", type=Path, help="the folder with the corpus's binaries")
    parser.add_argument("--runs", default="20", help="with 1, a default check, which must place the bug")
    parser.add_argument("--jobs", type=int, default=1, help="checks at once")
    parser.add_argument("--reports", type=Path, help="a folder for the JSON results")
    options = parser.parse_args()
    cases, programs = (sorted(s.stem for s in (SOURCES / part).glob("*.cu")) for part in ("cases", "programs"))

    commands = [[name] for name in cases] + [[name] for name in programs] + [[name, "fixed"] for name in cases]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(lambda command: check(options, *command), commands))
    if not outcomes[0].has_gpu:
        return SKIPPED
    buggy, correct = outcomes[: len(cases)], outcomes[len(cases) :]
    is_default = options.runs == "1"
    found = [outcome for outcome in buggy if outcome.status == 1 and (outcome.is_placed or not is_default)]
    least = LEAST_PLACED if is_default else LEAST_FOUND
    # --expect-output changes no run: it only adds the wrong-result finding.
    unaided = [outcome for outcome in found if outcome.errors != ["wrong-result"]]
    alarms = [outcome.name for outcome in correct if outcome.status != 0]
    print(f"found {len(found)} of {len(buggy)} (the target is {least}), {len(unaided)} without --expect-output")
    print("missed:", ", ".join(outcome.name for outcome in buggy if outcome not in found) or "none")
    print(f"not clean among {len(correct)} correct programs:", ", ".join(alarms) or "none")
    return int(len(found) < least or bool(alarms))


if __name__ == "__main__":
    sys.exit(main())
