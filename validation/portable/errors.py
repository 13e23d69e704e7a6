"""Why a measurement gave no data."""

from __future__ import annotations

FAULT = "workload_fault"  # the only key of the data of a test that failed before it had measured


class NotMeasuredError(Exception):
    """The measurement could not begin. The message names the cause and a remedy.

    It is recorded, so it quotes no sample and no other error. One that it is raised `from` is shown apart.
    """


class FaultError(NotMeasuredError):
    """The system under test is at fault, so the test fails. The message quotes no sample."""


class QueryError(Exception):
    """A failed query, whose message holds no input, answer or secret, and so may be recorded."""
