"""Sums up a file of Meson test records, counting each doctest case. Exits 1 if anything failed."""

import json
import re
import sys
from pathlib import Path

DOCTEST_TOTALS = re.compile(r"\[doctest\] test cases: +\d+ \| +(\d+) passed \| +(\d+) failed")


def main(tally: Path) -> int:
    passed = failed = skipped = 0
    for line in tally.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        totals = DOCTEST_TOTALS.search(record.get("stdout") or "")
        if record["result"] == "SKIP":
            skipped += 1
        elif record["result"] in ("OK", "EXPECTEDFAIL"):
            passed += int(totals[1]) if totals else 1
        else:
            print(f"{record['result']}: {record['name']}")
            passed += int(totals[1]) if totals else 0
            failed += max(1, int(totals[2]) if totals else 0)
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
