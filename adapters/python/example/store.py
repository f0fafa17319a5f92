"""A complete store on SQLite, with every capability and the default dialect.

replay run --adapter 'example=python -m replay_adapter adapters/python/example/store.py:Example'
"""

import re
import uuid
from typing import ClassVar

from replay_adapter import (
    Context,
    Event,
    JsonMap,
    Memory,
    MemoryQuery,
    Page,
    Profile,
    Scope,
    Session,
    SessionKey,
    StoreError,
    Summary,
    SummaryRequest,
    TrackEvent,
    UserKey,
    Window,
    from_nanos,
    to_nanos,
)
from tables import DELETED, Tables, encode, identity, paged


class Example(Tables):
    profile: ClassVar[Profile] = {
        "capabilities": [
            *("state", "shared_state", "list", "recent", "after", "paging", "summaries"),
            *("tracks", "memory", "memory_search", "ttl", "durable", "shared"),
        ],
        "injected_clock": True,
        "own_ranking": True,
    }

    def create_session(self, session: SessionKey, state: JsonMap) -> Session:
        with self.transaction(session, *state):
            if self.find(session):
                raise StoreError("already_exists", "the session exists")
            self.sql(
                "INSERT INTO sessions (app, user, id, state, created) VALUES (?, ?, ?, '{}', ?)",
                *(session.app, session.user, session.id, self.now),
            )
            self.change_state(session, state)
            return self.header(session)

    def get_session(self, session: SessionKey, window: Window) -> Session | None:
        with self.transaction(session):
            if not (pk := self.find(session)):
                return None
            found = self.header(session)
            found["events"] = self.windowed("events WHERE session = ?", window, pk)
            summaries = self.bodies("summaries WHERE session = ?", pk)
            found["summaries"] = {summary["filter_key"]: summary for summary in summaries}
            found["tracks"] = {}
            for event in self.bodies("tracks WHERE session = ? ORDER BY seq", pk):
                found["tracks"].setdefault(event["track"], []).append(event)
            return found

    def delete_session(self, session: SessionKey) -> None:
        with self.transaction(session):
            self.sql("DELETE FROM sessions WHERE pk = ?", self.find(session))

    def append_event(self, session: SessionKey, event: Event) -> None:
        delta = event.get("state_delta", {})
        with self.transaction(session, event.get("id", ""), *delta):
            pk = self.renew(session)
            if event.get("partial"):
                return
            event["state_delta"] = {key: delta[key] for key in delta if not key.startswith("temp:")}
            id, time, body = event["id"], to_nanos(event.get("timestamp")), encode(event)
            old = self.value("SELECT body FROM events WHERE session = ? AND id = ?", pk, id)
            if old is None:
                self.sql("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", pk, id, time, body)
                self.change_state(session, delta)
            elif old != body:
                raise StoreError("conflict", "another event has this id")

    def set_state(self, session: SessionKey, values: JsonMap) -> None:
        with self.transaction(session, *values):
            self.change_state(session, values)

    def delete_state(self, session: SessionKey, keys: list[str]) -> None:
        with self.transaction(session, *keys):
            self.change_state(session, dict.fromkeys(keys, DELETED))

    def clear_state(self, session: SessionKey) -> None:
        with self.transaction(session):
            self.sql("UPDATE sessions SET state = '{}' WHERE pk = ?", self.find(session))
            self.change_state(session, {})

    def set_shared_state(self, scope: Scope, values: JsonMap) -> None:
        with self.transaction(scope, *values):
            self.change_shared(scope, values)

    def delete_shared_state(self, scope: Scope, keys: list[str]) -> None:
        with self.transaction(scope, *keys):
            self.change_shared(scope, dict.fromkeys(keys, DELETED))

    def list_shared_state(self, scope: Scope) -> JsonMap:
        with self.transaction(scope):
            return self.shared(scope)

    def list_sessions(self, owner: UserKey, page: Page | None) -> list[Session]:
        with self.transaction(owner):
            query = "SELECT id FROM sessions WHERE app = ? AND user = ? ORDER BY turn DESC"
            rows = paged(self.sql(query, owner.app, owner.user), page)
            return [self.header(SessionKey(owner.app, owner.user, id)) for (id,) in rows]

    def summarize(self, session: SessionKey, request: SummaryRequest) -> None:
        with self.transaction(session):
            pk, key = self.renew(session), request["filter_key"]
            last_id = request["boundary"].get("last_event_id")
            query = "SELECT seq FROM events WHERE session = ? AND id = ?"
            end = self.value(query, pk, last_id) if last_id else 0
            if end is None:
                raise StoreError("invalid", "the boundary names no event of the session")
            old, start = self.summary(pk, key)
            content = (request["text"], request["topics"])
            repeats = old and start == end and (old["text"], old["topics"]) == content
            covered = self.bodies(
                "events WHERE session = ? AND seq > ? AND seq <= ?", pk, start, end
            )
            if end < start or repeats or not (request["force"] or matching(covered, key)):
                return
            new: Summary = {
                "session_id": session.id,
                "filter_key": key,
                "text": request["text"],
                "topics": request["topics"],
                "version": old["version"] + 1 if old else 1,
                "boundary": request["boundary"],
                "updated_at": from_nanos(self.now),
            }
            self.sql("REPLACE INTO summaries VALUES (?, ?, ?, ?)", pk, key, end, encode(new))

    def get_summary(self, session: SessionKey, filter_key: str) -> Summary | None:
        with self.transaction(session):
            return self.summary(self.find(session), filter_key)[0]

    def get_context(self, session: SessionKey, filter_key: str) -> Context | None:
        with self.transaction(session):
            if not (pk := self.find(session)):
                return None
            summary, start = self.summary(pk, filter_key)
            events = self.bodies("events WHERE session = ? AND seq > ? ORDER BY seq", pk, start)
            return {"summary": summary, "events": matching(events, filter_key)}

    def append_track(self, session: SessionKey, event: TrackEvent) -> None:
        with self.transaction(session, event.get("id", ""), event.get("track", "")):
            row = (self.renew(session), event["track"], to_nanos(event.get("timestamp")))
            self.sql("INSERT INTO tracks VALUES (NULL, ?, ?, ?, ?)", *row, encode(event))

    def read_track(self, session: SessionKey, track: str, window: Window) -> list[TrackEvent]:
        with self.transaction(session, track):
            source = "tracks WHERE session = ? AND track = ?"
            return self.windowed(source, window, self.find(session), track)

    def add_memory(self, owner: UserKey, memory: Memory) -> str:
        with self.transaction(owner):
            twins = self.memories(owner, "identity = ?", identity(memory))
            if not twins:
                memory["id"], memory["created_at"] = uuid.uuid4().hex, from_nanos(self.now)
                return self.keep(owner, memory)
            if twins[0].get("topics", []) == memory.get("topics", []):
                return twins[0]["id"]
            return self.keep(owner, twins[0] | {"topics": memory.get("topics", [])})

    def update_memory(self, owner: UserKey, id: str, patch: Memory) -> str:
        with self.transaction(owner, id):
            for old in self.memories(owner, "id = ?", id):
                return self.keep(owner, old | patch)
            raise StoreError("not_found", "the memory does not exist")

    def delete_memory(self, owner: UserKey, id: str) -> None:
        with self.transaction(owner, id):
            query = "DELETE FROM memories WHERE app = ? AND user = ? AND id = ?"
            self.sql(query, owner.app, owner.user, id)

    def clear_memories(self, owner: UserKey) -> None:
        with self.transaction(owner):
            self.sql("DELETE FROM memories WHERE app = ? AND user = ?", owner.app, owner.user)

    def list_memories(self, owner: UserKey) -> list[Memory]:
        with self.transaction(owner):
            return self.memories(owner)

    def search_memories(self, owner: UserKey, query: MemoryQuery) -> list[Memory]:
        hits = [memory for memory in self.list_memories(owner) if passes(memory, query)]
        for hit in hits:
            hit["score"] = score(hit, query["text"])
        hits.sort(key=lambda hit: -hit["score"])
        return [hit for hit in hits if hit["score"] > 0][: query.get("limit")]


