"""Stores that try the Python kit's edges. A session's id names the trick."""

import asyncio
import ctypes
import os
import subprocess
import threading
import time

from replay_adapter import ErrorKind, Session, SessionKey, Store, StoreError, Window

os.write(1, b"a banner at import\n")


class Plain(Store):
    meeting = threading.Barrier(3)

    def error_kind(self, error: Exception) -> ErrorKind:
        return "conflict" if isinstance(error, BlockingIOError) else "other"

    def get_session(self, session: SessionKey, window: Window) -> Session | None:
        match session.id:
            case "print":
                print("from Python", flush=True)
                ctypes.CDLL(None).puts(b"from C")
                ctypes.CDLL(None).fflush(None)
                subprocess.run("echo from a child; cat", shell=True, check=True)
            case "meet":
                self.meeting.wait()
            case "zone":
                return {"id": time.strftime("%z")}
            case "nan":
                return {"state": {"k": float("nan")}}
            case "surrogate":
                return {"id": "\ud800"}
            case "invalid":
                raise StoreError("invalid", "half a pair: \ud800")
            case "conflict":
                raise BlockingIOError("busy")
            case "stop":
                next(iter(()))
            case "bug":
                raise KeyError("oops")
        return None


class Async(Store):
    unwound = False

    async def append_event(self, session: SessionKey, event: object) -> None:
        try:
            await asyncio.Future()
        except asyncio.CancelledError:
            await asyncio.sleep(0.05)
            self.unwound = True
            raise

    async def get_session(self, session: SessionKey, window: Window) -> None:
        assert self.unwound


class Frozen(Store):
    async def open(self) -> None:
        print("frozen")
        time.sleep(600)
