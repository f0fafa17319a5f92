//! The read of everything that follows concurrent calls, by what it is about.

use std::collections::HashMap;

use serde_json::Value;

use super::observed::Observed;
use crate::contract::{JsonMap, Op, Outcome, Scope, Session, SessionKey, TrackEvent};

/// Where a state key is kept.
#[derive(PartialEq, Eq, Hash)]
pub enum Home<'a> {
    Session(&'a SessionKey),
    Shared(Scope),
}

#[derive(Default)]
pub struct Closing<'a> {
    sessions: HashMap<&'a SessionKey, &'a Session>,
    tracks: HashMap<&'a SessionKey, HashMap<&'a String, &'a [TrackEvent]>>,
    /// The first state that shows a scope, and the prefix of the scope's keys there.
    scopes: HashMap<Scope, (&'a JsonMap, &'static str)>,
}

impl<'a> Closing<'a> {
    pub fn new(reads: &'a [Observed]) -> Self {
        let mut this = Self::default();
        for read in reads {
            match (&*read.op, &read.outcome) {
                (Op::GetSession { session: key, .. }, Outcome::Session(Some(session))) => {
                    this.sessions.insert(key, session);
                    let tracks = session.tracks.iter().map(|(name, events)| (name, &events[..]));
                    this.tracks.entry(key).or_default().extend(tracks);
                    for prefix in ["app:", "user:"] {
                        let (scope, _) = Scope::of_key(key, prefix).expect("both name a scope");
                        this.scopes.entry(scope).or_insert((&session.state, prefix));
                    }
                }
                (Op::ReadTrack { session, track, .. }, Outcome::Track(events)) => {
                    this.tracks.entry(session).or_default().insert(track, events);
                }
                (Op::ListSharedState { scope }, Outcome::State(state)) => {
                    this.scopes.entry(scope.clone()).or_insert((state, ""));
                }
                _ => {}
            }
        }
        this
    }

    pub fn session(&self, key: &SessionKey) -> Option<&'a Session> {
        self.sessions.get(key).copied()
    }

    pub fn tracks(&self, key: &SessionKey) -> impl Iterator<Item = (&'a String, &'a [TrackEvent])> {
        self.tracks.get(key).into_iter().flatten().map(|(name, events)| (*name, *events))
    }

    /// What it shows for a key, if it shows that key's home.
    pub fn value(&self, home: &Home, key: &str) -> Option<Option<&'a Value>> {
        match home {
            Home::Session(session) => Some(self.session(session)?.state.get(key)),
            Home::Shared(scope) => {
                self.scopes.get(scope).map(|(state, prefix)| state.get(&format!("{prefix}{key}")))
            }
        }
    }
}
