#!/usr/bin/env python3
"""Measures the CPU back end against its targets: rates, start-up, shadow memory and scaling.

usage: cpu_speed.py SCENARIO_RUNNER KERNELS THRUST_PROGRAM
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REPEATS = 5


class Run(NamedTuple):
    seconds: float
    added_bytes: int
    steps: int


def check(runner: str, *words: str) -> str:
    command = [runner, "check", "--backend", "cpu", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def fastest(runner: str, program: str, kernel: str, threads: int, *flags: str) -> Run:
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        for _ in range(REPEATS):
            output = check(runner, "--jobs", "1", "--json", str(report), *flags, "--", program, kernel, str(threads))
            seconds, added_bytes = output.split()
            steps = json.loads(report.read_text())["runs"][0]["steps"]
            runs.append(Run(float(seconds), int(added_bytes), int(steps)))
    return min(runs)


def milliseconds_in_all(runner: str, program: str) -> float:
    start = time.perf_counter()
    check(runner, "--", program)
    return (time.perf_counter() - start) * 1000


def judge(name: str, value: float, least: float = 0, most: float = float("inf")) -> bool:
    met = least <= value <= most
    target = f"at least {least}" if least else f"at most {most}"
    print(f"{name}: {value:.1f} ({target}){'' if met else ' MISSED'}", flush=True)
    return met


def main(runner: str, program: str, thrust_program: str) -> int:
    met = []
    for kernel, threads, least in [("arithmetic", 1 << 16, 50), ("memory", 1 << 19, 15)]:
        run = fastest(runner, program, kernel, threads, "--no-checks")
        met.append(judge(f"{kernel}, million warp-instructions a second", run.steps / run.seconds / 1e6, least))

    whole = min(milliseconds_in_all(runner, thrust_program) for _ in range(REPEATS))
    met.append(judge("a Thrust program from start to end, ms", whole, most=100))

    threads = 1 << 20
    shadow = fastest(runner, program, "memory", threads).added_bytes / (2 * 4 * threads)
    met.append(judge("shadow bytes for each byte touched", shadow, most=3))

    for kernel, threads, most in [("counter", 102_400, 12), ("chain", 128_000, 12), ("lock", 1536, 15)]:
        few, many = (fastest(runner, program, kernel, count) for count in (threads, 10 * threads))
        # Reruns add to a small launch's time, and would flatter the ratio. They do not count as its steps.
        cost = max(many.seconds / few.seconds, many.steps / few.steps)
        met.append(judge(f"{kernel}, cost of ten times {threads} threads ({many.seconds:.3f} s)", cost, most=most))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
