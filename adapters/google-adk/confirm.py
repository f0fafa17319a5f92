"""Shows each finding in google-adk with the package's own calls."""

import asyncio
import sys
from typing import Any

import redis.asyncio
from google.adk.events import Event, EventActions
from google.adk.integrations.redis import RedisSessionService, RedisSessionServiceConfig
from google.adk.sessions import DatabaseSessionService, InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService

from confirming import Connect, finding, main
from replay_adapter import Setup
from servers import POSTGRES, REDIS

S = {"app_name": "a", "user_id": "u", "session_id": "s"}


def event(id: str, timestamp: float = 1.0, delta: dict[str, Any] | None = None) -> Event:
    return Event(id=id, timestamp=timestamp, actions=EventActions(state_delta=delta or {}))


async def stored_after(connect: Connect, *events: Event) -> Any:
    service = await connect()
    session = await service.create_session(**S)
    for each in events:
        await service.append_event(session, each)
    return await service.get_session(**S)


@finding("sqlite db_sqlite db_postgres", ["first", "second"], ["second", "first"])
async def events_sorted_by_time(connect: Connect) -> object:
    session = await stored_after(connect, event("first", 2.0), event("second", 1.0))
    return [each.id for each in session.events]


@finding("db_sqlite db_postgres", ["b", "a"], ["a", "b"])
async def tied_events_sorted_by_id(connect: Connect) -> object:
    return [each.id for each in (await stored_after(connect, event("b"), event("a"))).events]


@finding("redis", ["e"], ["e", "e"])
async def redelivery_stored_twice(connect: Connect) -> object:
    return [each.id for each in (await stored_after(connect, event("e"), event("e"))).events]


@finding("sqlite db_sqlite db_postgres", ["e"], "IntegrityError")
async def redelivery_raises(connect: Connect) -> object:
    return [each.id for each in (await stored_after(connect, event("e"), event("e"))).events]


@finding("sqlite", {"k": "a\0b"}, {"k": "a"})
async def state_cut_at_nul(connect: Connect) -> object:
    return (await stored_after(connect, event("e", delta={"k": "a\0b"}))).state


@finding("inmemory sqlite", None, "s")
async def padded_id_is_another_session(connect: Connect) -> object:
    service = await connect()
    await service.create_session(**S)
    other = await service.get_session(**S | {"session_id": " s "})
    return other and other.id


@finding("redis", None, {"secret": 1})
async def colon_joins_two_users_sessions(connect: Connect) -> object:
    service = await connect()
    await service.create_session(app_name="a", user_id="u:x", session_id="s", state={"secret": 1})
    other = await service.get_session(app_name="a", user_id="u", session_id="x:s")
    return other and other.state


@finding("redis", {}, {"temp:k": 1})
async def create_returns_temp_keys(connect: Connect) -> object:
    return (await (await connect()).create_session(**S, state={"temp:k": 1})).state


@finding("redis", 0, 1)
async def list_carries_events(connect: Connect) -> object:
    await stored_after(connect, event("e"))
    listed = await (await connect()).list_sessions(app_name="a", user_id="u")
    return len(listed.sessions[0].events)


@finding("inmemory", ["e"], ["e", "e"])
async def redelivery_with_a_temp_key_stored_twice(connect: Connect) -> object:
    copies = [event("e", delta={"temp:k": 1}) for _ in range(2)]
    return [each.id for each in (await stored_after(connect, *copies)).events]


@finding("sqlite", {"k": sys.float_info.max}, {"k": 1.7976931348623155e308})
async def float_in_a_delta_changes(connect: Connect) -> object:
    return (await stored_after(connect, event("e", delta={"k": sys.float_info.max}))).state


@finding("redis", {}, {"user:secret": 1})
async def colon_joins_two_users_state(connect: Connect) -> object:
    service = await connect()
    await service.create_session(app_name="a:b", user_id="c", state={"user:secret": 1})
    return (await service.create_session(app_name="a", user_id="b:c")).state


@finding("db_postgres", "whole", "torn")
async def read_sees_an_event_without_its_delta(connect: Connect) -> object:
    service = await connect()
    session = await service.create_session(**S, state={"count": 0})

    async def write() -> None:
        for count in range(1, 200):
            await service.append_event(session, event(str(count), count, {"count": count}))

    writer, seen = asyncio.create_task(write()), "whole"
    while not writer.done() and seen == "whole":
        read = await service.get_session(**S)
        seen = "whole" if read.state["count"] == len(read.events) else "torn"
    await writer
    return seen


@finding("redis", None, "s")
async def append_revives_a_deleted_session(connect: Connect) -> object:
    service = await connect()
    for _ in range(200):
        session = await service.create_session(**S)
        racing = service.append_event(session, event("e")), service.delete_session(**S)
        await asyncio.gather(*racing, return_exceptions=True)
        if revived := await service.get_session(**S):
            return revived.id
    return None


@finding("redis", "whole", "state without its event")
async def interrupted_write_is_half_applied(connect: Connect) -> object:
    service = await connect()
    for turns in range(200):
        names = S | {"user_id": f"u{turns}"}
        session = await service.create_session(**names)
        append = asyncio.create_task(service.append_event(session, event("e", delta={"user:k": 1})))
        for _ in range(turns):
            await asyncio.sleep(0)
        append.cancel()
        await asyncio.wait([append])
        stored = await service.get_session(**names)
        if stored.state and not stored.events:
            return "state without its event"
    return "whole"


async def connect(backend: str, setup: Setup) -> Any:
    file, closers = setup.dir / "sessions.db", setup.shared.setdefault("closers", [])
    if backend == "inmemory":
        return setup.shared.setdefault("service", InMemorySessionService())
    if backend == "sqlite":
        return SqliteSessionService(str(file))
    if backend == "redis":
        client = redis.asyncio.from_url(REDIS.url(), decode_responses=True)
        closers.append(client.aclose)
        config = RedisSessionServiceConfig(key_prefix=REDIS.prefix(setup), ttl_seconds=2)
        return RedisSessionService(config, client)
    if backend == "db_sqlite":
        service = DatabaseSessionService(f"sqlite+aiosqlite:///{file}")
    else:
        url, connect_args = await POSTGRES.engine_arguments(setup)
        service = DatabaseSessionService(url, connect_args=connect_args)
    closers.append(service.close)
    return service


if __name__ == "__main__":
    main(connect)
