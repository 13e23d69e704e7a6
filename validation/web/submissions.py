"""A form that is sent twice, as by a double click, is one act. Both sendings get its answer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

MOST_KEPT = 1000


class Submissions:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._given: dict[bytes, Future[str]] = {}

    def to(self, submission: bytes, act: Callable[[], str]) -> str:
        """A refusal is shared only while it is being made: afterwards, the same form may be tried again."""
        own: Future[str] = Future()
        with self._lock:
            answer = self._given.setdefault(submission, own)
            if len(self._given) > MOST_KEPT:
                del self._given[next(iter(self._given))]
        if answer is own:
            try:
                own.set_result(act())
            except BaseException as refusal:
                with self._lock:
                    self._given.pop(submission, None)
                own.set_exception(refusal)
        return answer.result()
