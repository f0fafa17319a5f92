"""trpc-agent-py's session services, with summaries from a model that says what it is told to."""

import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, ClassVar

from google.genai import types
from trpc_agent_sdk import events, sessions
from trpc_agent_sdk.models import LlmResponse

from replay_adapter import (
    Context,
    ErrorKind,
    Event,
    JsonMap,
    Profile,
    Session,
    SessionKey,
    StoreError,
    Summary,
    SummaryRequest,
)
from servers import POSTGRES, REDIS, driver_error_kind
from session_services import ServiceStore, from_fields, to_fields

SUMMARY_HEADING = "Previous conversation summary: "


def profile(*capabilities: str, blocking: bool) -> Profile:
    """From `SessionServiceABC`'s documentation and what `InMemorySessionService` sets out to do."""
    return {
        "capabilities": ["state", "list", "summaries", "shared", *capabilities],
        "dialect": {
            "same_event_id": "appended",
            "create_existing": "replaces",
            "append_to_missing": "ignored",
            "list_order": "unordered",
            "time_precision": "microsecond",
            "refused": {"nul": True, "ids_over": 128},
        },
        "unsupported_operations": ["set_state", "delete_state", "clear_state"],
        "unsupported_fields": [
            "created_at",
            "events[*].parent_id",
            "events[*].response.model",
            "summaries[*].filter_key",
            "summaries[*].topics",
            "summaries[*].version",
            "summaries[*].boundary",
            "summaries[*].updated_at",
        ],
        "rules": [
            {
                "path": "events[*].long_running_tool_ids",
                "rule": "unordered",
                "reason": "the field is a set",
            }
        ],
        "blocking": blocking,
    }


@dataclass
class FixedModel:
    text: str
    name: str = "fixed"

    async def generate_async(self, request: object, **options: object) -> AsyncIterator[Any]:
        # In brackets, because the summariser trims a model's answer before any store sees it.
        yield LlmResponse(content=types.Content(parts=[types.Part(text=f"[{self.text}]")]))


class Trpc(ServiceStore):
    profile: ClassVar[Profile] = profile("durable", blocking=True)
    settings: ClassVar[JsonMap] = {}
    """Arguments without which one fault would hide all others. A `Defaults` backend has none."""

    def options(self) -> JsonMap:
        # Summarised events are kept, as the SQL and Redis services do by default.
        config = sessions.SessionServiceConfig(store_historical_events=True)
        config.clean_ttl_config()
        manager = sessions.SummarizerSessionManager(FixedModel(""), auto_summarize=False)
        return {"session_config": config, "summarizer_manager": manager, **self.settings}

    async def summarize(self, session: SessionKey, request: SummaryRequest) -> None:
        """Names the boundary as the package does, by how many events come after it."""
        whole_session_only(request["filter_key"])
        last = request["boundary"].get("last_event_id")
        held = await self.hold(session)
        if last not in ids(held.historical_events + held.events):
            held = await self.load(session)
        if held is None:
            raise StoreError("not_found", "the session does not exist")
        if last in ids(held.events):
            kept = len(held.events) - [event.id for event in held.events].index(last) - 1
        elif request["force"] and [last] == ids(held.historical_events)[-1:]:
            kept = len(ids(held.events))
        elif last and last not in ids(held.historical_events):
            raise StoreError("invalid", "the boundary names no event of the session")
        else:
            return
        summarizer = sessions.DefaultSessionSummarizer(
            FixedModel(request["text"]),
            max_summary_length=sys.maxsize,
            keep_recent_count=kept,
            start_by_user_turn=False,
        )
        self.service.summarizer_manager.set_summarizer(summarizer, force=True)
        await self.service.summarizer_manager.create_session_summary(held, force=True)

    async def get_summary(self, session: SessionKey, filter_key: str) -> Summary | None:
        whole_session_only(filter_key)
        return await self.summary_of(await self.hold(session))

    async def get_context(self, session: SessionKey, filter_key: str) -> Context | None:
        """What the model would be given: the summary event and the events after it."""
        whole_session_only(filter_key)
        if not (found := await self.load(session)):
            return None
        context: Context = {"events": []}
        for event in found.events:
            if event.is_summary_event():
                text = event.content.parts[0].text.removeprefix(SUMMARY_HEADING)[1:-1]
                context = {"summary": {"session_id": found.id, "text": text}, "events": []}
            else:
                context["events"].append(self.from_event(event))
        return context

    async def summary_of(self, session: Any) -> Summary | None:
        text = await self.service.get_session_summary(session)
        return None if text is None else {"session_id": session.id, "text": text[1:-1]}

    async def from_session(self, session: Any) -> Session:
        history = conversation(session.historical_events + session.events)
        translated = self.from_listed(session.model_copy(update={"events": history}))
        if summary := await self.summary_of(session):
            translated["summaries"] = {"": summary}
        return translated

    def error_kind(self, error: Exception) -> ErrorKind:
        return driver_error_kind(error)

    def blank_session(self, session: SessionKey) -> Any:
        app = self.app_prefix + session.app
        return sessions.Session(app_name=app, user_id=session.user, id=session.id, save_key="")

    def to_event(self, event: Event) -> Any:
        return events.Event(
            **to_fields(event),
            filter_key=event.get("filter_key"),
            tag=event.get("tag"),
            finish_reason_raw=event.get("response", {}).get("finish_reason"),
        )

    def from_event(self, event: Any) -> Event:
        translated = from_fields(event)
        translated["filter_key"], translated["tag"] = event.filter_key or "", event.tag or ""
        translated["response"]["finish_reason"] = event.finish_reason_raw or ""
        return translated


