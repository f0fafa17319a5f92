"""The adapter's end of the wire protocol."""

import asyncio
import inspect
import json
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from . import operations
from .records import JsonMap
from .store import Clock, ErrorKind, Setup, Store, StoreError
from .times import to_nanos

VERSION = 1
LINE_LIMIT = 128 << 20
LAST_CALLS_SECONDS = 1.0
"""How long requests may run on once the input has ended."""

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class BadRequest(Exception):
    """A request that is not understood, with its JSON-RPC code."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Server:
    def __init__(self, store: type[Store], requests: BinaryIO, replies: BinaryIO) -> None:
        self.store = store
        self.requests = requests
        self.replies = replies
        self.loop = asyncio.new_event_loop()
        self.threads = ThreadPoolExecutor(max_workers=256)
        self.setups: dict[str, Setup] = {}
        self.connections: dict[int, Store] = {}
        self.running: dict[object, asyncio.Task[None]] = {}
        self.lines_read = 0
        self.lines_served = 0

    def run(self) -> None:
        asyncio.set_event_loop(self.loop)
        threading.Thread(target=self._read, daemon=True).start()
        try:
            self.loop.run_forever()
        except SystemExit as stop:
            print(f"the store called sys.exit({stop.code!r})", file=sys.stderr)
        except BaseException:
            traceback.print_exc()
        _exit(1)

    def _read(self) -> None:
        """Runs on its own thread, so that the input's end is seen even while a store hangs."""
        for line in self.requests:
            if not line.isspace():
                self.lines_read += 1
                self.loop.call_soon_threadsafe(self._accept, line)
        deadline = time.monotonic() + LAST_CALLS_SECONDS
        while (self.lines_served < self.lines_read or self.running) and time.monotonic() < deadline:
            time.sleep(0.001)
        _exit(0)

    def _accept(self, line: bytes) -> None:
        try:
            request = json.loads(line)
            if request["method"] == "cancel":
                if task := self.running.get(request["params"]["id"]):
                    # Not at once: a task that has yet to start would never send its reply.
                    self.loop.call_soon(task.cancel)
            elif "id" in request:
                self.running[request["id"]] = self.loop.create_task(self._serve(request))
        except (ValueError, KeyError, TypeError) as error:
            code = -32700 if isinstance(error, ValueError) else -32600
            self._send(None, "error", {"code": code, "message": f"not a request: {error!r}"})
        self.lines_served += 1

    async def _serve(self, request: JsonMap) -> None:
        id = request["id"]
        try:
            self._send(id, "result", await self._answer(request["method"], request.get("params")))
        except asyncio.CancelledError:
            self._send(id, "result", _failure("unavailable", "the call was cancelled"))
        except BadRequest as error:
            self._send(id, "error", {"code": error.code, "message": str(error)})
        except Exception as error:
            traceback.print_exc()
            self._send(id, "error", {"code": -32603, "message": repr(error)})
        finally:
            self.running.pop(id, None)

    async def _answer(self, method: str, params: Any) -> object:
        if method == "call":
            store = self._connection(params)
            _advance(store.setup.clock, params)
            [(name, fields)] = params["op"].items()
            if name not in operations.OPERATIONS:
                raise BadRequest(-32602, f"there is no operation {name!r}")
            return await self._invoke(store, name, *operations.arguments(name, fields))
        if method == "hello":
            blocking = not inspect.iscoroutinefunction(self.store.append_event)
            profile = {"blocking": blocking, **self.store.profile}
            return {"version": VERSION, "profile": profile, "server": self.store.server}
        if method == "open":
            store = self.store(self._setup(params["setup"]))
            outcome = await self._invoke(store, "open")
            if outcome == "done":
                self.connections[params["connection"]] = store
            return outcome
        if method == "close":
            store = self._connection(params)
            del self.connections[params["connection"]]
            return await self._invoke(store, "close")
        if method == "remove":
            setup = self._setup(params["setup"])
            del self.setups[setup.namespace]
            for number, store in list(self.connections.items()):
                if store.setup.namespace == setup.namespace:
                    await self._answer("close", {"connection": number})
            return await self._invoke(self.store(setup), "remove")
        raise BadRequest(-32601, f"there is no method {method!r}")

    async def _invoke(self, store: Store, name: str, *arguments: object) -> object:
        method = getattr(store, name)
        try:
            if inspect.iscoroutinefunction(method):
                value = await method(*arguments)
            else:
                value = await self.loop.run_in_executor(self.threads, _call, method, *arguments)
                # A decorator can hide that a method is async.
                value = await value if inspect.isawaitable(value) else value
        except StoreError as error:
            return _failure(error.kind, str(error))
        except NotImplementedError as error:
            return _failure("unsupported", str(error) or f"the store has no `{name}`")
        except Exception as error:
            kind = store.error_kind(error)
            message = f"{type(error).__name__}: {error}"
            if kind == "other":
                traceback.print_exc()
                raiser = traceback.extract_tb(error.__traceback__)[-1]
                message += f" (at {Path(raiser.filename).name}:{raiser.lineno})"
            return _failure(kind, message)
        return operations.outcome(name, value)

    def _connection(self, params: JsonMap) -> Store:
        if params["connection"] not in self.connections:
            raise BadRequest(-32602, f"connection {params['connection']} is not open")
        return self.connections[params["connection"]]

    def _setup(self, described: JsonMap) -> Setup:
        earlier = self.setups.get(described["namespace"])
        setup = Setup(
            namespace=described["namespace"],
            dir=Path(described["dir"]),
            dialect=described.get("dialect", {}),
            ttl_ns=described.get("ttl_ns"),
            proxy=described.get("proxy"),
            clock=earlier.clock if earlier else Clock(),
            shared=earlier.shared if earlier else {},
        )
        _advance(setup.clock, described)
        self.setups[setup.namespace] = setup
        return setup

    def _send(self, id: object, field: str, value: object) -> None:
        line = _encode({"jsonrpc": "2.0", "id": id, field: value}).encode()
        if len(line) > LINE_LIMIT:
            raise BadRequest(-32603, f"the reply takes {len(line)} bytes, over {LINE_LIMIT}")
        self.replies.write(line + b"\n")
        self.replies.flush()


def _advance(clock: Clock, params: JsonMap) -> None:
    if "now" in params:
        now = to_nanos(params["now"])
        clock.injected = now if clock.injected is None else max(now, clock.injected)


def _call(method: Callable[..., object], *arguments: object) -> object:
    try:
        return method(*arguments)
    except StopIteration as error:
        # A future cannot hold it, so the call would never end.
        raise RuntimeError("the store raised StopIteration") from error


def _failure(kind: ErrorKind, message: str) -> JsonMap:
    # Half a surrogate pair has no place in JSON text.
    return {"error": {"kind": kind, "message": message.encode(errors="backslashreplace").decode()}}


def _exit(status: int) -> NoReturn:
    """Exits without waiting for the store's threads, which may never end."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
