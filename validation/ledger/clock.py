"""Times in the records are UTC to the second, written so that they sort as text."""

from datetime import UTC, datetime, timedelta

TOLERANCE = timedelta(minutes=5)  # between two clocks that are both right


def written(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return written(datetime.now(UTC))


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


def horizon() -> str:
    """A later date lies in the future."""
    return written(moment(now()) + TOLERANCE)
