"""`pytest --heisenlab`, on a suite that needs no package."""

import shlex
import subprocess

import pytest
from running import HERE, RUNNER, lines_marked, run_pytest

SUITE = "sample/suite.py"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return run_pytest(tmp_path_factory.mktemp("whole"), SUITE)


def test_fails_the_tests_that_cause_findings_and_goes_on(whole):
    done, outcomes = whole
    assert done.returncode == 1
    assert {test: outcome for test, (outcome, _) in outcomes.items()} == {
        "test_first": "passed",
        "test_race": "failure",
        "test_same_race_again": "failure",
        "test_race_in_expected_failure": "failure",
        "test_skipped": "skipped",
        "test_own_failure": "failure",
        "test_fault": "failure",
        "test_after_fault": "passed",
        "test_deadlock": "failure",
        "test_unsupported": "skipped",
        "test_exit": "failure",
        "test_teardown": "error",
        "test_without_cuda": "passed",
        "test_last": "passed",
    }


def test_shows_each_report_at_its_test(whole):
    texts = {test: text for test, (_, text) in whole[1].items()}
    for words in [
        "global-race",
        *lines_marked(HERE / "subject.cu", "the race"),
        *lines_marked(HERE / SUITE, "the launch"),
    ]:
        assert words in texts["test_race"]
    assert texts["test_race"].startswith("subject.cu:")
    assert "The test ended the process with status 0" in texts["test_exit"]
    assert "out-of-bounds" in texts["test_fault"]
    assert "deadlock" in texts["test_deadlock"]
    assert "global-race" not in texts["test_deadlock"] + texts["test_fault"] + texts["test_own_failure"]


def test_restarts_do_not_show(whole):
    assert whole[0].stdout.count("test session starts") == 1
    assert "suite.py .FFFsFF.FsF.E.." in whole[0].stdout
    assert whole[0].stderr == ""


@pytest.mark.parametrize(("test", "kind"), [("test_race", "global-race"), ("test_deadlock", "deadlock")])
def test_the_command_of_a_finding_repeats_it_alone(whole, test, kind):
    again = shlex.split(whole[1][test][1].partition("again: ")[2].splitlines()[0])
    done = subprocess.run([*again, "-p", "no:cacheprovider"], cwd=HERE, capture_output=True, text=True)
    assert done.returncode == 1
    assert "collected 1 item\n" in done.stdout
    assert kind in done.stderr


@pytest.mark.parametrize(
    ("tests", "status", "words"),
    [
        ("first or last or without_cuda", 0, "launches checked: 2, in 2 of 3 tests"),
        ("first or unsupported", 4, "not checked: the CPU back end does not support cudaIpcGetMemHandle"),
        ("without_cuda", 4, "not checked: no kernel was checked in any test"),
    ],
)
def test_passes_only_what_was_checked(tmp_path, tests, status, words):
    done, _ = run_pytest(tmp_path, SUITE, "-k", tests)
    assert done.returncode == status
    assert words in done.stdout


def test_stops_at_the_first_failure_when_asked(tmp_path):
    done, outcomes = run_pytest(tmp_path, SUITE, "-x", "-k", "deadlock or last")
    assert (done.returncode, list(outcomes)) == (1, ["test_deadlock"])


def test_reports_a_fault_in_the_last_test_once(tmp_path):
    done, _ = run_pytest(tmp_path, f"{SUITE}::test_fault")
    assert (done.returncode, done.stderr) == (1, "")


def test_takes_the_flags_of_check(tmp_path):
    (tmp_path / "known").write_text("global-race subject.cu\n")
    done, _ = run_pytest(tmp_path, f"{SUITE}::test_race", f"--heisenlab-flags=--suppress {tmp_path}/known")
    assert done.returncode == 0


def test_reports_what_happens_on_import(tmp_path):
    module = tmp_path / "test_import.py"
    module.write_text(
        f"import sys\nsys.path.append('{HERE}/sample')\nimport suite\nsuite.test_race()\ndef test_nothing(): pass\n"
    )
    done, outcomes = run_pytest(tmp_path, module)
    assert (done.returncode, outcomes["test_nothing"][0]) == (1, "passed")
    assert "outside any test:\n" in done.stdout


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("--heisenlab-flags=--runs 2", "does not take --runs"),
        ("--heisenlab-flags=--strcit", "has no flag --strcit"),
        ("missing.py", "not found: missing.py"),
    ],
)
def test_refuses_bad_usage(tmp_path, argument, words):
    done, _ = run_pytest(tmp_path, argument)
    assert done.returncode == 4
    assert words in done.stderr


def test_so_far_needs_a_check_around_it():
    done = subprocess.run([RUNNER, "check", "--so-far", "--", "true"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "--so-far" in done.stderr