def conversation(history: list[Any]) -> list[Any]:
    return [event for event in history if not event.is_summary_event()]


def ids(history: list[Any]) -> list[str | None]:
    return [event.id for event in conversation(history)]


def whole_session_only(filter_key: str) -> None:
    if filter_key:
        raise NotImplementedError("the package keeps one summary for each session")


class InMemory(Trpc):
    profile: ClassVar[Profile] = profile(blocking=True)

    async def connect(self) -> Any:
        service = sessions.InMemorySessionService(**self.options())
        return self.setup.shared.setdefault("service", service)


class Sqlite(Trpc):
    async def connect(self) -> Any:
        url = f"sqlite:///{self.setup.dir / 'sessions.db'}"
        return sessions.SqlSessionService(url, **self.options())


class AsyncDefaults(Trpc):
    profile: ClassVar[Profile] = profile("durable", blocking=False)

    async def connect(self) -> Any:
        url = f"sqlite+aiosqlite:///{self.setup.dir / 'sessions.db'}"
        return sessions.SqlSessionService(url, is_async=True, **self.options())


class AsyncSqlite(AsyncDefaults):
    settings: ClassVar[JsonMap] = {"expire_on_commit": False}


class Postgres(Trpc):
    server = POSTGRES.address
    driver = "psycopg2"

    async def connect(self) -> Any:
        url, connect_args = await POSTGRES.engine_arguments(self.setup, self.driver)
        is_async = self.driver == "asyncpg"
        return sessions.SqlSessionService(
            url, is_async=is_async, connect_args=connect_args, **self.options()
        )

    async def remove(self) -> None:
        await POSTGRES.remove(self.setup)


class AsyncPostgres(Postgres):
    profile: ClassVar[Profile] = profile("durable", blocking=False)
    settings: ClassVar[JsonMap] = {"expire_on_commit": False}
    driver = "asyncpg"


class RedisDefaults(Trpc):
    profile: ClassVar[Profile] = profile("durable", blocking=False)
    server = REDIS.address

    async def connect(self) -> Any:
        self.app_prefix = REDIS.prefix(self.setup)
        return sessions.RedisSessionService(REDIS.url(self.setup), is_async=True, **self.options())

    async def remove(self) -> None:
        await REDIS.remove(self.setup)


class Redis(RedisDefaults):
    settings: ClassVar[JsonMap] = {"decode_responses": True}
