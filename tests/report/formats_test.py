"""JUnit, SARIF and JSON as their readers see them.

With SARIF_SCHEMA naming OASIS's sarif-schema-2.1.0.json, the jsonschema package validates every log too.
"""

import json
import os
import re
import unittest
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from results import HOSTILE, NAMES, SHOWN, findings, hostile, render, stored, variants


def junit(result):
    return ElementTree.fromstring(render(result, "--junit"))


def sarif(result):
    log = json.loads(render(result, "--sarif"))
    if schema := os.environ.get("SARIF_SCHEMA"):
        import jsonschema

        jsonschema.validate(log, json.loads(Path(schema).read_text()), format_checker=jsonschema.FormatChecker())
    assert log["version"] == "2.1.0"
    (run,) = log["runs"]
    return run


def keys_of(value):
    if isinstance(value, list):
        return {key for element in value for key in keys_of(element)}
    if isinstance(value, dict):
        return set(value) | keys_of([member for key, member in value.items() if key != "record"])
    return set()


class JUnit(unittest.TestCase):
    def test_counts_are_those_of_the_cases_and_only_a_clean_result_is_green(self):
        for name in NAMES:
            with self.subTest(name):
                root = junit(stored(name))
                for element in [root, *root]:
                    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
                    for key, tag in (tags if element is root else tags | {"skipped": "skipped"}).items():
                        self.assertEqual(int(element.get(key)), len(element.findall(f".//{tag}")))
                green = root.get("failures") == root.get("errors") == "0"
                self.assertEqual(green, stored(name)["verdict"] == "clean")

    def test_every_attribute_is_in_the_schema_of_jenkins(self):
        totals = {"name", "time", "tests", "failures", "errors"}
        allowed = {
            "testsuites": totals,
            "testsuite": totals | {"skipped"},
            "testcase": {"name", "time", "classname"},
            "property": {"name", "value"},
            "properties": set(),
            "system-out": set(),
        } | {tag: {"type", "message"} for tag in ("failure", "error", "skipped")}
        for name in NAMES:
            for element in junit(stored(name)).iter():
                self.assertLessEqual(set(element.attrib), allowed[element.tag])

    def test_each_outcome_has_its_element(self):
        result = stored("run")
        for outcome, tag in {
            "reproduced": "system-out",
            "held": "system-out",
            "dormant": "system-out",
            "cannot-show": "skipped",
            "skipped": "skipped",
            "failed": "failure",
            "other-bug": "failure",
            "inconclusive": "error",
            "error": "error",
        }.items():
            variants(result)[0]["outcome"] = outcome
            self.assertEqual(junit(result).find(".//testcase")[0].tag, tag)

    def test_a_finding_is_a_failing_case(self):
        case = junit(stored("check")).findall(".//testcase")[1]
        self.assertEqual(case.get("name"), "1: global-race at subject.cu:5")
        self.assertIn("*total += 1;", case.find("failure").text)

    def test_a_finding_that_follows_is_whole_and_has_its_fix(self):
        failures = junit(stored("remedied")).findall(".//failure[@type='shared-race']")
        self.assertEqual(["  fix: add both.\n" in failure.text for failure in failures], [True, True])

    def test_a_failing_status_alone_fails(self):
        result = stored("check") | {"findings": []}
        result["runs"] = [result["runs"][0] | {"exit_status": 3, "failed": True}]
        self.assertIn("exited with status 3", junit(result).find(".//failure").get("message"))

    def test_text_stays_text(self):
        for name in NAMES:
            plain, changed = junit(stored(name)), junit(hostile(stored(name)))
            self.assertEqual([element.tag for element in changed.iter()], [element.tag for element in plain.iter()])
            self.assertEqual(changed.find(".//property").get("value"), stored(name)["backend"] + SHOWN)


