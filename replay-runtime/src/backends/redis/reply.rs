//! The script's replies as outcomes.

use std::collections::HashMap;

use redis::{FromRedisValue, Value};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::request::TIME_DIGITS;
use crate::backends::rank;
use crate::backends::semantics::{Holder, Refusal, decode, on_one_path};
use crate::contract::{
    Context, Error, ErrorKind, Event, JsonMap, Memory, Op, Outcome, Result, Session, SessionKey,
    Summary, Timestamp, UserKey,
};

/// A refusal, or else a reply.
pub type Answer = (Option<String>, Value);

type Hash = HashMap<String, String>;
/// Address, created time, updated time and own state.
type Header = (String, String, String, Hash);
/// App state and user state.
type Inherited = (Hash, Hash);

pub fn outcome(op: &Op, (refusal, reply): Answer) -> Result<Outcome> {
    if let Some(refusal) = refusal {
        let refusal: Refusal = serde_json::from_value(refusal.into())?;
        return Ok(Outcome::Error(refusal.into()));
    }
    Ok(match op {
        Op::CreateSession { .. } | Op::GetSession { .. } => Outcome::Session(session(reply)?),
        Op::ListSessions { .. } => {
            let (headers, inherited): (Vec<Header>, Inherited) = typed(reply)?;
            let sessions = headers.into_iter().map(|header| with_state(header, &inherited));
            Outcome::Sessions(sessions.collect::<Result<_>>()?)
        }
        Op::ListSharedState { .. } => Outcome::State(state("", &typed(reply)?)?),
        Op::GetSummary { .. } => {
            Outcome::Summary(typed::<Option<String>>(reply)?.map(summary).transpose()?)
        }
        Op::GetContext { filter_key, .. } => Outcome::Context(context(reply, filter_key)?),
        Op::ReadTrack { .. } => Outcome::Track(entries(typed(reply)?)?),
        Op::AddMemory { .. } | Op::UpdateMemory { .. } => Outcome::MemoryId(typed(reply)?),
        Op::ListMemories { owner } => Outcome::Memories(memories(reply, owner)?),
        Op::SearchMemories { owner, query } => {
            Outcome::Memories(rank(query, memories(reply, owner)?))
        }
        _ => Outcome::Done,
    })
}

fn typed<T: FromRedisValue>(reply: Value) -> Result<T> {
    Ok(T::from_redis_value(reply)?)
}

fn json<T: DeserializeOwned>(text: &str) -> Result<T> {
    decode(text.as_bytes())
}

fn time(sortable: &str) -> Result<Timestamp> {
    Ok(Timestamp::from_nanos(i64::MIN.wrapping_add_unsigned(sortable.parse()?)))
}

/// Events or track events, each of which follows its time.
fn entries<T: DeserializeOwned>(list: Vec<String>) -> Result<Vec<T>> {
    list.into_iter().map(|entry| json(entry.get(TIME_DIGITS..).unwrap_or_default())).collect()
}

fn state(prefix: &str, hash: &Hash) -> Result<JsonMap> {
    hash.iter().map(|(key, value)| Ok((format!("{prefix}{key}"), json(value)?))).collect()
}

fn with_state((address, created, updated, own): Header, inherited: &Inherited) -> Result<Session> {
    let SessionKey { app, user, id } = json(&address)?;
    let mut all = state("", &own)?;
    all.extend(state(Holder::App.prefix(), &inherited.0)?);
    all.extend(state(Holder::User.prefix(), &inherited.1)?);
    let (created_at, updated_at) = (time(&created)?, time(&updated)?);
    Ok(Session { app, user, id, state: all, created_at, updated_at, ..Session::default() })
}

fn session(reply: Value) -> Result<Option<Session>> {
    type Parts = (Header, Inherited, Vec<String>, Vec<String>, Vec<(String, Vec<String>)>);
    let Some((header, inherited, events, summaries, tracks)) = typed::<Option<Parts>>(reply)?
    else {
        return Ok(None);
    };
    let mut session = Session { events: entries(events)?, ..with_state(header, &inherited)? };
    for stored in summaries {
        let summary = summary(stored)?;
        session.summaries.insert(summary.filter_key.clone(), summary);
    }
    for (name, events) in tracks {
        session.tracks.insert(name, entries(events)?);
    }
    Ok(Some(session))
}

fn summary(stored: String) -> Result<Summary> {
    #[derive(Deserialize)]
    struct Stored {
        summary: String,
        version: u64,
        updated: String,
    }
    let Stored { summary, version, updated } = json(&stored)?;
    Ok(Summary { version, updated_at: time(&updated)?, ..json(&summary)? })
}

fn context(reply: Value, filter_key: &str) -> Result<Option<Context>> {
    let Some((stored, later)) = typed::<Option<(Option<String>, Vec<String>)>>(reply)? else {
        return Ok(None);
    };
    let mut events: Vec<Event> = entries(later)?;
    events.retain(|event| on_one_path(filter_key, &event.filter_key));
    Ok(Some(Context { summary: stored.map(summary).transpose()?, events }))
}

/// Newest first.
fn memories(reply: Value, owner: &UserKey) -> Result<Vec<Memory>> {
    let stored: Vec<String> = typed(reply)?;
    let mut all = stored.into_iter().map(|text| json(&text)).collect::<Result<Vec<Hash>>>()?;
    all.sort_by(|a, b| b.get("turn").cmp(&a.get("turn")));
    all.iter().map(|fields| memory(fields, owner)).collect()
}

fn memory(fields: &Hash, owner: &UserKey) -> Result<Memory> {
    let field = |name: &str| {
        let lacking = || Error::new(ErrorKind::Other, format!("a stored memory has no {name}"));
        fields.get(name).ok_or_else(lacking)
    };
    Ok(Memory {
        id: field("id")?.clone(),
        app: owner.app.clone(),
        user: owner.user.clone(),
        text: json(field("text")?)?,
        topics: json(field("topics")?)?,
        kind: json(field("kind")?)?,
        event_time: json(field("event_time")?)?,
        participants: json(field("participants")?)?,
        location: json(field("location")?)?,
        metadata: json(field("metadata")?)?,
        created_at: time(field("created")?)?,
        updated_at: time(field("updated")?)?,
        score: None,
    })
}
