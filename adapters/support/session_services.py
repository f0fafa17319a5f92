"""What google-adk and trpc-agent-py share: google-genai content and the shape of their services."""

import base64
from typing import Any

from google.genai import types

from replay_adapter import (
    Event,
    JsonMap,
    Page,
    Part,
    Session,
    SessionKey,
    Store,
    UserKey,
    Window,
    from_seconds,
    to_seconds,
)

# A call's arguments must be an object there, so any other value travels under this key.
BARE_ARGUMENTS = "$arguments"


class ServiceStore(Store):
    """Appends through a session object, and keeps one per session as an application would.

    The object is the one that this connection last created or read in full.
    """

    service: Any
    app_prefix = ""
    """Keeps entries apart in a store that has no other way to."""

    async def connect(self) -> Any:
        raise NotImplementedError

    def blank_session(self, session: SessionKey) -> Any:
        """An object for a session that the store does not have."""
        raise NotImplementedError

    def to_event(self, event: Event) -> Any:
        raise NotImplementedError

    def from_event(self, event: Any) -> Event:
        raise NotImplementedError

    async def open(self) -> None:
        self.held: dict[SessionKey, Any] = {}
        self.service = await self.connect()

    async def close(self) -> None:
        await self.service.close()

    async def create_session(self, session: SessionKey, state: JsonMap) -> Session:
        self.held[session] = await self.service.create_session(**self.names(session), state=state)
        return await self.from_session(self.held[session])

    async def get_session(self, session: SessionKey, window: Window) -> Session | None:
        found = await self.load(session)
        return found and await self.from_session(found)

    async def delete_session(self, session: SessionKey) -> None:
        await self.service.delete_session(**self.names(session))
        self.held.pop(session, None)

    async def append_event(self, session: SessionKey, event: Event) -> None:
        await self.service.append_event(await self.hold(session), self.to_event(event))

    async def list_sessions(self, owner: UserKey, page: Page | None) -> list[Session]:
        app = self.app_prefix + owner.app
        listed = await self.service.list_sessions(app_name=app, user_id=owner.user)
        return [self.from_listed(session) for session in listed.sessions]

    def names(self, session: SessionKey) -> JsonMap:
        app = self.app_prefix + session.app
        return {"app_name": app, "user_id": session.user, "session_id": session.id}

    async def load(self, session: SessionKey) -> Any:
        found = self.held[session] = await self.service.get_session(**self.names(session))
        return found

    async def hold(self, session: SessionKey) -> Any:
        return self.held.get(session) or await self.load(session) or self.blank_session(session)

    async def from_session(self, session: Any) -> Session:
        return self.from_listed(session)

    def from_listed(self, session: Any) -> Session:
        return {
            "app": session.app_name.removeprefix(self.app_prefix),
            "user": session.user_id,
            "id": session.id,
            "state": session.state,
            "events": [self.from_event(event) for event in session.events],
            "updated_at": from_seconds(session.last_update_time),
        }


def to_fields(event: Event) -> JsonMap:
    """The arguments that both packages' `Event` takes."""
    response, role = event.get("response", {}), event.get("role")
    usage, error = response.get("usage"), response.get("error", {})
    parts = [to_part(part) for part in event.get("parts", [])]
    return {
        "id": event.get("id", ""),
        "timestamp": to_seconds(event.get("timestamp")),
        "author": event.get("author", ""),
        "content": types.Content(role=role, parts=parts) if role or parts else None,
        "invocation_id": event.get("invocation_id", ""),
        "branch": event.get("branch"),
        "custom_metadata": event.get("extensions"),
        "partial": event.get("partial"),
        "long_running_tool_ids": set(event.get("long_running_tool_ids", [])) or None,
        "actions": {**event.get("actions", {}), "state_delta": event.get("state_delta", {})},
        "turn_complete": response.get("done"),
        "error_code": error.get("code"),
        "error_message": error.get("message"),
        "usage_metadata": usage
        and types.GenerateContentResponseUsageMetadata(
            prompt_token_count=usage.get("input_tokens"),
            candidates_token_count=usage.get("output_tokens"),
            cached_content_token_count=usage.get("cached_tokens"),
        ),
    }


def from_fields(event: Any) -> Event:
    content = event.content or types.Content()
    usage = event.usage_metadata or types.GenerateContentResponseUsageMetadata()
    return {
        "id": event.id,
        "timestamp": from_seconds(event.timestamp),
        "author": event.author,
        "role": content.role or "",
        "parts": [from_part(part) for part in content.parts or []],
        "invocation_id": event.invocation_id,
        "branch": event.branch or "",
        "state_delta": event.actions.state_delta,
        "extensions": event.custom_metadata or {},
        "partial": bool(event.partial),
        "long_running_tool_ids": list(event.long_running_tool_ids or []),
        "actions": {
            "skip_summarization": bool(event.actions.skip_summarization),
            "transfer_to_agent": event.actions.transfer_to_agent or "",
            "escalate": bool(event.actions.escalate),
        },
        "response": {
            "done": bool(event.turn_complete),
            "error": {"code": event.error_code or "", "message": event.error_message or ""},
            "usage": {
                "input_tokens": usage.prompt_token_count or 0,
                "output_tokens": usage.candidates_token_count or 0,
                "cached_tokens": usage.cached_content_token_count or 0,
            },
        },
    }


def to_part(part: Part) -> types.Part:
    if (thinking := part.get("thinking")) is not None:
        signature = thinking.get("signature", "").encode() or None
        return types.Part(text=thinking.get("text", ""), thought=True, thought_signature=signature)
    if (blob := part.get("bytes")) is not None:
        data = base64.b64decode(blob.get("data", ""))
        return types.Part(inline_data=types.Blob(mime_type=blob.get("media_type"), data=data))
    if (call := part.get("tool_call")) is not None:
        args = call.get("arguments")
        args = args if isinstance(args, dict | None) else {BARE_ARGUMENTS: args}
        function = types.FunctionCall(id=call.get("id"), name=call.get("name"), args=args)
        return types.Part(function_call=function)
    if (result := part.get("tool_result")) is not None:
        # google-genai documents these two keys.
        value = {"error" if result.get("is_error") else "output": result.get("value")}
        id, name = result.get("call_id"), result.get("name")
        answer = types.FunctionResponse(id=id, name=name, response=value)
        return types.Part(function_response=answer)
    return types.Part(text=part["text"])


def from_part(part: types.Part) -> Part:
    if part.thought:
        signature = (part.thought_signature or b"").decode()
        return {"thinking": {"text": part.text or "", "signature": signature}}
    if blob := part.inline_data:
        data = base64.b64encode(blob.data or b"").decode()
        return {"bytes": {"media_type": blob.mime_type or "", "data": data}}
    if call := part.function_call:
        arguments = call.args and call.args.get(BARE_ARGUMENTS, call.args)
        return {"tool_call": {"id": call.id or "", "name": call.name or "", "arguments": arguments}}
    if result := part.function_response:
        value = result.response or {}
        return {
            "tool_result": {
                "call_id": result.id or "",
                "name": result.name or "",
                "value": value.get("error", value.get("output")),
                "is_error": "error" in value,
            }
        }
    return {"text": part.text or ""}