class Sarif(unittest.TestCase):
    def test_every_finding_is_a_result_with_a_rule_and_a_file(self):
        for result in [change(stored(name)) for name in NAMES for change in (dict, hostile)]:
            run = sarif(result)
            self.assertEqual([each["ruleId"] for each in run["results"]], [each["kind"] for each in findings(result)])
            for each in run["results"]:
                self.assertEqual(run["tool"]["driver"]["rules"][each["ruleIndex"]]["id"], each["ruleId"])
                self.assertRegex(each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], r"^[\w/%.:~-]+$")

    def test_a_race_lands_on_its_lines_in_the_repository(self):
        race = sarif(stored("check"))["results"][0]
        place = {
            "artifactLocation": {"uri": "tests/report/subject.cu", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": 5},
        }
        self.assertEqual(race["level"], "error")
        self.assertEqual(race["locations"][0]["physicalLocation"], place)
        self.assertEqual(race["relatedLocations"][1]["physicalLocation"], place)

    def test_a_line_in_the_repository_is_preferred_to_a_header_outside_it(self):
        result = stored("check")
        result["findings"][0]["locations"][0]["file"] = "/usr/include/a b.h"
        race = sarif(result)["results"][0]
        self.assertEqual(race["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "tests/report/subject.cu")
        outside = race["relatedLocations"][0]["physicalLocation"]["artifactLocation"]
        self.assertEqual(outside, {"uri": "file:///usr/include/a%20b.h"})

    def test_a_fix_inserts_its_lines_once_and_callers_are_a_stack(self):
        result = stored("remedied")
        race, follower = sarif(result)["results"]
        self.assertEqual(race["locations"][0]["physicalLocation"]["region"], {"startLine": 13})
        self.assertNotIn("fixes", follower)
        frames = race["stacks"][0]["frames"]
        self.assertEqual(frames[1]["location"]["physicalLocation"]["region"], {"startLine": 16})

        (change,) = race["fixes"][0]["artifactChanges"]
        self.assertEqual(change["artifactLocation"]["uri"], "tests/report/subject.cu")
        inserted = [(each["deletedRegion"], each["insertedContent"]["text"]) for each in change["replacements"]]
        point = [{"startLine": line, "endLine": line, "startColumn": 1, "endColumn": 1} for line in (14, 11)]
        self.assertEqual(inserted, [(point[0], "  __syncthreads();\n"), (point[1], "  __threadfence();\n")])

        result["findings"][0]["remedy"]["edits"][1] |= {"place": "at", "code": ""}
        self.assertNotIn("fixes", sarif(result)["results"][0])

    def test_a_bug_that_was_meant_to_show_is_a_note(self):
        self.assertEqual({each["level"] for each in sarif(stored("run"))["results"]}, {"note"})

    def test_what_was_not_checked_is_said_in_a_log_that_github_takes(self):
        (invocation,) = sarif(stored("check-inconclusive"))["invocations"]
        self.assertTrue(invocation["executionSuccessful"])
        self.assertEqual(invocation["exitCode"], 4)
        self.assertIn("not checked: ", invocation["toolExecutionNotifications"][0]["message"]["text"])

    def test_a_job_that_could_not_be_done_is_no_success(self):
        (invocation,) = sarif(stored("check-inconclusive") | {"verdict": "error"})["invocations"]
        self.assertFalse(invocation["executionSuccessful"])

    def test_text_stays_text(self):
        race = sarif(hostile(stored("check")))["results"][0]
        self.assertIn(r"{{0}}[a\]\(b)é\x1b", race["message"]["text"])
        self.assertTrue(race["properties"]["again"].endswith(HOSTILE))
        uri = race["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        self.assertEqual(unquote(uri), "tests/report/subject.cu" + HOSTILE)


class Json(unittest.TestCase):
    def test_no_field_of_schema_1_is_lost_or_changed(self):
        def within(old, new):
            if isinstance(old, dict):
                return all(key == "version" or within(member, new[key]) for key, member in old.items())
            if isinstance(old, list):
                return len(old) == len(new) and all(map(within, old, new))
            return abs(old - new) < 1e-9 if isinstance(old, float) else old == new

        for name in NAMES:
            self.assertTrue(within(stored(name), json.loads(render(stored(name), "--json"))), name)

    def test_the_manual_has_every_field(self):
        page = (Path(__file__).parents[2] / "docs/json.md").read_text()
        written = keys_of([json.loads(render(stored(name), "--json")) for name in NAMES] + [stored("run-shard-0")])
        self.assertEqual(written - set(re.findall(r"`(\w+)`", page)), set())


if __name__ == "__main__":
    unittest.main()
