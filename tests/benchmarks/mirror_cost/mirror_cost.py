#!/usr/bin/env python3
"""mirror_cost.py RUNNER PROGRAM times a default check, whole process, of a program that runs 10 s on a GPU."""

import json
import math
import resource
import subprocess
import sys
import time

SECONDS, MOST_COST, MOST_BYTES, SKIPPED = 10, 3, 2 << 30, 77


def timed(*command: str) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return time.monotonic() - start, done


def main(runner: str, program: str) -> int:
    trial = timed(program, "100")[1]
    if trial.returncode != 0:
        return trial.returncode if trial.returncode == SKIPPED else 1
    rounds = str(math.ceil(SECONDS / float(trial.stdout)))
    plain = timed(program, rounds)[0]
    checked, done = timed(runner, "check", "--backend", "gpu", "--json", "-", "--", program, rounds)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    result = json.loads(done.stdout)
    print(*result["notes"], sep="\n")
    print(f"{rounds} rounds: {plain:.1f} s plain, {checked:.1f} s checked, and {result['verdict']}")
    print(f"cost {checked / plain:.2f}x (at most {MOST_COST}), peak {peak >> 20} MiB (under {MOST_BYTES >> 20})")
    return int(result["verdict"] != "clean" or checked > MOST_COST * plain or peak >= MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
