"""tidy.py BUILD FILE... runs clang-tidy on all cores, over each of the files that BUILD compiles.

Most of its time goes into the headers, so files that a unity build compiles together are read together.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# GCC keeps backtrace.h among its own headers.
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"


def sources_of(unit: Path) -> list[Path]:
    if not re.search(r"-unity\d+\.cpp$", unit.name):
        return [unit]
    return [(unit.parent / name).resolve() for name in re.findall(r"#include<(.*)>", unit.read_text(encoding="utf-8"))]


def tidy(batch: Path) -> bool:
    # The commands are GCC's, and its warnings are the build's concern.
    extras = ["--extra-arg=-w", f"--extra-arg=-idirafter{GCC_HEADERS}"]
    command = ["clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", "-p", str(batch.parent), *extras, str(batch)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout, end="", flush=True)
    return run.returncode == 0


def main(build: Path, files: set[Path]) -> int:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        database: list[dict[str, str]] = []
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
            sources = [file for file in sources_of(Path(entry["directory"], entry["file"]).resolve()) if file in files]
            if not sources:
                continue
            files -= set(sources)  # Some are compiled many times.
            batch = Path(folder, f"{len(database)}.cpp")
            names = (os.path.relpath(file, entry["directory"]) for file in sources)
            batch.write_text("".join(f"#include <{name}>  // NOLINT\n" for name in names), encoding="utf-8")
            command = entry["command"].rpartition(" -c ")[0] + f" -I. -c {batch}"
            database.append({"directory": entry["directory"], "command": command, "file": str(batch)})
        Path(folder, "compile_commands.json").write_text(json.dumps(database), encoding="utf-8")
        clean = list(pool.map(tidy, (Path(entry["file"]) for entry in database)))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} batches are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), {Path(file).resolve() for file in sys.argv[2:]}))
