"""`python -m replay_adapter FILE.py:CLASS` serves a `Store` on stdin and stdout."""

import argparse
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from .server import Server
from .store import Store


def claim_streams() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol to private descriptors, out of reach of prints, C code and children."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def load(file: Path) -> ModuleType:
    """Runs a file as `python FILE` would, but under a name other than `__main__`."""
    sys.path.insert(0, str(file.parent))
    module = sys.modules["__adapter__"] = ModuleType("__adapter__")
    module.__file__ = str(file)
    SourceFileLoader(module.__name__, str(file)).exec_module(module)
    return module


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m replay_adapter", description=__doc__)
    parser.add_argument("store", metavar="FILE.py:CLASS", help="the subclass of Store to serve")
    file, _, name = parser.parse_args().store.rpartition(":")
    if not Path(file).is_file():
        parser.error(f"expected FILE.py:CLASS, and {file or name!r} is not a file with a class")
    # Before the store's imports run, since they may print too.
    streams = claim_streams()
    store = getattr(load(Path(file).resolve()), name, None)
    if not (isinstance(store, type) and issubclass(store, Store)):
        parser.error(f"{file} has no subclass of replay_adapter.Store named {name!r}")
    Server(store, *streams).run()


if __name__ == "__main__":
    main()
