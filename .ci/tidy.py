"""tidy.py BUILD FILE... runs clang-tidy on all cores, once for each file that BUILD compiles."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# GCC keeps backtrace.h among its own headers.
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()


def tidy(database: str, file: Path) -> bool:
    # The commands are GCC's, and its warnings are the build's concern.
    extras = ["--extra-arg=-w", f"--extra-arg=-idirafter{GCC_HEADERS}"]
    command = ["clang-tidy", "--quiet", "-p", database, *extras, str(file)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout, end="", flush=True)
    return run.returncode == 0


def main(build: Path, files: set[Path]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    # Some files are compiled many times, and clang-tidy would read them as often.
    by_file = {Path(entry["directory"], entry["file"]).resolve(): entry for entry in entries}
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(by_file.values())), encoding="utf-8")
        clean = list(pool.map(lambda file: tidy(database, file), sorted(files & by_file.keys())))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), {Path(file).resolve() for file in sys.argv[2:]}))
