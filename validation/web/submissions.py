"""What the server remembers of forms that were sent: their answers, and what was typed in refused ones."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from werkzeug.datastructures import MultiDict

MOST_KEPT = 1000


@dataclass(frozen=True)
class RefusedForm:
    message: str
    status: int
    typed: MultiDict[str, str]  # never a passphrase


class Submissions:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[bytes, Future[str]] = {}
        self._refused: dict[str, RefusedForm] = {}

    def once(self, submission: bytes, act: Callable[[], str]) -> str:
        """A form that is sent twice, as by a double click, is one act, and both sendings get its answer.

        A refusal is shared only while it is being made: afterwards, the same form may be tried again.
        """
        own: Future[str] = Future()
        with self._lock:
            answer = self._answers.setdefault(submission, own)
            if len(self._answers) > MOST_KEPT:
                del self._answers[next(iter(self._answers))]
        if answer is own:
            try:
                own.set_result(act())
            except BaseException as refusal:
                with self._lock:
                    self._answers.pop(submission, None)
                own.set_exception(refusal)
        return answer.result()

    def keep(self, form: RefusedForm) -> str:
        """Returns the key by which an address names it."""
        key = secrets.token_urlsafe(12)
        with self._lock:
            self._refused[key] = form
            if len(self._refused) > MOST_KEPT:
                del self._refused[next(iter(self._refused))]
        return key

    def refused(self, key: str) -> RefusedForm | None:
        return self._refused.get(key)
