"""Times in the records are UTC to the second, written so that they sort as text."""

from datetime import UTC, datetime


def written(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def now() -> str:
    return written(datetime.now(UTC))


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)
