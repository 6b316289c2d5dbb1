"""Whole reports of real bugs, against the snapshots in messages/. HEISEN_REFRESH=1 rewrites those."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
# For each finding, the one that it follows.
FOLLOWS = {
    "guard": [None, 0, 0],
    "rows": [None, 0],
    "matrix": [None, None, 1],
    "three-bugs": [None, None, None],
    "one-thread": [None, None],
    "lost-index": [None, 0],
    "unset-index": [None, 0],
    "lost-race": [None, 0],
    "race-and-unset": [None, None],
    "refused-copy": [None, 0],
    "stacks": [None],
    "streams": [None],
    "leaks": [None, None],
}


def check(bug, *flags, program="BUGS"):
    """The terminal's report, and the findings."""
    flags += ("--leaks",) if bug == "leaks" else ()
    command = [os.environ["RUNNER"], "check", "--backend", "cpu", "--json", "-", *flags]
    command += ["--", os.path.abspath(os.environ[program]), bug]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, cwd=HERE)
    return done.stderr, json.loads(done.stdout)["findings"]


def links(findings):
    return [finding.get("follows") for finding in findings]


class Messages(unittest.TestCase):
    def test_each_reads_as_its_snapshot(self):
        for bug, follows in FOLLOWS.items():
            with self.subTest(bug):
                report, findings = check(bug, "--policy", "in-order")
                # The command holds the build's paths, and a count depends on how the compiler unrolls.
                report = re.sub(r"^  again: .*\n| \([\d,]+ more like it\)", "", report, flags=re.MULTILINE)
                snapshot = HERE / "messages" / f"{bug}.txt"
                if "HEISEN_REFRESH" in os.environ:
                    snapshot.write_text(report)
                self.assertEqual(report, snapshot.read_text())
                self.assertEqual(links(findings), follows)

    def test_causes_do_not_depend_on_the_schedule(self):
        for bug in ("guard", "three-bugs", "race-and-unset"):
            self.assertEqual(links(check(bug, "--runs", "4")[1]), FOLLOWS[bug], bug)

    def test_when_a_cause_is_suppressed_the_next_of_its_findings_leads(self):
        cause = check("guard")[1][0]["locations"][0]
        with tempfile.NamedTemporaryFile("w") as rules:
            print("out-of-bounds bugs.cu", cause["line"], file=rules, flush=True)
            self.assertEqual(links(check("guard", "--suppress", rules.name)[1]), [None, 0])

    def test_a_debug_build_has_the_same_stacks(self):
        def stacks(program):
            (finding,) = check("stacks", program=program)[1]
            return [(each["line"], each["kernel"], each["stack"]) for each in finding["locations"]]

        self.assertEqual(stacks("BUGS_DEBUG"), stacks("BUGS"))


if __name__ == "__main__":
    unittest.main()
