//! Fields and kinds of content that the store has no column for.

use crate::contract::{Actions, Part, ResponseError, Usage};

mutants! {
    /// An event's custom metadata is not kept.
    extensions_dropped at "get_session/missing/events[*].extensions[*]" {
        Writing(|event| event.extensions.clear())
    }

    /// The author is derived from the role, so agents lose their names.
    author_taken_from_role at "get_session/changed/events[*].author" {
        Writing(|event| event.author.clone_from(&event.role))
    }

    /// The branch is not kept, so agents see each other's history.
    branch_dropped at "get_session/changed/events[*].branch" {
        Writing(|event| event.branch.clear())
    }

    /// The link to the parent event is not kept.
    parent_dropped at "get_session/changed/events[*].parent_id" {
        Writing(|event| event.parent_id.clear())
    }

    /// Actions other than the state delta are not kept.
    actions_dropped at "get_session/changed/events[*].actions.*" {
        Writing(|event| event.actions = Actions::default())
    }

    /// Calls that finish later lose their mark.
    long_running_ids_dropped at "get_session/missing/events[*].long_running_tool_ids[*]" {
        Writing(|event| {
            event.long_running_tool_ids.clear();
        })
    }

    /// A failed model call comes back with no error.
    response_error_dropped at "get_session/changed/events[*].response.error.*" {
        Writing(|event| {
            event.response.error = ResponseError::default();
        })
    }

    /// The end of a turn is not kept.
    response_done_dropped at "get_session/changed/events[*].response.done" {
        Writing(|event| event.response.done = false)
    }

    /// Token counts are not kept.
    response_usage_dropped at "get_session/changed/events[*].response.usage.*" {
        Writing(|event| {
            event.response.usage = Usage::default();
        })
    }

    /// A message is stored as role and text, so its tool calls are gone.
    tool_calls_stripped at "get_session/missing/events[*].parts[*]" {
        Writing(|event| {
            event.parts.retain(|part| !matches!(part, Part::ToolCall(_)));
        })
    }

    /// A result loses the id that links it to its call.
    tool_result_unlinked at "get_session/changed/events[*].parts[*].tool_result.call_id" {
        Parts(|part| {
            if let Part::ToolResult(result) = part {
                result.call_id.clear();
            }
        })
    }

    /// A tool's failure comes back as a success.
    tool_error_flag_dropped at "get_session/changed/events[*].parts[*].tool_result.is_error" {
        Parts(|part| {
            if let Part::ToolResult(result) = part {
                result.is_error = false;
            }
        })
    }

    /// Reasoning loses its signature, and the provider refuses the next turn.
    thinking_signature_dropped at "get_session/changed/events[*].parts[*].thinking.signature" {
        Parts(|part| {
            if let Part::Thinking(thinking) = part {
                thinking.signature.clear();
            }
        })
    }

    /// Bytes go through a text column, which replaces what is no UTF-8.
    bytes_read_as_text at "get_session/changed/events[*].parts[*].bytes.data" {
        Parts(|part| {
            if let Part::Bytes(blob) = part {
                blob.data.0 = String::from_utf8_lossy(&blob.data.0).into_owned().into_bytes();
            }
        })
    }

    /// Only an event's first part is kept.
    later_parts_dropped at "get_session/missing/events[*].parts[*]" {
        Writing(|event| event.parts.truncate(1))
    }

    /// An empty text is taken for an absent one.
    empty_text_dropped at "get_session/missing/events[*].parts[*]" {
        Writing(|event| {
            event.parts.retain(|part| *part != Part::default());
        })
    }

    /// An event with no content is skipped, with its error or its actions.
    contentless_events_dropped at "get_session/missing/events[*]" {
        Dropping(|event| event.parts.is_empty())
    }
}
