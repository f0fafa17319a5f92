//! JSON that does not come back exactly.

use serde_json::{Value, json};

use crate::contract::Part;
use crate::mutants::store::failure;

mutants! {
    /// Numbers pass through a double, so 2^53+1 comes back as 2^53.
    integers_through_a_float at "get_session/changed/state[*]" {
        Json(|value| {
            if let Some(number) = value.as_f64() {
                *value = json!(number);
            }
        })
    }

    /// An integer beyond a signed 64 bits makes the write fail.
    large_integer_refused at "create_session|append_event|set_state/refused/error.other" {
        Instead(|_, op| {
            let mut values = op.state_changes().filter_map(|(_, value)| value);
            values
                .any(|value| value.is_u64() && !value.is_i64())
                .then(|| failure("integer out of range"))
        })
    }

    /// Fractions are printed with 15 digits.
    floats_rounded at "get_session/changed/state[*]" {
        Json(|value| {
            if let Some(number) = value.as_f64().filter(|_| value.is_f64()) {
                *value = format!("{number:.14e}").parse().unwrap_or_default();
            }
        })
    }

    /// Text is stored without its quotes, and parsed as JSON where it can be.
    strings_lose_their_quotes at "get_session/changed/state[*]" {
        Json(|value| {
            if let Some(parsed) = value.as_str().and_then(|text| text.parse().ok()) {
                *value = parsed;
            }
        })
    }

    /// Booleans are stored as 0 and 1.
    booleans_become_numbers at "get_session/changed/state[*]" {
        Json(|value| {
            if let Some(flag) = value.as_bool() {
                *value = json!(u8::from(flag));
            }
        })
    }

    /// Lua has one kind of table, so an empty list comes back as an empty object.
    empty_list_becomes_object at "get_session/changed/state[*]" {
        Json(|value| {
            if *value == json!([]) {
                *value = json!({});
            }
        })
    }

    /// The encoder leaves out nulls inside objects.
    nested_nulls_dropped at "get_session/missing/state[*]" {
        Json(|value| {
            value.as_object_mut().into_iter().for_each(|map| map.retain(|_, item| !item.is_null()));
        })
    }

    /// The encoder leaves out what is empty, so empty and absent are one.
    empty_values_dropped at "get_session/missing/state[*]" {
        Reading(|session| {
            session.state.retain(|_, value| ![json!(""), json!([]), json!({})].contains(value));
        })
    }

    /// A tool's arguments are encoded twice, and come back as text.
    tool_arguments_encoded_twice at "get_session/changed/events[*].parts[*].tool_call.arguments" {
        Parts(|part| {
            if let Part::ToolCall(call) = part {
                call.arguments = Value::String(call.arguments.to_string());
            }
        })
    }
}
