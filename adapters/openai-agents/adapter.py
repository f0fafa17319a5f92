"""openai-agents' sessions, which are lists of JSON items and nothing more.

An event is stored whole as one item. The package has no call that creates a session, and cannot
tell an empty one from a missing one, so creating stores one item that is no event.
"""

import json
from typing import Any, ClassVar

import redis.asyncio
from agents import SQLiteSession
from agents.extensions.memory import RedisSession, SQLAlchemySession
from sqlalchemy.ext.asyncio import create_async_engine

from replay_adapter import ErrorKind, Event, JsonMap, Profile, Session, SessionKey, Store, Window
from servers import POSTGRES, REDIS, driver_error_kind, ttl_seconds

CREATED = {"type": "session_created"}


def profile(*capabilities: str) -> Profile:
    return {
        "capabilities": ["recent", "durable", "shared", *capabilities],
        "dialect": {
            "same_event_id": "appended",
            "create_existing": "returns_old",
            "append_to_missing": "creates",
            "partial_events": "stored",
            "refused": {"nul": True},
        },
        "unsupported_fields": ["created_at", "updated_at"],
    }


class Agents(Store):
    profile: ClassVar[Profile] = profile()

    def new_session(self, session_id: str) -> Any:
        raise NotImplementedError

    async def open(self) -> None:
        self.held: dict[SessionKey, Any] = {}

    def hold(self, session: SessionKey) -> Any:
        if session not in self.held:
            # The package has one id. The owner goes in front, in a form that cannot run into it.
            owner = json.dumps([session.app, session.user])
            self.held[session] = self.new_session(owner + session.id)
        return self.held[session]

    async def create_session(self, session: SessionKey, state: JsonMap) -> Session:
        items = await self.hold(session).get_items()
        if not items:
            await self.hold(session).add_items([CREATED])
        return from_items(session, items)

    async def get_session(self, session: SessionKey, window: Window) -> Session | None:
        items = await self.hold(session).get_items(window.recent)
        exists = items or (window.recent == 0 and await self.hold(session).get_items(1))
        return from_items(session, items) if exists else None

    async def delete_session(self, session: SessionKey) -> None:
        await self.hold(session).clear_session()

    async def append_event(self, session: SessionKey, event: Event) -> None:
        await self.hold(session).add_items([event])

    def error_kind(self, error: Exception) -> ErrorKind:
        return driver_error_kind(error)


def from_items(session: SessionKey, items: list[Any]) -> Session:
    events = [item for item in items if item != CREATED]
    return {"app": session.app, "user": session.user, "id": session.id, "events": events}


class Sqlite(Agents):
    def new_session(self, session_id: str) -> Any:
        return SQLiteSession(session_id, self.setup.dir / "sessions.db")

    def close(self) -> None:
        for session in self.held.values():
            session.close()


class AlchemyOnSqlite(Agents):
    async def engine_arguments(self) -> tuple[str, JsonMap]:
        return f"sqlite+aiosqlite:///{self.setup.dir / 'sessions.db'}", {}

    async def open(self) -> None:
        await super().open()
        url, connect_args = await self.engine_arguments()
        self.engine = create_async_engine(url, connect_args=connect_args)
        await SQLAlchemySession("tables", engine=self.engine, create_tables=True).get_items()

    def new_session(self, session_id: str) -> Any:
        return SQLAlchemySession(session_id, engine=self.engine)

    async def close(self) -> None:
        await self.engine.dispose()


class AlchemyOnPostgres(AlchemyOnSqlite):
    server = POSTGRES.address

    async def engine_arguments(self) -> tuple[str, JsonMap]:
        return await POSTGRES.engine_arguments(self.setup)

    async def remove(self) -> None:
        await POSTGRES.remove(self.setup)


class Redis(Agents):
    profile: ClassVar[Profile] = profile("ttl")
    server = REDIS.address

    async def open(self) -> None:
        await super().open()
        self.client = redis.asyncio.from_url(REDIS.url(self.setup))

    def new_session(self, session_id: str) -> Any:
        prefix, ttl = REDIS.prefix(self.setup), ttl_seconds(self.setup)
        return RedisSession(session_id, redis_client=self.client, key_prefix=prefix, ttl=ttl)

    async def close(self) -> None:
        await self.client.aclose()

    async def remove(self) -> None:
        await REDIS.remove(self.setup)
