"""The class that an adapter extends."""

import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias, TypedDict, TypeVar

from .records import (
    Context,
    Event,
    JsonMap,
    Memory,
    MemoryQuery,
    Page,
    Scope,
    Session,
    SessionKey,
    Summary,
    SummaryRequest,
    TrackEvent,
    UserKey,
    Window,
)

ErrorKind = Literal[
    "not_found", "already_exists", "conflict", "invalid", "unsupported", "unavailable", "other"
]

T = TypeVar("T")
Answer: TypeAlias = T | Awaitable[T]


class StoreError(Exception):
    """A failure whose kind Replay compares with the reference's."""

    def __init__(self, kind: ErrorKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Profile(TypedDict, total=False):
    """What a store says about itself."""

    capabilities: list[str]
    dialect: JsonMap
    unsupported_operations: list[str]
    unsupported_fields: list[str]
    rules: list[JsonMap]
    own_ranking: bool
    injected_clock: bool
    clock_tolerance: str
    blocking: bool
    settle: str


@dataclass
class Clock:
    """The system's clock, or with `injected_clock` the one that Replay moves."""

    injected: int | None = None

    def now(self) -> int:
        """Nanoseconds since 1970."""
        return time.time_ns() if self.injected is None else self.injected


@dataclass(frozen=True)
class Setup:
    """What one test entry gives a store to open itself with."""

    namespace: str
    """Unique to the entry, in lower-case letters, digits and `_`."""
    dir: Path
    """A private folder, which Replay removes after the entry."""
    dialect: JsonMap = field(default_factory=dict)
    ttl_ns: int | None = None
    """How long sessions and shared state live after their last write."""
    proxy: str | None = None
    """The `host:port` to dial in place of `Store.server`."""
    clock: Clock = field(default_factory=Clock)
    shared: dict[str, Any] = field(default_factory=dict)
    """One dictionary for all of the entry's connections, for a store that lives in memory."""


class Store:
    """One connection to a store. Any method may be `async`.

    Async methods share one event loop. Plain ones run on threads, several at once.
    The first four operations are required, and the rest belong to capabilities.
    """

    profile: ClassVar[Profile] = {}
    server: ClassVar[str | None] = None
    """The `host:port` of the store's server, if `open` honours `Setup.proxy`."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def open(self) -> Answer[None]:
        """Connects to the data of `self.setup`, which starts out empty."""
        return None

    def close(self) -> Answer[None]:
        """Disconnects, and keeps the data."""
        return None

    def remove(self) -> Answer[None]:
        """Removes data that lives outside `setup.dir`. This instance is never opened."""
        return None

    def error_kind(self, error: Exception) -> ErrorKind:
        """Names the kind of an exception that is not a `StoreError`."""
        return "other"

    def create_session(self, session: SessionKey, state: JsonMap) -> Answer[Session]:
        """Creates a session and returns it as `get_session` would."""
        raise NotImplementedError

    def get_session(self, session: SessionKey, window: Window) -> Answer[Session | None]:
        """A missing session is `None`, not an error."""
        raise NotImplementedError

    def delete_session(self, session: SessionKey) -> Answer[None]:
        """A missing session is no error."""
        raise NotImplementedError

    def append_event(self, session: SessionKey, event: Event) -> Answer[None]:
        """Stores an event and applies its state delta, together or not at all."""
        raise NotImplementedError

    def set_state(self, session: SessionKey, values: JsonMap) -> Answer[None]:
        """`state`: replaces each named value whole."""
        raise NotImplementedError

    def delete_state(self, session: SessionKey, keys: list[str]) -> Answer[None]:
        """`state`: removes the named keys."""
        raise NotImplementedError

    def clear_state(self, session: SessionKey) -> Answer[None]:
        """`state`: removes the session's own keys, and no shared ones."""
        raise NotImplementedError

    def set_shared_state(self, scope: Scope, values: JsonMap) -> Answer[None]:
        """`shared_state`: the keys have no `app:` or `user:` prefix."""
        raise NotImplementedError

    def delete_shared_state(self, scope: Scope, keys: list[str]) -> Answer[None]:
        """`shared_state`: removes the named keys."""
        raise NotImplementedError

    def list_shared_state(self, scope: Scope) -> Answer[JsonMap]:
        """`shared_state`: all of a scope's state."""
        raise NotImplementedError

    def list_sessions(self, owner: UserKey, page: Page | None) -> Answer[list[Session]]:
        """`list`: by updated time, with state and without summaries or tracks."""
        raise NotImplementedError

    def summarize(self, session: SessionKey, request: SummaryRequest) -> Answer[None]:
        """`summaries`: stores one, unless it is stale or covers nothing new."""
        raise NotImplementedError

    def get_summary(self, session: SessionKey, filter_key: str) -> Answer[Summary | None]:
        """`summaries`: the one under exactly this filter key."""
        raise NotImplementedError

    def get_context(self, session: SessionKey, filter_key: str) -> Answer[Context | None]:
        """`summaries`: that summary and the matching events after it."""
        raise NotImplementedError

    def append_track(self, session: SessionKey, event: TrackEvent) -> Answer[None]:
        """`tracks`: adds an event to the end of its track."""
        raise NotImplementedError

    def read_track(
        self, session: SessionKey, track: str, window: Window
    ) -> Answer[list[TrackEvent]]:
        """`tracks`: a missing track or session has no events."""
        raise NotImplementedError

    def add_memory(self, owner: UserKey, memory: Memory) -> Answer[str]:
        """`memory`: stores one and returns its id."""
        raise NotImplementedError

    def update_memory(self, owner: UserKey, id: str, patch: Memory) -> Answer[str]:
        """`memory`: changes the fields that `patch` has, and returns the id, which may be new."""
        raise NotImplementedError

    def delete_memory(self, owner: UserKey, id: str) -> Answer[None]:
        """`memory`: a missing one is no error."""
        raise NotImplementedError

    def clear_memories(self, owner: UserKey) -> Answer[None]:
        """`memory`: removes all of a user's."""
        raise NotImplementedError

    def list_memories(self, owner: UserKey) -> Answer[list[Memory]]:
        """`memory`: most recently updated first."""
        raise NotImplementedError

    def search_memories(self, owner: UserKey, query: MemoryQuery) -> Answer[list[Memory]]:
        """`memory_search`: the best matches first, each with its score."""
        raise NotImplementedError
