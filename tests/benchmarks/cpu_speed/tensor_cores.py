#!/usr/bin/env python3
"""A 512-cubed GEMM through mma.sync must be checked in no more processor time than a plain one.

usage: tensor_cores.py SCENARIO_RUNNER WORKLOADS HALF_GEMM
"""

import resource
import subprocess
import sys

SIZE = "512"


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_check(runner: str, program: str, kernel: str) -> float:
    before = seconds_of_children()
    command = [runner, "check", "--backend", "cpu", "--expect-output", "^ok$", "--", program, kernel, SIZE]
    subprocess.run(command, capture_output=True, check=True)
    return seconds_of_children() - before


def main(runner: str, workloads: str, half_gemm: str) -> int:
    plain = seconds_to_check(runner, workloads, "matmul")
    print(f"matmul {SIZE}: {plain:.2f} s", flush=True)
    met = True
    for kernel in ["staged", "direct"]:
        seconds = seconds_to_check(runner, half_gemm, kernel)
        print(f"mma.sync, {kernel}: {seconds:.2f} s{'' if seconds <= plain else ' MISSED'}", flush=True)
        met &= seconds <= plain
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
