"""Runs confirmations: a few lines each, that call a package directly and return what they saw."""

import asyncio
import logging
import sys
import tempfile
import uuid
import warnings
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from replay_adapter import Setup
from servers import POSTGRES, REDIS

Connect = Callable[[], Awaitable[Any]]
Steps = Callable[[Connect], Awaitable[object]]


@dataclass
class Finding:
    steps: Steps
    backends: list[str]
    expected: object
    actual: object


FINDINGS: list[Finding] = []


def finding(backends: str, expected: object, actual: object) -> Callable[[Steps], None]:
    """An `actual` that is text also matches the start of an exception's `Type: message`."""
    return lambda steps: FINDINGS.append(Finding(steps, backends.split(), expected, actual))


async def confirm(each: Finding, backend: str, connect: Callable[..., Awaitable[Any]]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(f"confirm_{uuid.uuid4().hex}", Path(folder))
        try:
            seen = await each.steps(lambda: connect(backend, setup))
            confirmed = seen == each.actual
        except Exception as error:
            seen = f"{type(error).__name__}: {error}"[:200]
            confirmed = isinstance(each.actual, str) and seen.startswith(each.actual)
        for close in setup.shared.get("closers", []):
            await close()
        await POSTGRES.remove(setup)
        await REDIS.remove(setup)
    verdict = "confirmed" if confirmed else "NOT CONFIRMED"
    print(f"{verdict}: {each.steps.__name__} on {backend}")
    print(f"    expected {each.expected!r}, got {seen!r}")
    return confirmed


def main(connect: Callable[[str, Setup], Awaitable[Any]]) -> None:
    """Confirms the findings whose names hold the first argument, or all of them."""

    async def confirm_all() -> list[bool]:
        wanted = [each for each in FINDINGS if "".join(sys.argv[1:2]) in each.steps.__name__]
        return [await confirm(each, name, connect) for each in wanted for name in each.backends]

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    verdicts = asyncio.run(confirm_all())
    sys.exit(0 if verdicts and all(verdicts) else 1)
