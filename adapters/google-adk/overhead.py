"""Times the `clean` suite on the SQLite service against the time spent inside the adapter."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from adapter import Sqlite

OPERATIONS = "open close create_session get_session delete_session append_event list_sessions"


class Timed(Sqlite):
    """Counts the time in which any of its methods runs, so overlapping calls count once."""

    running = 0
    seconds = 0.0

    async def remove(self) -> None:
        Path(os.environ["TOTAL_FILE"]).write_text(str(Timed.seconds))


def timed(method: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    async def wrapper(*arguments: object) -> object:
        Timed.running += 1
        Timed.seconds -= time.perf_counter() * (Timed.running == 1)
        try:
            return await method(*arguments)
        finally:
            Timed.running -= 1
            Timed.seconds += time.perf_counter() * (Timed.running == 0)

    return wrapper


for name in OPERATIONS.split():
    setattr(Timed, name, timed(getattr(Sqlite, name)))

if __name__ == "__main__":
    command = shlex.join([sys.executable, "-m", "replay_adapter", f"{__file__}:Timed"])
    flags = ["::clean", "--test-threads=1", f"--adapter=adk_sqlite={command}"]
    with tempfile.NamedTemporaryFile("r") as total:
        run = [str(Path(__file__).with_name("run")), *flags]
        environment = os.environ | {"TOTAL_FILE": total.name}
        output = subprocess.run(run, env=environment, stdout=subprocess.PIPE, text=True, check=True)
        inside = float(total.read())
    suite = float(re.findall(r" in ([\d.]+)s", output.stdout)[-1])
    print(f"suite / inside the adapter: {suite / inside:.2f} ({suite:.1f} s, {inside:.1f} s)")
