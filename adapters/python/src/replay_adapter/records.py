"""What a store is given and gives back.

Records are plain dictionaries in their wire form: a field that is left out has its empty value,
times are RFC 3339 text, and bytes are base64. Keys and windows are frozen objects.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

JsonMap = dict[str, Any]


@dataclass(frozen=True)
class SessionKey:
    app: str
    user: str
    id: str


@dataclass(frozen=True)
class UserKey:
    app: str
    user: str


@dataclass(frozen=True)
class Scope:
    """An app's state, or that of one of its users."""

    app: str
    user: str | None = None


@dataclass(frozen=True)
class Page:
    offset: int
    limit: int


@dataclass(frozen=True)
class Window:
    """Which events to read. The parts apply in this order; `after` is inclusive."""

    after: str | None = None
    recent: int | None = None
    page: Page | None = None


class Thinking(TypedDict, total=False):
    text: str
    signature: str


class Blob(TypedDict, total=False):
    media_type: str
    data: str


class ToolCall(TypedDict, total=False):
    id: str
    name: str
    arguments: Any


class ToolResult(TypedDict, total=False):
    call_id: str
    name: str
    value: Any
    is_error: bool


class Part(TypedDict, total=False):
    """One piece of an event's content. It has exactly one of these fields."""

    text: str
    thinking: Thinking
    bytes: Blob
    tool_call: ToolCall
    tool_result: ToolResult


class Actions(TypedDict, total=False):
    skip_summarization: bool
    transfer_to_agent: str
    escalate: bool


class Usage(TypedDict, total=False):
    input_tokens: int
    output_tokens: int
    cached_tokens: int


class ResponseError(TypedDict, total=False):
    code: str
    message: str


class Response(TypedDict, total=False):
    model: str
    usage: Usage
    finish_reason: str
    error: ResponseError
    done: bool


class Event(TypedDict, total=False):
    id: str
    timestamp: str
    author: str
    role: str
    parts: list[Part]
    invocation_id: str
    parent_id: str
    branch: str
    filter_key: str
    tag: str
    state_delta: JsonMap
    extensions: JsonMap
    partial: bool
    long_running_tool_ids: list[str]
    actions: Actions
    response: Response


class Boundary(TypedDict, total=False):
    last_event_id: str
    cutoff: str


class Summary(TypedDict, total=False):
    session_id: str
    filter_key: str
    text: str
    topics: list[str]
    version: int
    boundary: Boundary
    updated_at: str


class SummaryRequest(TypedDict):
    filter_key: str
    text: str
    topics: list[str]
    boundary: Boundary
    force: bool


class Context(TypedDict, total=False):
    summary: Summary | None
    events: list[Event]


class TrackEvent(TypedDict, total=False):
    id: str
    track: str
    timestamp: str
    payload: Any


class Session(TypedDict, total=False):
    app: str
    user: str
    id: str
    state: JsonMap
    events: list[Event]
    summaries: dict[str, Summary]
    tracks: dict[str, list[TrackEvent]]
    created_at: str
    updated_at: str


class Memory(TypedDict, total=False):
    id: str
    app: str
    user: str
    text: str
    topics: list[str]
    kind: Literal["fact", "episode"]
    event_time: str
    participants: list[str]
    location: str
    metadata: JsonMap
    created_at: str
    updated_at: str
    score: float


# `from` is a keyword, so this one cannot be a class.
MemoryQuery = TypedDict(
    "MemoryQuery",
    {"text": str, "kind": Literal["fact", "episode"], "from": str, "until": str, "limit": int},
    total=False,
)
