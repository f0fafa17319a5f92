"""The example store with two bugs, for runs that must fail. It ignores its arguments.

Creating the session `exit` ends the process, and creating `hang` never returns.
"""

# ruff: noqa: E402, I001
import os
import sys
import time
from pathlib import Path

KIT = Path(__file__).resolve().parents[3] / "adapters" / "python"
sys.path[:0] = [str(KIT / "src"), str(KIT / "example")]

from replay_adapter import Event, JsonMap, Session, SessionKey, StoreError
from replay_adapter.__main__ import claim_streams
from replay_adapter.server import Server
from store import Example


class Faulty(Example):
    def create_session(self, session: SessionKey, state: JsonMap) -> Session:
        if session.id == "exit":
            print(f"giving up with {os.environ.get('STORE_TOKEN')}", file=sys.stderr, flush=True)
            os._exit(3)
        if session.id == "hang":
            time.sleep(600)
        return super().create_session(session, state)

    def append_event(self, session: SessionKey, event: Event) -> None:
        # Text is trimmed.
        for part in event.get("parts", []):
            if "text" in part:
                part["text"] = part["text"].strip()
        # A retry is taken for a clash.
        with self.transaction(session):
            query = "SELECT 1 FROM events WHERE session = ? AND id = ?"
            if self.value(query, self.find(session), event.get("id")):
                raise StoreError("conflict", "UNIQUE constraint failed: events.id")
        super().append_event(session, event)


Server(Faulty, *claim_streams()).run()
