//! The JSON cases of trpc-agent-go's replay harness.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::contract::path::Segment;
use crate::contract::{
    Actions, Event, JsonMap, Memory, MemoryKind, MemoryPatch, Op, Part, Path, Rule, Scope,
    SessionKey, SummaryRequest, Timestamp, Tolerance, ToolCall, ToolResult, TrackEvent,
};
use crate::script::json_text::{Document, exact_value, typed};
use crate::script::{Action, Branch, Call, Case, Expect, Fault, Source, Stamps, Step, Test};

/// Declares the format's objects, in which any field may be left out and none may be unknown.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct $name { $($(#[$meta])* $field: $type),* }
    )*};
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PeerCase<'a> {
    name: String,
    #[serde(default)]
    description: String,
    app_name: String,
    user_id: String,
    session_id: String,
    #[serde(borrow)]
    steps: Vec<&'a RawValue>,
    #[serde(default)]
    verify: Verify,
    #[serde(default)]
    allowed_diffs: Vec<AllowedDiff>,
}

#[derive(Deserialize)]
struct Concurrent<'a> {
    #[serde(borrow)]
    concurrent: Vec<&'a RawValue>,
}

objects! {
    PeerStep {
        r#type: String,
        state: Option<JsonMap>,
        event: Option<PeerEvent>,
        memory: Option<PeerMemory>,
        summary: Option<PeerSummary>,
        track: Option<PeerTrack>,
        concurrent: Option<Value>,
        fault: PeerFault,
    }
    PeerEvent {
        id: String,
        author: String,
        role: String,
        content: String,
        branch: String,
        filter_key: String,
        tag: String,
        tool_calls: Vec<ToolCall>,
        tool_id: String,
        tool_name: String,
        state_delta: JsonMap,
        extensions: JsonMap,
        actions: Actions,
    }
    PeerMemory {
        op: String,
        r#ref: String,
        result_alias: String,
        content: Option<String>,
        topics: Option<Vec<String>>,
        metadata: Episode,
    }
    Episode {
        kind: Option<MemoryKind>,
        event_time: Option<Timestamp>,
        participants: Option<Vec<String>>,
        location: Option<String>,
    }
    PeerSummary { filter_key: String, text: String, force: bool }
    PeerTrack { name: String, payload: Value }
    PeerFault { fail_before: bool, fail_after: bool }
    Verify {
        events_count: Option<usize>,
        memories_count: Option<usize>,
        no_duplicate_events: bool,
        no_duplicate_memories: bool,
        events_order_preserved: bool,
        /// A `parallel` block already allows every order that its branches do.
        #[serde(rename = "events_order_independent")]
        _events_order_independent: bool,
    }
    AllowedDiff { section: String, path: String, backend_a: String, backend_b: String, reason: String }
}

pub fn case(document: &Document) -> Result<Case, String> {
    let peer: PeerCase = document.parse()?;
    let session = SessionKey::new(peer.app_name, peer.user_id, peer.session_id);
    let mut reader =
        Reader { document, session, stamps: Stamps::default(), aliases: HashMap::new(), count: 0 };
    let steps = peer.steps.iter().map(|step| reader.step(step)).collect::<Result<_, _>>()?;
    let location = document.start();
    let rules = peer.allowed_diffs.into_iter().map(rule).collect::<Result<_, _>>();
    let rules = rules.map_err(|cause| format!("{}: allowed_diffs: {cause}", location.file))?;
    let mut case =
        Case { name: peer.name, doc: peer.description, location, steps, rules, ..Case::default() };

    let mut ids = HashSet::new();
    if !appended(&case).all(|id| ids.insert(id)) {
        // The format's own stores append a repeated id again, and its cases count on that.
        case.requires.insert("same_event_id".to_owned(), "appended".to_owned());
    }
    if !case.steps.is_empty() {
        let expects = expectations(&peer.verify, &reader.session, &case);
        let location = case.steps[case.steps.len() - 1].location.clone();
        case.steps
            .extend(expects.into_iter().map(|action| Step { location: location.clone(), action }));
    }
    case.drop_unused_binds();
    case.validate().map(|()| case)
}

/// The ids of the events that reach the store.
fn appended(case: &Case) -> impl Iterator<Item = &String> {
    case.calls().filter(|call| call.fault != Some(Fault::FailBefore)).filter_map(|call| match &call
        .op
    {
        Op::AppendEvent { event, .. } => Some(&event.id),
        _ => None,
    })
}

