"""Lets Replay test an agent store that is written in Python.

Subclass `Store`, and give Replay the command `python -m replay_adapter FILE.py:CLASS`.
"""

from .records import (
    Context,
    Event,
    JsonMap,
    Memory,
    MemoryQuery,
    Page,
    Part,
    Scope,
    Session,
    SessionKey,
    Summary,
    SummaryRequest,
    TrackEvent,
    UserKey,
    Window,
)
from .store import ErrorKind, Profile, Setup, Store, StoreError
from .times import from_nanos, from_seconds, to_nanos, to_seconds

__all__ = [
    "Context",
    "ErrorKind",
    "Event",
    "JsonMap",
    "Memory",
    "MemoryQuery",
    "Page",
    "Part",
    "Profile",
    "Scope",
    "Session",
    "SessionKey",
    "Setup",
    "Store",
    "StoreError",
    "Summary",
    "SummaryRequest",
    "TrackEvent",
    "UserKey",
    "Window",
    "from_nanos",
    "from_seconds",
    "to_nanos",
    "to_seconds",
]
