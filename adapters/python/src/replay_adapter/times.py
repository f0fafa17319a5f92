"""Times cross the wire as RFC 3339 text with nanoseconds, which `datetime` cannot hold."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FRACTION = re.compile(r"\.(\d+)")


def to_nanos(time: str | None) -> int:
    """Nanoseconds since 1970. A time that a record leaves out is 0."""
    if time is None:
        return 0
    whole = datetime.fromisoformat(time).replace(microsecond=0)
    fraction = _FRACTION.search(time)
    nanos = int(fraction[1][:9].ljust(9, "0")) if fraction else 0
    return (whole - _EPOCH) // timedelta(seconds=1) * 10**9 + nanos


def from_nanos(nanos: int) -> str:
    """The time this many nanoseconds after 1970."""
    seconds, fraction = divmod(nanos, 10**9)
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}.{fraction:09}Z"


def to_seconds(time: str | None) -> float:
    """Float seconds as from `time.time()`, cut to the microsecond, which a float holds safely."""
    return to_nanos(time) // 1000 / 10**6


def from_seconds(seconds: float) -> str:
    """The microsecond nearest to float seconds."""
    whole = int(seconds // 1)
    return from_nanos(whole * 10**9 + round((seconds - whole) * 10**6) * 1000)
