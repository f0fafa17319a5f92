//! Reads an adapter's lines. Each error is a phrase that goes on from "the adapter".

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::lines::quote;
use super::message::{Envelope, Hello, Reply, VERSION};
use crate::contract::text::{excerpt, visible};
use crate::contract::{Op, Outcome};

pub(super) const HELLO_ID: u64 = 0;

/// The id that a line answers, with its result or what is wrong with that.
pub(super) fn read_reply<T: DeserializeOwned>(
    line: &[u8],
) -> Result<(Value, Result<T, String>), String> {
    if let Ok(mut reply) = serde_json::from_slice::<Reply<T>>(line) {
        return Ok((reply.id.take(), reply.into_result()));
    }
    match serde_json::from_slice::<Envelope>(line) {
        Ok(Envelope { id, .. }) if !id.is_null() => {
            let reader = &mut serde_json::Deserializer::from_slice(line);
            let fault = serde_path_to_error::deserialize::<_, Reply<T>>(reader).err();
            let fault = fault.map(|fault| fault.to_string()).unwrap_or_default();
            let fault = visible(&excerpt(&fault, 0, 600));
            Ok((id, Err(format!("the wrong shape: {fault}, in {}", quote(line)))))
        }
        Err(cause) if line.starts_with(b"{") => {
            Err(format!("sent a line that is not JSON ({cause}): {}", quote(line)))
        }
        _ => Err(format!(
            "printed text on stdout, which carries only replies (log to stderr): {}",
            quote(line)
        )),
    }
}

pub(super) fn read_hello(line: &[u8]) -> Result<Hello, String> {
    let (id, loose) = read_reply::<Value>(line)?;
    if id != HELLO_ID {
        return Err(unknown_id(line));
    }
    // The version comes first, since another version may well have another shape.
    if let Some(version) = loose.ok().and_then(|hello| hello.get("version")?.as_u64())
        && version != u64::from(VERSION)
    {
        return Err(format!("speaks protocol version {version}, and this Replay speaks {VERSION}"));
    }
    let hello = read_reply::<Hello>(line)?.1;
    let hello = hello.map_err(|what| format!("answered `hello` with {what}"))?;
    hello.profile.validate().map_err(|cause| format!("states a faulty profile: {cause}"))?;
    Ok(hello)
}

pub(super) fn unknown_id(line: &[u8]) -> String {
    format!("answered an unknown id, or one id twice: {}", quote(line))
}

/// The result that `op` calls for, if `outcome` is another one.
pub(super) fn expected_instead(op: &Op, outcome: &Outcome) -> Option<&'static str> {
    let (fits, expected) = match op {
        Op::CreateSession { .. } | Op::GetSession { .. } => {
            (matches!(outcome, Outcome::Session(_)), "session")
        }
        Op::ListSessions { .. } => (matches!(outcome, Outcome::Sessions(_)), "sessions"),
        Op::ListSharedState { .. } => (matches!(outcome, Outcome::State(_)), "state"),
        Op::GetSummary { .. } => (matches!(outcome, Outcome::Summary(_)), "summary"),
        Op::GetContext { .. } => (matches!(outcome, Outcome::Context(_)), "context"),
        Op::ReadTrack { .. } => (matches!(outcome, Outcome::Track(_)), "track"),
        Op::AddMemory { .. } | Op::UpdateMemory { .. } => {
            (matches!(outcome, Outcome::MemoryId(_)), "memory_id")
        }
        Op::ListMemories { .. } | Op::SearchMemories { .. } => {
            (matches!(outcome, Outcome::Memories(_)), "memories")
        }
        _ => (matches!(outcome, Outcome::Done), "done"),
    };
    (!fits && outcome.error().is_none()).then_some(expected)
}
