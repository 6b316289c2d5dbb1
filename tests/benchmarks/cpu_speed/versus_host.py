#!/usr/bin/env python3
"""Times matmul 512 on the CPU back end beside the same loops in C++, plain and under ThreadSanitizer.

usage: versus_host.py SCENARIO_RUNNER WORKLOADS PLAIN SANITIZED
The kernel's wall time alone, the best of three.
"""

import os
import subprocess
import sys

from cpu_speed import judge

LEAST_GAIN_BY_CORES = {2: 1.7, 16: 10}


def best_milliseconds(cores: int, *command: str) -> float:
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *command, "512"]
    runs = (subprocess.run(pinned, capture_output=True, text=True, check=True) for _ in range(3))
    return min(float(run.stdout.split()[0]) for run in runs)


def main(runner: str, workloads: str, plain: str, sanitized: str) -> int:
    check, job = [runner, "check", "--backend", "cpu"], ["--", workloads, "matmul"]
    checked = best_milliseconds(1, *check, *job)
    unchecked = best_milliseconds(1, *check, "--no-checks", *job)
    # ThreadSanitizer cannot start under the address randomisation of newer kernels.
    ahead = best_milliseconds(1, "setarch", "-R", sanitized) / checked
    behind = unchecked / best_milliseconds(1, plain)
    met = [
        judge(f"checked ({checked:.0f} ms), times ThreadSanitizer's speed", ahead, least=2),
        judge(f"unchecked ({unchecked:.0f} ms), times the time of C++", behind, most=8),
    ]
    for cores, least in LEAST_GAIN_BY_CORES.items():
        if cores <= len(os.sched_getaffinity(0)):
            met.append(judge(f"{cores} cores against one", checked / best_milliseconds(cores, *check, *job), least))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
