//! Text that is changed or refused.

use crate::contract::{Op, Outcome};
use crate::mutants::edit::{appended, got, says};
use crate::mutants::store::failure;

mutants! {
    /// NUL makes the write fail, and the profile does not say so.
    nul_refused at "append_event/refused/error.other" {
        Instead(|_, op| {
            says(appended(op)?.1, |text| text.contains('\0'))
                .then(|| failure("unsupported Unicode escape sequence"))
        })
    }

    /// Text ends at its first NUL.
    text_cut_at_nul at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.chars().take_while(|c| *c != '\0').collect())
    }

    /// A three-byte character set refuses emoji.
    emoji_refused at "append_event/refused/error.other" {
        Instead(|_, op| {
            says(appended(op)?.1, |text| text.chars().any(|c| c.len_utf8() == 4))
                .then(|| failure("incorrect string value"))
        })
    }

    /// A three-byte character set turns emoji into question marks.
    emoji_replaced at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.replace(|c: char| c.len_utf8() == 4, "?"))
    }

    /// Text is normalised, so a letter and its accent become one character.
    text_normalised at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.replace("e\u{301}", "\u{e9}"))
    }

    /// Text is trimmed.
    text_trimmed at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.trim().to_owned())
    }

    /// A file in text mode changes line endings.
    line_endings_changed at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.replace("\r\n", "\n"))
    }

    /// A cleaner strips control characters.
    control_characters_stripped at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.replace(|c: char| c.is_control() && !c.is_whitespace() && c != '\0', ""))
    }

    /// Backslashes are escaped twice and unescaped once.
    backslashes_doubled at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text.replace('\\', "\\\\"))
    }

    /// State has an encoder of its own, which fails on raw bytes that messages can hold.
    binary_state_refused at "create_session|append_event|set_state/refused/error.other" {
        Instead(|_, op| {
            let mut texts = op.state_changes().filter_map(|(_, value)| value?.as_str());
            texts
                .any(|text| text.contains(['\0', '\u{1b}']))
                .then(|| failure("the value is not serialisable"))
        })
    }

    /// A memory's topics are joined with commas, and split again.
    topics_joined_with_commas at "list_memories/changed|missing|extra/memories[*].topics[*]" {
        Request(|op| {
            if let Op::AddMemory { memory, .. } = op {
                memory.topics = memory
                    .topics
                    .iter()
                    .flat_map(|topic| topic.split(','))
                    .map(str::to_owned)
                    .collect();
            }
        })
    }

    /// A row that cannot be decoded, here for text beyond ASCII, is reported as no session.
    read_error_taken_for_not_found at "get_session/missing/session" {
        Answer(|_, op, answer| {
            let is_unreadable = |event| says(event, |text| !text.is_ascii());
            if got(op, answer).is_some_and(|(.., session)| session.events.iter().any(is_unreadable))
            {
                *answer = Outcome::Session(None);
            }
        })
    }
}
