"""The example's tables, and the reads and writes that its operations are made of."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from replay_adapter import (
    JsonMap,
    Memory,
    Page,
    Scope,
    Session,
    SessionKey,
    Store,
    StoreError,
    Summary,
    UserKey,
    Window,
    from_nanos,
    to_nanos,
)

DELETED = object()
"""In a change of state, the value that removes its key."""

# The file is thrown away after the entry, so it need not sync. It still survives SIGKILL.
SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys = ON;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    pk INTEGER PRIMARY KEY, app, user, id, state, created, updated, turn, renewed,
    UNIQUE (app, user, id));
CREATE INDEX IF NOT EXISTS sessions_by_turn ON sessions (turn);
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY, session INTEGER REFERENCES sessions ON DELETE CASCADE, id, time, body,
    UNIQUE (session, id));
CREATE INDEX IF NOT EXISTS events_in_order ON events (session);
CREATE TABLE IF NOT EXISTS tracks (
    seq INTEGER PRIMARY KEY, session INTEGER REFERENCES sessions ON DELETE CASCADE,
    track, time, body);
CREATE TABLE IF NOT EXISTS summaries (
    session INTEGER REFERENCES sessions ON DELETE CASCADE, filter_key, last_seq, body,
    PRIMARY KEY (session, filter_key));
CREATE TABLE IF NOT EXISTS shared (app, user, state, renewed, PRIMARY KEY (app, user));
CREATE TABLE IF NOT EXISTS memories (
    seq INTEGER PRIMARY KEY, app, user, id UNIQUE, identity, body);
CREATE INDEX IF NOT EXISTS memories_by_identity ON memories (app, user, identity);
COMMIT;
"""