fn expectations(verify: &Verify, session: &SessionKey, case: &Case) -> Vec<Action> {
    let (get, list) = (Op::get(session.clone()), Op::ListMemories { owner: session.owner() });
    let is_serial = case.steps.iter().all(|step| step.call().is_some());
    let in_order = || Test::Eq(json!(appended(case).collect::<Vec<_>>()));
    let wanted = [
        (&get, "events", true, verify.events_count.map(|count| Test::Eq(count.into()))),
        (&list, "", true, verify.memories_count.map(|count| Test::Eq(count.into()))),
        (&get, "events[*].id", false, verify.no_duplicate_events.then_some(Test::Distinct(true))),
        (&list, "[*].text", false, verify.no_duplicate_memories.then_some(Test::Distinct(true))),
        (&get, "events[*].id", false, (verify.events_order_preserved && is_serial).then(in_order)),
    ];
    let expects = wanted.into_iter().filter_map(|(op, path, len, test)| {
        let (source, path) =
            (Source::Read(op.clone()), path.parse().expect("these paths are well formed"));
        Some(Action::Expect(Box::new(Expect { source, path, len, test: test?, eventually: false })))
    });
    expects.collect()
}

struct Reader<'a> {
    document: &'a Document<'a>,
    session: SessionKey,
    stamps: Stamps,
    /// The name of the step that added each memory, by the memory's aliases.
    aliases: HashMap<String, String>,
    count: usize,
}

impl Reader<'_> {
    fn step(&mut self, text: &RawValue) -> Result<Step, String> {
        self.count += 1;
        let (location, number) = (self.document.location(text), self.count);
        let refuse = |cause: String| format!("{location}: step {number}: {cause}");
        let step: PeerStep = exact_value(text).and_then(typed).map_err(refuse)?;
        if step.r#type != "concurrent_events" {
            let action = Action::Call(self.call(step).map_err(refuse)?);
            return Ok(Step { location, action });
        }
        needed(step.concurrent, "concurrent").map_err(refuse)?;
        let block: Concurrent =
            serde_json::from_str(text.get()).map_err(|cause| refuse(cause.to_string()))?;
        if let [only] = block.concurrent[..] {
            return self.step(only);
        }
        let branches = block.concurrent.iter().zip(1..).map(|(inner, number)| {
            self.step(inner)
                .map(|inner| Branch { name: format!("branch_{number}"), steps: vec![inner] })
        });
        let action = Action::Parallel(branches.collect::<Result<_, _>>()?);
        Ok(Step { location, action })
    }

    fn call(&mut self, step: PeerStep) -> Result<Call, String> {
        let session = self.session.clone();
        let scope = match step.r#type.contains("_app_") {
            true => Scope::app(&session.app),
            false => Scope::user(&session.app, &session.user),
        };
        let bind = format!("${}", self.count);
        let op = match step.r#type.as_str() {
            "create_session" => {
                Op::CreateSession { session, state: step.state.unwrap_or_default() }
            }
            "get_session" => Op::get(session),
            "append_event" => {
                Op::AppendEvent { session, event: self.event(needed(step.event, "event")?) }
            }
            "update_session_state" => {
                Op::SetState { session, values: needed(step.state, "state")? }
            }
            "update_app_state" | "update_user_state" => {
                Op::SetSharedState { scope, values: needed(step.state, "state")? }
            }
            "delete_app_state" | "delete_user_state" => {
                let keys = needed(step.state, "state")?.into_iter().map(|(key, _)| key).collect();
                Op::DeleteSharedState { scope, keys }
            }
            "add_memory" | "update_memory" | "delete_memory" => {
                self.memory(&step.r#type, needed(step.memory, "memory")?, &bind)?
            }
            "create_summary" => {
                let PeerSummary { filter_key, text, force } = needed(step.summary, "summary")?;
                Op::Summarize {
                    session,
                    request: SummaryRequest { filter_key, text, force, ..Default::default() },
                }
            }
            "append_track" => {
                let (PeerTrack { name, payload }, (id, timestamp)) =
                    (needed(step.track, "track")?, self.stamps.next());
                Op::AppendTrack {
                    session,
                    event: TrackEvent { id, track: name, timestamp, payload },
                }
            }
            "" => return Err("`type` is missing".to_owned()),
            other => return Err(format!("there is no step of the type {other:?}")),
        };
        let fault = match (step.fault.fail_before, step.fault.fail_after) {
            (true, true) => return Err("a fault strikes before or after, not both".to_owned()),
            (before, after) => {
                before.then_some(Fault::FailBefore).or(after.then_some(Fault::FailAfter))
            }
        };
        // The file spells a retry out as its next step.
        Ok(Call { bind: Some(bind), fault, retry: fault.is_none(), ..op.into() })
    }

    fn event(&mut self, peer: PeerEvent) -> Event {
        let (default_id, timestamp) = self.stamps.next();
        let mut parts = Vec::new();
        if !peer.tool_id.is_empty() || !peer.tool_name.is_empty() {
            let (call_id, name, value) = (peer.tool_id, peer.tool_name, peer.content.into());
            parts.push(Part::ToolResult(ToolResult { call_id, name, value, is_error: false }));
        } else if !peer.content.is_empty() {
            parts.push(Part::Text(peer.content));
        }
        parts.extend(peer.tool_calls.into_iter().map(Part::ToolCall));
        let PeerEvent {
            id,
            author,
            role,
            branch,
            filter_key,
            tag,
            state_delta,
            extensions,
            actions,
            ..
        } = peer;
        let id = if id.is_empty() { default_id } else { id };
        Event {
            id,
            timestamp,
            author,
            role,
            parts,
            branch,
            filter_key,
            tag,
            state_delta,
            extensions,
            actions,
            ..Event::default()
        }
    }

    fn memory(&mut self, step_type: &str, peer: PeerMemory, bind: &str) -> Result<Op, String> {
        if !peer.op.is_empty() && format!("{}_memory", peer.op) != step_type {
            return Err(format!(
                "the memory's `op` is {:?} in a step of the type {step_type:?}",
                peer.op
            ));
        }
        let id = match step_type {
            "add_memory" => bind.to_owned(),
            _ => self.aliases.get(&peer.r#ref).cloned().ok_or_else(|| {
                format!("no earlier step gives a memory the alias {:?}", peer.r#ref)
            })?,
        };
        if !peer.result_alias.is_empty() {
            self.aliases.insert(peer.result_alias, id.clone());
        }
        let (owner, Episode { kind, event_time, participants, location }) =
            (self.session.owner(), peer.metadata);
        Ok(match step_type {
            "add_memory" => {
                let memory = Memory {
                    text: needed(peer.content, "content")?,
                    topics: peer.topics.unwrap_or_default(),
                    kind: kind.unwrap_or_default(),
                    event_time,
                    participants: participants.unwrap_or_default(),
                    location: location.unwrap_or_default(),
                    ..Memory::default()
                };
                Op::AddMemory { owner, memory }
            }
            "update_memory" => {
                let (text, topics) = (peer.content, peer.topics);
                Op::UpdateMemory {
                    owner,
                    id,
                    patch: MemoryPatch {
                        text,
                        topics,
                        kind,
                        event_time,
                        participants,
                        location,
                        metadata: None,
                    },
                }
            }
            _ => Op::DeleteMemory { owner, id },
        })
    }
}

