"""google-adk's session services."""

from typing import Any, ClassVar

import redis.asyncio
from google.adk import events, sessions
from google.adk.errors import StaleSessionError
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.integrations.redis import RedisSessionService, RedisSessionServiceConfig
from google.adk.sessions.base_session_service import GetSessionConfig
from google.adk.sessions.sqlite_session_service import SqliteSessionService

from replay_adapter import ErrorKind, Event, Profile, Session, SessionKey, Window, to_seconds
from servers import POSTGRES, REDIS, driver_error_kind, ttl_seconds
from session_services import ServiceStore, from_fields, to_fields


def profile(*capabilities: str) -> Profile:
    """From `BaseSessionService`'s documentation and `InMemorySessionService`'s comments."""
    return {
        "capabilities": ["state", "list", "recent", "after", "shared", *capabilities],
        "dialect": {
            "same_event_id": "appended_unless_equal",
            "stale_write": "may_conflict",
            "list_order": "oldest_first",
            "updated_time": "last_event",
            "time_precision": "microsecond",
            "refused": {"nul": True, "ids_over": 128},
        },
        "unsupported_operations": ["set_state", "delete_state", "clear_state"],
        "unsupported_fields": [
            "created_at",
            "events[*].parent_id",
            "events[*].filter_key",
            "events[*].tag",
            "events[*].response.finish_reason",
        ],
        "rules": [
            {
                "path": "events[*].long_running_tool_ids",
                "rule": "unordered",
                "reason": "the field is a set",
            }
        ],
    }


class Adk(ServiceStore):
    profile: ClassVar[Profile] = profile("durable")

    async def get_session(self, session: SessionKey, window: Window) -> Session | None:
        if window == Window():
            return await super().get_session(session, window)
        after = None if window.after is None else to_seconds(window.after)
        config = GetSessionConfig(num_recent_events=window.recent, after_timestamp=after)
        found = await self.service.get_session(**self.names(session), config=config)
        return found and await self.from_session(found)

    def error_kind(self, error: Exception) -> ErrorKind:
        match error:
            case AlreadyExistsError():
                return "already_exists"
            case SessionNotFoundError():
                return "not_found"
            case StaleSessionError():
                return "conflict"
        return driver_error_kind(error)

    def blank_session(self, session: SessionKey) -> Any:
        return sessions.Session(app_name=session.app, user_id=session.user, id=session.id)

    def to_event(self, event: Event) -> Any:
        model = event.get("response", {}).get("model")
        return events.Event(**to_fields(event), model_version=model)

    def from_event(self, event: Any) -> Event:
        translated = from_fields(event)
        translated["response"]["model"] = event.model_version or ""
        return translated


class InMemory(Adk):
    profile: ClassVar[Profile] = {**profile(), "blocking": True}

    async def connect(self) -> Any:
        return self.setup.shared.setdefault("service", sessions.InMemorySessionService())

    async def close(self) -> None:
        pass


class Sqlite(Adk):
    async def connect(self) -> Any:
        return SqliteSessionService(str(self.setup.dir / "sessions.db"))


class DatabaseOnSqlite(Adk):
    async def connect(self) -> Any:
        url = f"sqlite+aiosqlite:///{self.setup.dir / 'sessions.db'}"
        service = sessions.DatabaseSessionService(url)
        await service.prepare_tables()
        return service


class DatabaseOnPostgres(Adk):
    server = POSTGRES.address

    async def connect(self) -> Any:
        url, connect_args = await POSTGRES.engine_arguments(self.setup)
        service = sessions.DatabaseSessionService(url, connect_args=connect_args)
        await service.prepare_tables()
        return service

    async def remove(self) -> None:
        await POSTGRES.remove(self.setup)


class Redis(Adk):
    profile: ClassVar[Profile] = profile("durable", "ttl")
    server = REDIS.address

    async def connect(self) -> Any:
        # The client that the service would make itself, but has no way to close.
        self.client = redis.asyncio.from_url(REDIS.url(self.setup), decode_responses=True)
        ttl, prefix = ttl_seconds(self.setup) or 0, REDIS.prefix(self.setup)
        config = RedisSessionServiceConfig(key_prefix=prefix, ttl_seconds=ttl)
        return RedisSessionService(config, self.client)

    async def close(self) -> None:
        await self.client.aclose()

    async def remove(self) -> None:
        await REDIS.remove(self.setup)