class Tables(Store):
    def open(self) -> None:
        file = self.setup.dir / "example.db"
        self.db = sqlite3.connect(file, 30, isolation_level=None, check_same_thread=False)
        self.db.executescript(SCHEMA)
        self.lock = threading.Lock()

    def close(self) -> None:
        with self.lock:
            self.db.close()

    @contextmanager
    def transaction(self, key: SessionKey | UserKey | Scope, *ids: str) -> Iterator[None]:
        """One operation: checks its ids, drops what has expired, and commits or rolls back."""
        if "" in (*vars(key).values(), *ids):
            raise StoreError("invalid", "an id or key is empty")
        with self.lock, self.db:
            self.sql("BEGIN IMMEDIATE")
            self.now = self.setup.clock.now()
            if self.setup.ttl_ns is not None:
                self.sql("DELETE FROM sessions WHERE renewed <= ?", self.now - self.setup.ttl_ns)
                self.sql("DELETE FROM shared WHERE renewed <= ?", self.now - self.setup.ttl_ns)
            yield

    def sql(self, query: str, *parameters: object) -> list[Any]:
        return self.db.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        rows = self.sql(query, *parameters)
        return rows[0][0] if rows else None

    def bodies(self, source: str, *parameters: object) -> list[Any]:
        return [json.loads(body) for (body,) in self.sql(f"SELECT body FROM {source}", *parameters)]

    def windowed(self, source: str, window: Window, *parameters: object) -> list[Any]:
        after = -(2**63) if window.after is None else to_nanos(window.after)
        recent = -1 if window.recent is None else min(window.recent, 2**63 - 1)
        newest = f"{source} AND time >= ? ORDER BY seq DESC LIMIT ?"
        return paged(self.bodies(newest, *parameters, after, recent)[::-1], window.page)

    def find(self, session: SessionKey) -> int | None:
        query = "SELECT pk FROM sessions WHERE app = ? AND user = ? AND id = ?"
        pk: int | None = self.value(query, session.app, session.user, session.id)
        return pk

    def renew(self, session: SessionKey) -> int:
        """Finds the session that a write is for, and restarts its time to live."""
        if not (pk := self.find(session)):
            raise StoreError("not_found", "the session does not exist")
        self.sql("UPDATE sessions SET renewed = ? WHERE pk = ?", self.now, pk)
        return pk

    def header(self, session: SessionKey) -> Session:
        """A session with its state and times, and nothing else."""
        query = "SELECT state, created, updated FROM sessions WHERE pk = ?"
        [(own, created, updated)] = self.sql(query, self.find(session))
        state = json.loads(own)
        for prefix, scope in scopes(session).items():
            state |= {prefix + key: value for key, value in self.shared(scope).items()}
        return {
            "app": session.app,
            "user": session.user,
            "id": session.id,
            "state": state,
            "created_at": from_nanos(created),
            "updated_at": from_nanos(updated),
        }

    def change_state(self, session: SessionKey, changes: JsonMap) -> None:
        """Sends each key to its scope, and makes the session the most recently updated."""
        pk = self.renew(session)
        for prefix, scope in scopes(session).items():
            keys = [key for key in changes if key.startswith(prefix)]
            if keys:
                self.change_shared(scope, {key.removeprefix(prefix): changes[key] for key in keys})
        own = {
            key: changes[key] for key in changes if not key.startswith(("app:", "user:", "temp:"))
        }
        state = changed(json.loads(self.value("SELECT state FROM sessions WHERE pk = ?", pk)), own)
        turn = self.value("SELECT coalesce(max(turn), 0) + 1 FROM sessions")
        query = "UPDATE sessions SET state = ?, updated = ?, turn = ? WHERE pk = ?"
        self.sql(query, state, self.now, turn, pk)

    def shared(self, scope: Scope) -> JsonMap:
        query = "SELECT state FROM shared WHERE app = ? AND user = ?"
        state: JsonMap = json.loads(self.value(query, scope.app, scope.user or "") or "{}")
        return state

    def change_shared(self, scope: Scope, changes: JsonMap) -> None:
        row = (scope.app, scope.user or "", changed(self.shared(scope), changes), self.now)
        self.sql("REPLACE INTO shared VALUES (?, ?, ?, ?)", *row)

    def summary(self, pk: int | None, filter_key: str) -> tuple[Summary | None, int]:
        """A summary, and the `seq` of the last event that it covers."""
        query = "SELECT body, last_seq FROM summaries WHERE session = ? AND filter_key = ?"
        rows = self.sql(query, pk, filter_key)
        return (json.loads(rows[0][0]), rows[0][1]) if rows else (None, 0)

    def memories(self, owner: UserKey, condition: str = "1", *parameters: object) -> list[Memory]:
        source = f"memories WHERE app = ? AND user = ? AND {condition} ORDER BY seq DESC"
        return self.bodies(source, owner.app, owner.user, *parameters)

    def keep(self, owner: UserKey, memory: Memory) -> str:
        """Stores a memory as its owner's newest."""
        memory |= {"app": owner.app, "user": owner.user, "updated_at": from_nanos(self.now)}
        memory.pop("score", None)
        row = (owner.app, owner.user, memory["id"], identity(memory), encode(memory))
        self.sql("REPLACE INTO memories VALUES (NULL, ?, ?, ?, ?, ?)", *row)
        return memory["id"]


def encode(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def changed(state: JsonMap, changes: JsonMap) -> str:
    return encode({key: value for key, value in (state | changes).items() if value is not DELETED})


def scopes(session: SessionKey) -> dict[str, Scope]:
    return {"app:": Scope(session.app), "user:": Scope(session.app, session.user)}


def paged(items: list[Any], page: Page | None) -> list[Any]:
    return items[page.offset : page.offset + page.limit] if page else items


def identity(memory: Memory) -> str:
    """What makes two memories the same one. Topics are no part of it."""
    fields = ("text", "event_time", "participants", "location", "metadata")
    return encode([memory.get("kind", "fact"), *(memory.get(field) or None for field in fields)])
