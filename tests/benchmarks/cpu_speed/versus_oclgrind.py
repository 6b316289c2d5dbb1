#!/usr/bin/env python3
"""Times the CPU back end beside Oclgrind (Debian's `oclgrind`) on the same kernels, all checks on.

usage: versus_oclgrind.py SCENARIO_RUNNER WORKLOADS
Whole-process wall time; the best of three runs for the runner, of two for Oclgrind.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LEAST_RATIO = 300
SKIPPED = 77
# name: (size, global work size, work-group size, floats in a buffer)
WORKLOADS = {
    "matmul": (128, "128 128 1", "16 16 1", 128 * 128),
    "stencil": (1 << 20, f"{1 << 20} 1 1", "256 1 1", 1 << 20),
    "reduce": (1 << 18, f"{1 << 18} 1 1", "256 1 1", 1 << 18),
}


def best_seconds(command: list[str], runs: int, last_word: list[str]) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode or done.stdout.split()[-1:] != last_word:
            sys.exit(f"{command[0]} failed with exit {done.returncode}: {done.stderr[-200:]!r}")
    return min(times)


def main(runner: str, program: str) -> int:
    if shutil.which("oclgrind-kernel") is None:
        print("Oclgrind is not installed")
        return SKIPPED
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        job = Path(folder) / "job.sim"
        for name, (size, grid, group, floats) in WORKLOADS.items():
            ours = best_seconds([runner, "check", "--backend", "cpu", "--", program, name, str(size)], 3, ["ok"])
            buffer = f"<size={4 * floats} fill=1>\n"
            job.write_text(f"{HERE / 'workloads.cl'}\n{name}\n{grid}\n{group}\n{buffer}{buffer}<size=4> {size}\n")
            theirs = best_seconds(["oclgrind-kernel", "--data-races", "--uninitialized", str(job)], 2, [])
            ratios.append(theirs / ours)
            print(f"{name}: {ours:.3f} s against {theirs:.2f} s, {ratios[-1]:.0f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"{mean:.0f}x Oclgrind (geometric mean)")
    return 0 if mean >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
