#!/usr/bin/env python3
"""Times race-free kernels plainly, under a default `check --backend gpu`, and under racecheck.

usage: watch_cost.py SCENARIO_RUNNER WORKLOADS
"""

import re
import shutil
import subprocess
import sys
from statistics import geometric_mean

WORKLOADS = [("matmul", "256"), ("stencil", "16777216"), ("reduce", "16777216")]
LAUNCHES = "50"
MOST_COST = 2
LEAST_LEAD = 1000
SKIPPED = 77


def milliseconds(command: list[str]) -> float | None:
    """The fastest launch, or None when the command gave no right result."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.search(r"^([0-9.]+) ms\nok$", done.stdout, re.MULTILINE)
    return float(found[1]) if found and done.returncode == 0 else None


def main(runner: str, program: str) -> int:
    sanitizer = shutil.which("compute-sanitizer")
    costs: list[float] = []
    leads: list[float] = []
    for workload in WORKLOADS:
        command = [program, *workload]
        plain = milliseconds([*command, LAUNCHES])
        if plain is None:
            print("the workloads do not run: there is no GPU")
            return SKIPPED
        watched = milliseconds([runner, "check", "--backend", "gpu", "--", *command, LAUNCHES])
        if watched is None:
            print(f"{workload[0]} was not clean under check")
            return 1
        costs.append(watched / plain)
        line = f"{' '.join(workload):17} plain {plain:.4f} ms, watched {watched:.4f} ms ({costs[-1]:.2f}x)"
        if sanitizer and (racecheck := milliseconds([sanitizer, "--tool", "racecheck", *command, "2"])):
            leads.append(racecheck / watched)
            line += f", racecheck {racecheck:.1f} ms ({leads[-1]:,.0f}x watched)"
        print(line, flush=True)

    cost = geometric_mean(costs)
    print(f"watch costs {cost:.2f}x (geometric mean; the target is at most {MOST_COST}x)")
    if len(leads) < len(WORKLOADS):
        print("racecheck was not compared: compute-sanitizer is missing or does not run here")
        return int(cost > MOST_COST)
    lead = geometric_mean(leads)
    print(f"it is {lead:,.0f}x as fast as racecheck (the target is at least {LEAST_LEAD:,}x)")
    return int(cost > MOST_COST or lead < LEAST_LEAD)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
