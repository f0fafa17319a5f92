"""An entry's own corner of the PostgreSQL and Redis servers that the environment names."""

import asyncio
import math
import os
import sqlite3
from urllib.parse import urlsplit

import asyncpg
import redis.asyncio
import redis.exceptions
import sqlalchemy.exc

from replay_adapter import ErrorKind, JsonMap, Setup


class Server:
    def __init__(self, variable: str, default_port: int) -> None:
        self.variable = variable
        self.parts = urlsplit(os.environ.get(variable, ""))
        host, port = self.parts.hostname, self.parts.port or default_port
        self.address = host and f"{host}:{port}"

    def url(self, setup: Setup | None = None) -> str:
        """The server's URL, or that of the proxy which `setup` puts in front of it."""
        if not self.address:
            raise LookupError(f"set {self.variable}")
        if not (setup and setup.proxy):
            return self.parts.geturl()
        login, at, _ = self.parts.netloc.rpartition("@")
        return self.parts._replace(netloc=login + at + setup.proxy).geturl()


class Postgres(Server):
    """Each entry gets a schema."""

    def __init__(self) -> None:
        super().__init__("REPLAY_POSTGRES_URL", 5432)
        self.pool: asyncio.Future[asyncpg.Pool] | None = None

    async def engine_arguments(self, setup: Setup, driver: str = "asyncpg") -> tuple[str, JsonMap]:
        """Makes the schema, and gives SQLAlchemy's URL and `connect_args` for it."""
        await self.execute(f"CREATE SCHEMA IF NOT EXISTS {setup.namespace}")
        url = f"postgresql+{driver}://" + self.url(setup).partition("://")[2]
        if driver == "asyncpg":
            settings = {"server_settings": {"search_path": setup.namespace}}
            return url.replace("sslmode=", "ssl="), settings
        return url, {"options": f"-csearch_path={setup.namespace}"}

    async def remove(self, setup: Setup) -> None:
        await self.execute(f"DROP SCHEMA IF EXISTS {setup.namespace} CASCADE")

    async def execute(self, statement: str) -> None:
        if self.pool is None:
            self.pool = asyncio.ensure_future(asyncpg.create_pool(self.url(), min_size=0))
        await (await self.pool).execute(statement)


class Redis(Server):
    """Each entry's keys have its namespace and a dot somewhere in them."""

    def __init__(self) -> None:
        super().__init__("REPLAY_REDIS_URL", 6379)

    def prefix(self, setup: Setup) -> str:
        return f"{setup.namespace}."

    async def remove(self, setup: Setup) -> None:
        async with redis.asyncio.from_url(self.url()) as client:
            keys = [key async for key in client.scan_iter(f"*{self.prefix(setup)}*", 1000)]
            if keys:
                await client.delete(*keys)


POSTGRES = Postgres()
REDIS = Redis()


def ttl_seconds(setup: Setup) -> int | None:
    return None if setup.ttl_ns is None else math.ceil(setup.ttl_ns / 10**9)


def driver_error_kind(error: BaseException) -> ErrorKind:
    """The kind of an error that a package lets through from its database driver."""
    lost = (ConnectionError, redis.exceptions.ConnectionError, asyncpg.PostgresConnectionError)
    if isinstance(error, lost) or getattr(error, "connection_invalidated", False):
        return "unavailable"
    if isinstance(error, sqlite3.IntegrityError | sqlalchemy.exc.IntegrityError):
        return "conflict"
    return "other"
