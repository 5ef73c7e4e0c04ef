"""A second thread for work that the first does not touch, so results never depend on it."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any


class _AtOnce(Executor):
    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


def second_thread(threads: int) -> Executor:
    """With only one thread to use, work is done as it is submitted."""
    return ThreadPoolExecutor(1, "learner") if threads > 1 else _AtOnce()