fn needed<T>(value: Option<T>, name: &str) -> Result<T, String> {
    value.ok_or_else(|| format!("`{name}` is missing"))
}

fn rule(diff: AllowedDiff) -> Result<Rule, String> {
    let section = match diff.section.as_str() {
        "memory" => "memories",
        "summary" => "summaries",
        "track" => "tracks",
        other => other,
    };
    let glob = diff.path.replace(['[', ']'], ".").replace('"', "");
    let mut words = glob.split('.').filter(|word| !["", "$"].contains(word)).peekable();
    words.next_if(|first| [section, diff.section.as_str()].contains(first));
    let mut path = Path(Vec::from_iter(
        (!["session", ""].contains(&section)).then(|| Segment::Field(section.to_owned())),
    ));
    for word in words {
        // The format writes fields, keys and indexes alike, so take whichever the records have here.
        let readings = match word {
            "*" | "**" => vec![Segment::Any],
            _ => word
                .parse()
                .map(Segment::Index)
                .into_iter()
                .chain([Segment::Field(word.to_owned()), Segment::Key(word.to_owned())])
                .collect(),
        };
        let longer = readings.into_iter().map(|segment| Path([&path.0[..], &[segment]].concat()));
        match longer.into_iter().find(|longer| crate::contract::check_path(longer).is_ok()) {
            Some(longer) => path = longer,
            None if word.starts_with('*') && word.ends_with('*') && diff.path.ends_with(word) => {}
            None => {
                return Err(format!(
                    "no record has the path {:?} in {:?}",
                    diff.path, diff.section
                ));
            }
        }
    }
    let named = [diff.backend_a, diff.backend_b]
        .into_iter()
        .filter(|name| !["", "*", "inmemory"].contains(&name.as_str()));
    Ok(Rule {
        path,
        rule: Tolerance::Ignore,
        reason: diff.reason,
        on: named.collect(),
        subject: None,
    })
}
