//! What a case has touched, and the reads that show all of it.

use std::collections::BTreeSet;

use crate::contract::{
    Address, Op, Outcome, Profile, Scope, SessionKey, Snapshot, UserKey, Window,
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Read {
    Session(SessionKey),
    Summary(SessionKey, String),
    Track(SessionKey, String),
    Shared(Scope),
    List(UserKey),
    Memories(UserKey),
}

#[derive(Default)]
pub struct Touched {
    reads: BTreeSet<Read>,
    /// Most calls address the session of the call before them.
    last_session: Option<SessionKey>,
}

impl Touched {
    pub fn add(&mut self, op: &Op, profile: &Profile) {
        let left_out = |field: &str| {
            profile.unsupported_fields.iter().any(|path| path.under(field) == Some(&[]))
        };
        let extra = match (op, op.address()) {
            (Op::ListSessions { owner, .. }, _) => Some(Read::List(owner.clone())),
            (Op::DeleteSession { session }, _) => Some(Read::List(session.owner())),
            (Op::Summarize { session, request }, _) if left_out("summaries") => {
                Some(Read::Summary(session.clone(), request.filter_key.clone()))
            }
            (Op::AppendTrack { session, event }, _) if left_out("tracks") => {
                Some(Read::Track(session.clone(), event.track.clone()))
            }
            (_, Address::Owner(owner)) => Some(Read::Memories(owner.clone())),
            (_, Address::Shared(scope)) => Some(Read::Shared(scope.clone())),
            (_, Address::Session(_)) => None,
        };
        self.reads.extend(extra);
        let Some(session) = op.session() else { return };
        if self.last_session.as_ref() != Some(session) {
            self.reads.insert(Read::Session(session.clone()));
            self.last_session = Some(session.clone());
        }
        for (key, _) in op.state_changes() {
            self.reads.extend(Scope::of_key(session, key).map(|(scope, _)| Read::Shared(scope)));
        }
    }

    /// The reads that the store can serve.
    pub fn reads(&self, profile: &Profile) -> Vec<Op> {
        let ops = self.reads.iter().cloned().map(|read| match read {
            Read::Session(session) => Op::get(session),
            Read::Summary(session, filter_key) => Op::GetSummary { session, filter_key },
            Read::Track(session, track) => {
                Op::ReadTrack { session, track, window: Window::default() }
            }
            Read::Shared(scope) => Op::ListSharedState { scope },
            Read::List(owner) => Op::ListSessions { owner, page: None },
            Read::Memories(owner) => Op::ListMemories { owner },
        });
        ops.filter(|op| profile.serves(op) && !op.ids().contains(&"")).collect()
    }
}

/// Puts the answers to [`Touched::reads`] together.
pub fn snapshot<'a>(answers: impl IntoIterator<Item = (&'a Op, Outcome)>) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for answer in answers {
        match answer {
            (_, Outcome::Session(session)) => snapshot.sessions.extend(session),
            (_, Outcome::Memories(memories)) => snapshot.memories.extend(memories),
            (Op::ListSharedState { scope }, Outcome::State(state)) => {
                match scope.user.clone() {
                    Some(user) => snapshot.user_state.insert((scope.app.clone(), user), state),
                    None => snapshot.app_state.insert(scope.app.clone(), state),
                };
            }
            _ => {}
        }
    }
    snapshot
}
