"""A user's tests. They run in this order."""

import os

import pytest
from subject import library


def test_first():
    assert library.launch_total(library.allocate(1), 1) == 0


def test_race():
    library.launch_total(library.allocate(1), 0)  # the launch


def test_same_race_again():
    library.launch_total(library.allocate(1), 0)


@pytest.mark.xfail
def test_race_in_expected_failure():
    library.launch_total(library.allocate(1), 0)
    raise AssertionError


@pytest.mark.skip(reason="as it was")
def test_skipped():
    pass


def test_own_failure():
    assert library.synchronize() == 1


def test_fault():
    library.launch_fill(None, 1)


def test_after_fault():
    library.launch_fill(library.allocate(10), 10)
    assert library.synchronize() == 0


def test_deadlock():
    library.launch_spin(library.allocate(1))
    library.synchronize()


def test_unsupported():
    library.share_memory()


def test_exit():
    os._exit(0)


@pytest.fixture
def racing_teardown():
    yield
    library.launch_total(library.allocate(1), 0)


def test_teardown(racing_teardown):
    pass


def test_without_cuda():
    pass


def test_last():
    assert library.launch_total(library.allocate(1), 1) == 0