def matching(events: list[Event], filter_key: str) -> list[Event]:
    """The events whose slash path is the key, an ancestor of it or a descendant."""

    def related(other: str) -> bool:
        shorter, longer = sorted((filter_key, other), key=len)
        return not shorter or f"{longer}/".startswith(f"{shorter}/")

    return [event for event in events if related(event.get("filter_key", ""))]


def passes(memory: Memory, query: MemoryQuery) -> bool:
    time = to_nanos(memory["event_time"]) if "event_time" in memory else None
    return (
        query.get("kind") in (None, memory.get("kind", "fact"))
        and ("from" not in query or (time is not None and time >= to_nanos(query["from"])))
        and ("until" not in query or (time is not None and time <= to_nanos(query["until"])))
    )


def score(memory: Memory, text: str) -> float:
    """The share of words that memory and query have in common."""
    if memory.get("text", "") == text:
        return 1.0
    wanted, held = words(text), words(" ".join([memory.get("text", ""), *memory.get("topics", [])]))
    return len(wanted & held) / (len(wanted | held) + 1)


def words(text: str) -> set[str]:
    # Chinese and Japanese use no spaces, so there each character is a word.
    unspaced = "\u3040-\u30ff\u3400-\u9fff"
    return set(re.findall(rf"[{unspaced}]|[^\W_{unspaced}]+", text.lower()))
