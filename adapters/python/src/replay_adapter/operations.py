"""How each operation's fields become a method's arguments, and its return value an outcome."""

from collections.abc import Callable
from typing import Any

from .records import JsonMap, Page, Scope, SessionKey, UserKey, Window

# Each method's parameters, and the outcome that carries its return value.
OPERATIONS: dict[str, tuple[tuple[str, ...], str | None]] = {
    "create_session": (("session", "state"), "session"),
    "get_session": (("session", "window"), "session"),
    "delete_session": (("session",), None),
    "append_event": (("session", "event"), None),
    "set_state": (("session", "values"), None),
    "delete_state": (("session", "keys"), None),
    "clear_state": (("session",), None),
    "set_shared_state": (("scope", "values"), None),
    "delete_shared_state": (("scope", "keys"), None),
    "list_shared_state": (("scope",), "state"),
    "list_sessions": (("owner", "page"), "sessions"),
    "summarize": (("session", "request"), None),
    "get_summary": (("session", "filter_key"), "summary"),
    "get_context": (("session", "filter_key"), "context"),
    "append_track": (("session", "event"), None),
    "read_track": (("session", "track", "window"), "track"),
    "add_memory": (("owner", "memory"), "memory_id"),
    "update_memory": (("owner", "id", "patch"), "memory_id"),
    "delete_memory": (("owner", "id"), None),
    "clear_memories": (("owner",), None),
    "list_memories": (("owner",), "memories"),
    "search_memories": (("owner", "query"), "memories"),
}


def _page(page: JsonMap | None) -> Page | None:
    return None if page is None else Page(**page)


def _window(window: JsonMap | None) -> Window:
    window = window or {}
    return Window(window.get("after"), window.get("recent"), _page(window.get("page")))


_READERS: dict[str, Callable[[Any], object]] = {
    "session": lambda key: SessionKey(**key),
    "owner": lambda key: UserKey(**key),
    "scope": lambda scope: Scope(**scope),
    "state": lambda state: state or {},
    "filter_key": lambda key: key or "",
    "page": _page,
    "window": _window,
}


def arguments(operation: str, fields: JsonMap) -> list[object]:
    return [
        _READERS[name](fields.get(name)) if name in _READERS else fields[name]
        for name in OPERATIONS[operation][0]
    ]


def outcome(operation: str, value: object) -> object:
    carrier = OPERATIONS[operation][1] if operation in OPERATIONS else None
    return "done" if carrier is None else {carrier: value}
