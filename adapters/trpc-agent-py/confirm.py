"""Shows each finding in trpc-agent-py with the package's own calls."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from unittest import mock

from google.genai.types import Content, Part
from redis.asyncio import Redis
from sqlalchemy.exc import DBAPIError
from trpc_agent_sdk import sessions
from trpc_agent_sdk.events import Event
from trpc_agent_sdk.models import LlmResponse

from confirming import Connect, finding, main
from replay_adapter import Setup
from servers import POSTGRES, REDIS

SQL = "sqlite async_sqlite postgres async_postgres"
# The Redis service has no key prefix, so the app's name marks what is to be removed.
S = {"app_name": "", "user_id": "u", "session_id": "s"}


class FixedModel:
    name = "fixed"

    async def generate_async(self, request: object, **options: object) -> AsyncIterator[Any]:
        yield LlmResponse(content=Content(parts=[Part(text="The summary.")]))


def event(id: str, timestamp: float = 1.0, delta: object = None, **fields: object) -> Event:
    content, actions = Content(parts=[Part(text="Hi")]), {"state_delta": delta or {}}
    return Event(id=id, timestamp=timestamp, content=content, actions=actions, **fields)


async def started(connect: Connect, *events: Event) -> tuple[Any, Any]:
    service = await connect()
    session = await service.create_session(**S)
    for each in events:
        await service.append_event(session, each)
    return service, session


async def stored_ids(service: Any) -> list[str]:
    session = await service.get_session(**S)
    return [each.id if not each.is_summary_event() else "summary" for each in session.events]


async def all_at_once(calls: list[Any]) -> object:
    """Lets every call end, and then raises the first error."""
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
    return None


async def summarize(service: Any, session: Any) -> None:
    await service.summarizer_manager.create_session_summary(session, force=True)


@finding("redis", ["first", "second"], ["second"])
async def append_overwrites_another_writers_events(connect: Connect) -> object:
    service, mine = await started(connect)
    theirs = await service.get_session(**S)
    await service.append_event(theirs, event("first"))
    await service.append_event(mine, event("second"))
    return await stored_ids(service)


@finding("redis_defaults", {"user:k": "v"}, "TypeError: can only concatenate str")
async def shared_state_makes_sessions_unreadable(connect: Connect) -> object:
    service, _ = await started(connect, event("e", delta={"user:k": "v"}))
    return (await service.get_session(**S)).state


@finding("redis redis_defaults", None, "DataError: Invalid input of type")
async def shared_state_refuses_json_values(connect: Connect) -> object:
    await started(connect, event("e", delta={"user:k": True}))
    return None


@finding("redis redis_defaults", None, "AttributeError: 'str' object has no attribute 'items'")
async def shared_state_refuses_a_second_key(connect: Connect) -> object:
    await started(connect, event("e", delta={"user:a": "1", "user:b": "2"}))
    return None


@finding("redis", {}, {"user:secret": "1"})
async def colon_joins_two_users_state(connect: Connect) -> object:
    service, app = await connect(), S["app_name"]
    await service.create_session(app_name=f"{app}:b", user_id="c", state={"user:secret": "1"})
    return (await service.create_session(app_name=app, user_id="b:c")).state


@finding("redis", True, False)
async def concurrent_deltas_are_lost(connect: Connect) -> object:
    service, session = await started(connect)
    deltas = [event(str(number), delta={str(number): 1}) for number in range(20)]
    await asyncio.gather(*(service.append_event(session, each) for each in deltas))
    return len((await service.get_session(**S)).state) == 20


@finding("postgres async_postgres", True, False)
async def update_time_is_off_by_the_zone(connect: Connect) -> object:
    try:
        with mock.patch.dict(os.environ, TZ="Pacific/Marquesas"):
            time.tzset()
            _, session = await started(connect)
            return abs(session.last_update_time - time.time()) < 60
    finally:
        time.tzset()


@finding(SQL, True, False)
async def read_moves_the_update_time(connect: Connect) -> object:
    service, _ = await started(connect)
    first = (await service.get_session(**S)).last_update_time
    await asyncio.sleep(1.1)  # On SQLite the time has whole seconds.
    return first == (await service.get_session(**S)).last_update_time


@finding("redis", {"user:k": 1}, {"user:k": "1"})
async def shared_numbers_become_text(connect: Connect) -> object:
    service, _ = await started(connect, event("e", delta={"user:k": 1}))
    return (await service.get_session(**S)).state


@finding("redis", None, {"secret": 1})
async def colon_joins_two_users_sessions(connect: Connect) -> object:
    service = await connect()
    await service.create_session(**S | {"user_id": "u:x"}, state={"secret": 1})
    other = await service.get_session(**S | {"session_id": "x:s"})
    return other and other.state


@finding("redis", [], ["u"])
async def list_takes_the_user_as_a_pattern(connect: Connect) -> object:
    service, _ = await started(connect)
    listed = await service.list_sessions(app_name=S["app_name"], user_id="*")
    return [session.user_id for session in listed.sessions]


@finding("inmemory redis", True, False)
async def append_leaves_the_update_time(connect: Connect) -> object:
    service, session = await started(connect)
    before = session.last_update_time
    await service.append_event(session, event("e", before + 5))
    return (await service.get_session(**S)).last_update_time != before


@finding("async_sqlite async_postgres", None, "ValueError: Failed to create database engine")
async def concurrent_first_calls_fail(connect: Connect) -> object:
    service = await connect()
    creates = [service.create_session(**S | {"session_id": str(id)}) for id in range(8)]
    return await all_at_once(creates)


@finding("async_sqlite async_postgres", None, "InvalidRequestError: Can't flag attribute")
async def append_after_a_stale_reload_raises(connect: Connect) -> object:
    service, session = await started(connect)
    deltas = [event(str(number), delta={str(number): 1}) for number in range(40)]

    async def append(events: list[Event]) -> None:
        for each in events:
            await service.append_event(session, each)

    return await all_at_once([append(deltas[start::4]) for start in range(4)])


@finding("postgres async_postgres", None, "InvalidRequestError: Can't flag attribute")
async def append_after_a_stale_reload_raises_once_refused(connect: Connect) -> object:
    service, session = await started(connect)
    try:
        await service.append_event(session, event("refused", delta={"k": "\0"}))
    except DBAPIError:
        await service.append_event(session, event("e", delta={"k": "v"}))
    return None


@finding("redis", "whole", "state without its event")
async def interrupted_write_is_half_applied(connect: Connect) -> object:
    service, session = await started(connect)
    # The connection fails at the append's last command.
    with mock.patch.object(Redis, "set", side_effect=ConnectionError), suppress(ConnectionError):
        await service.append_event(session, event("e", delta={"user:k": "v"}))
    stored = await service.get_session(**S)
    return "state without its event" if stored.state and not stored.events else "whole"


@finding("sqlite async_sqlite", [], ["e"])
async def deleted_events_return(connect: Connect) -> object:
    service, _ = await started(connect, event("e"))
    await service.delete_session(**S)
    await service.create_session(**S)
    return await stored_ids(service)


@finding(SQL, ["first", "second"], ["second", "first"])
async def events_sorted_by_time(connect: Connect) -> object:
    service, _ = await started(connect, event("first", 2.0), event("second", 1.0))
    return await stored_ids(service)


@finding(SQL, ["a", "b", "c"], ["c", "b", "a"])
async def tied_events_out_of_order(connect: Connect) -> object:
    service, _ = await started(connect, event("a"), event("b"), event("c"))
    return await stored_ids(service)


@finding(SQL, "stop", None)
async def finish_reason_dropped(connect: Connect) -> object:
    service, _ = await started(connect, event("e", finish_reason_raw="stop"))
    return (await service.get_session(**S)).events[0].finish_reason_raw


@finding(SQL, [], ["e"])
async def create_again_keeps_the_old_session(connect: Connect) -> object:
    service, _ = await started(connect, event("e"))
    await service.create_session(**S)
    return await stored_ids(service)


@finding(SQL, ["e", "e"], "IntegrityError")
async def repeated_event_id_raises(connect: Connect) -> object:
    service, _ = await started(connect, event("e"), event("e"))
    return await stored_ids(service)


@finding(f"inmemory {SQL} redis", " s ", None)
async def padded_id_cannot_be_read_back(connect: Connect) -> object:
    service, padded = await connect(), S | {"session_id": " s "}
    await service.create_session(**padded)
    session = await service.get_session(**padded)
    return session and session.id


@finding(SQL, ["summary", "b"], ["b", "summary"])
async def summary_sorts_after_the_kept_events(connect: Connect) -> object:
    service, _ = await started(connect, event("a", 1.0), event("b", 2.0))
    await summarize(service, await service.get_session(**S))
    return await stored_ids(service)


@finding(SQL, True, False)
async def summary_erases_an_event_that_came_late(connect: Connect) -> object:
    service, session = await started(connect, event("a", 1.0), event("late", 2.0))
    await summarize(service, session)
    stored = await service.get_session(**S)
    return "late" in [each.id for each in stored.historical_events + stored.events]


@finding("async_defaults", "s", "StatementError: (sqlalchemy.exc.MissingGreenlet)")
async def async_get_session_raises(connect: Connect) -> object:
    service, _ = await started(connect)
    return (await service.get_session(**S)).id


@finding(f"{SQL} redis", "The summary.", None)
async def summary_is_known_only_to_its_writer(connect: Connect) -> object:
    await summarize(*await started(connect, event("a", 1.0), event("b", 2.0)))
    later = await connect()
    return await later.get_session_summary(await later.get_session(**S))


@finding(f"inmemory {SQL} redis", None, "The summary.")
async def summary_outlives_its_session(connect: Connect) -> object:
    service, session = await started(connect, event("a", 1.0), event("b", 2.0))
    await summarize(service, session)
    await service.delete_session(**S)
    return await service.get_session_summary(await service.create_session(**S))


@finding(f"inmemory {SQL} redis", True, False)
async def summary_erases_another_writers_events(connect: Connect) -> object:
    service, mine = await started(connect, event("a", 1.0), event("b", 2.0))
    await service.append_event(await service.get_session(**S), event("theirs", 3.0))
    await summarize(service, mine)
    return "theirs" in await stored_ids(service)


@finding("inmemory", ["summary", "b", "c"], ["summary", "b", "c", "c"])
async def append_after_a_summary_is_stored_twice(connect: Connect) -> object:
    service, session = await started(connect, event("a", 1.0), event("b", 2.0))
    await summarize(service, session)
    await service.append_event(session, event("c", 3.0))
    return await stored_ids(service)


async def connect(backend: str, setup: Setup) -> Any:
    S["app_name"] = REDIS.prefix(setup)
    summarizer = sessions.DefaultSessionSummarizer(
        FixedModel(), keep_recent_count=1, start_by_user_turn=False
    )
    options = {"summarizer_manager": sessions.SummarizerSessionManager(None, summarizer)}
    is_async, file = backend.startswith("async"), setup.dir / "sessions.db"
    if backend in ("async_sqlite", "async_postgres"):
        options["expire_on_commit"] = False
    if backend == "inmemory":
        return setup.shared.setdefault("service", sessions.InMemorySessionService(**options))
    if backend.startswith("redis"):
        options |= {"decode_responses": True} if backend == "redis" else {}
        service = sessions.RedisSessionService(REDIS.url(), is_async=True, **options)
    elif "postgres" not in backend:
        url = f"sqlite+aiosqlite:///{file}" if is_async else f"sqlite:///{file}"
        service = sessions.SqlSessionService(url, is_async=is_async, **options)
    else:
        driver = "asyncpg" if is_async else "psycopg2"
        url, options["connect_args"] = await POSTGRES.engine_arguments(setup, driver)
        service = sessions.SqlSessionService(url, is_async=is_async, **options)
    setup.shared.setdefault("closers", []).append(service.close)
    return service


if __name__ == "__main__":
    main(connect)
