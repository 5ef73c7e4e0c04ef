import threading

import pytest

from studio.errors import InputError
from studio.gui.jobs import Job


@pytest.fixture
def job(qapp):
    job = Job()
    yield job
    job.shutdown()


def until_halted(halt):
    halt.wait(30)
    halt.check()


def test_work_runs_off_the_gui_thread_and_reports_on_it(qtbot, job):
    heard = []
    job.finished.connect(lambda worker: heard.append((worker, threading.get_ident())))
    with qtbot.waitSignal(job.finished):
        job.start(lambda halt: threading.get_ident())
        assert job.busy
    [(worker, listener)] = heard
    assert worker != listener == threading.get_ident()
    assert not job.busy


def test_a_generator_reports_progress_then_its_result(qtbot, job):
    def count(halt):
        yield from (1, 2**40)
        return {3: "done"}

    progress = []
    job.progressed.connect(progress.append)
    with qtbot.waitSignal(job.finished) as end:
        job.start(count)
    assert (progress, end.args) == ([1, 2**40], [{3: "done"}])


def test_a_studio_error_arrives_as_its_message(qtbot, job):
    def refuse(halt):
        raise InputError("No such pilot.")

    with qtbot.waitSignal(job.failed) as failure:
        job.start(refuse)
    assert failure.args == ["No such pilot."]


def test_a_bug_is_reported_and_raised(qtbot, job):
    with qtbot.captureExceptions() as raised, qtbot.waitSignal(job.failed) as failure:
        job.start(lambda halt: 1 / 0)
    assert "ZeroDivisionError" in failure.args[0]
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]


def test_replaced_work_ends_first_and_its_result_is_dropped(qtbot, job):
    order, results = [], []

    def slow(halt):
        halt.wait(30)
        order.append("slow")
        return "late"

    job.finished.connect(results.append)
    with qtbot.waitSignal(job.finished):
        job.start(slow)
        job.start(lambda halt: order.append("never"))
        job.start(lambda halt: order.append("quick") or "fresh")
    assert (order, results) == (["slow", "quick"], ["fresh"])


def test_halted_work_says_so(qtbot, job):
    with qtbot.waitSignal(job.halted):
        job.start(until_halted)
        job.halt()
    assert not job.busy


def test_shutdown_closes_a_generator_and_is_silent(qtbot, job):
    closed = []

    def endless(halt):
        try:
            while True:
                yield halt.wait(0.01)
        finally:
            closed.append(True)

    with qtbot.waitSignal(job.progressed):
        job.start(endless)
    with qtbot.assertNotEmitted(job.finished, wait=30), qtbot.assertNotEmitted(job.progressed):
        job.shutdown()
        assert closed == [True]
