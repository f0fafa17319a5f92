//! The steps that declare handles, and those that each handle has.

use std::marker::PhantomData;

use super::arguments::{Json, Text};
use super::draft::{Draft, Pending};
use super::handles::{
    AppHandle, ConnectionHandle, EventHandle, MemoryHandle, ResultHandle, SessionHandle,
    ToolCallHandle, UserHandle,
};
use crate::contract::{
    Blob, Bytes, Context, Event, JsonMap, Memory, MemoryQuery, Op, Part, Scope, Session,
    SessionKey, Subject, Summary, Thinking, ToolCall, ToolResult, TrackEvent, UserKey, Window,
};
use crate::script::{Call, DEFAULT_APP, DEFAULT_USER};

pub fn session(id: &dyn Text) -> Draft<SessionHandle> {
    let session = SessionKey::new(DEFAULT_APP, DEFAULT_USER, id.text());
    let op = Op::CreateSession { session, state: JsonMap::new() };
    Draft::new(op, |call| SessionHandle(call.op.session().cloned().unwrap_or_default()))
}

pub fn user(name: &dyn Text) -> Draft<UserHandle> {
    let op = Op::ListMemories { owner: UserKey::new(DEFAULT_APP, name.text()) };
    Draft::new(op, |call| UserHandle(owner_of(call))).edit(|step| step.create(false))
}

pub fn app(name: &dyn Text) -> Draft<AppHandle> {
    let op = Op::ListMemories { owner: UserKey::new(name.text(), DEFAULT_USER) };
    Draft::new(op, |call| AppHandle(owner_of(call).app)).edit(|step| step.create(false))
}

pub fn connection(name: &dyn Text) -> Draft<ConnectionHandle> {
    let op = Op::get(SessionKey::default());
    Draft::new(op, |call| ConnectionHandle(call.via.clone().unwrap_or_default())).edit(|step| {
        step.via(&ConnectionHandle(name.text().to_owned()));
        step.create(false);
    })
}

fn owner_of(call: &Call) -> UserKey {
    match call.op.subject() {
        Subject::User(owner) => owner,
        _ => UserKey::default(),
    }
}

fn write(op: Op) -> Draft<()> {
    Draft::new(op, |_| ())
}

fn read<T>(op: Op) -> Draft<ResultHandle<T>> {
    Draft::new(op, |call| ResultHandle(call.bind.clone().unwrap_or_default(), PhantomData))
}

fn event_of(call: &Call) -> EventHandle {
    EventHandle(match &call.op {
        Op::AppendEvent { event, .. } => event.clone(),
        Op::AppendTrack { event, .. } => {
            Event { id: event.id.clone(), timestamp: event.timestamp, ..Event::default() }
        }
        _ => Event::default(),
    })
}

impl SessionHandle {
    fn key(&self) -> SessionKey {
        self.0.clone()
    }

    fn append<H>(&self, event: Event, handle: fn(&Call) -> H) -> Draft<H> {
        Draft::new(Op::AppendEvent { session: self.key(), event }, handle)
    }

    fn say(&self, role: &str, part: Part) -> Draft<EventHandle> {
        self.append(Event::from_role(role, vec![part]), event_of)
    }

    pub fn user(&self, text: &dyn Text) -> Draft<EventHandle> {
        self.say("user", Part::Text(text.text().to_owned()))
    }

    pub fn assistant(&self, text: &dyn Text) -> Draft<EventHandle> {
        self.say("assistant", Part::Text(text.text().to_owned()))
    }

    pub fn system(&self, text: &dyn Text) -> Draft<EventHandle> {
        self.say("system", Part::Text(text.text().to_owned()))
    }

    pub fn thinking(&self, text: &dyn Text) -> Draft<EventHandle> {
        let thinking = Thinking { text: text.text().to_owned(), ..Thinking::default() };
        self.say("assistant", Part::Thinking(thinking))
    }

    pub fn bytes(&self, media_type: &dyn Text, data: &dyn AsRef<[u8]>) -> Draft<EventHandle> {
        let data = Bytes(data.as_ref().to_vec());
        self.say("user", Part::Bytes(Blob { media_type: media_type.text().to_owned(), data }))
    }

    pub fn tool_call(&self, name: &dyn Text, arguments: Json) -> Draft<ToolCallHandle> {
        let event = Event::from_role("assistant", Vec::new());
        self.append(event, |call| ToolCallHandle(event_of(call))).edit(|step| {
            let arguments = step.parse("arguments", arguments);
            let call = ToolCall { id: String::new(), name: name.text().to_owned(), arguments };
            step.event(|event| event.parts.push(Part::ToolCall(call)));
            step.names_call = true;
        })
    }

    pub fn tool_result(&self, call: &ToolCallHandle, value: Json) -> Draft<EventHandle> {
        let ToolCall { id, name, .. } = call.call().clone();
        self.append(Event::from_role("tool", Vec::new()), event_of).edit(|step| {
            let value = step.parse("value", value);
            let result = ToolResult { call_id: id, name, value, is_error: false };
            step.event(|event| event.parts.push(Part::ToolResult(result)));
        })
    }

    pub fn event(&self, role: &dyn Text, parts: Json) -> Draft<EventHandle> {
        self.append(Event::from_role(role.text(), Vec::new()), event_of)
            .edit(|step| step.parts(parts))
    }

    pub fn resend(&self, event: &EventHandle) -> Draft<EventHandle> {
        self.append(event.0.clone(), event_of).edit(|step| {
            (step.id, step.time) = (Some(event.id().to_owned()), Some(event.time()));
        })
    }

    pub fn create(&self) -> Draft<ResultHandle<Session>> {
        read(Op::CreateSession { session: self.key(), state: JsonMap::new() })
    }

    pub fn get(&self) -> Draft<ResultHandle<Session>> {
        read(Op::get(self.key()))
    }

    pub fn delete(&self) -> Draft<()> {
        write(Op::DeleteSession { session: self.key() })
    }

    pub fn set_state(&self, values: Json) -> Draft<()> {
        let op = Op::SetState { session: self.key(), values: JsonMap::new() };
        write(op).edit(|step| step.state(values))
    }

    pub fn delete_state(&self, keys: Json) -> Draft<()> {
        write(Op::DeleteState { session: self.key(), keys: Vec::new() })
            .edit(|step| step.keys(keys))
    }

    pub fn clear_state(&self) -> Draft<()> {
        write(Op::ClearState { session: self.key() })
    }

    pub fn summarize(&self) -> Draft<()> {
        write(Op::Summarize { session: self.key(), request: Default::default() })
    }

    pub fn summary(&self) -> Draft<ResultHandle<Summary>> {
        read(Op::GetSummary { session: self.key(), filter_key: String::new() })
    }

    pub fn context(&self) -> Draft<ResultHandle<Context>> {
        read(Op::GetContext { session: self.key(), filter_key: String::new() })
    }

    pub fn track(&self, name: &dyn Text, payload: Json) -> Draft<EventHandle> {
        let event = TrackEvent { track: name.text().to_owned(), ..TrackEvent::default() };
        Draft::new(Op::AppendTrack { session: self.key(), event }, event_of).edit(
            |step: &mut Pending| {
                let payload = step.parse("payload", payload);
                if let Op::AppendTrack { event, .. } = step.op() {
                    event.payload = payload;
                }
            },
        )
    }

    pub fn read_track(&self, name: &dyn Text) -> Draft<ResultHandle<Vec<TrackEvent>>> {
        let track = name.text().to_owned();
        read(Op::ReadTrack { session: self.key(), track, window: Window::default() })
    }
}

/// The steps on app and user state.
macro_rules! shared_state_steps {
    () => {
        pub fn set_state(&self, values: Json) -> Draft<()> {
            let op = Op::SetSharedState { scope: self.scope(), values: JsonMap::new() };
            write(op).edit(|step| step.state(values))
        }

        pub fn delete_state(&self, keys: Json) -> Draft<()> {
            let op = Op::DeleteSharedState { scope: self.scope(), keys: Vec::new() };
            write(op).edit(|step| step.keys(keys))
        }

        pub fn get_state(&self) -> Draft<ResultHandle<JsonMap>> {
            read(Op::ListSharedState { scope: self.scope() })
        }
    };
}

impl AppHandle {
    pub(super) fn scope(&self) -> Scope {
        Scope::app(&self.0)
    }

    shared_state_steps!();
}

impl UserHandle {
    pub(super) fn scope(&self) -> Scope {
        Scope::user(&self.0.app, &self.0.user)
    }

    shared_state_steps!();

    pub fn list_sessions(&self) -> Draft<ResultHandle<Vec<Session>>> {
        read(Op::ListSessions { owner: self.0.clone(), page: None })
    }

    pub fn add_memory(&self, text: &dyn Text) -> Draft<MemoryHandle> {
        let memory = Memory { text: text.text().to_owned(), ..Memory::default() };
        Draft::new(Op::AddMemory { owner: self.0.clone(), memory }, |call| MemoryHandle {
            owner: owner_of(call),
            name: call.bind.clone().unwrap_or_default(),
        })
    }

    pub fn update_memory(&self, memory: &dyn MemoryId) -> Draft<()> {
        write(Op::UpdateMemory {
            owner: self.0.clone(),
            id: memory.id(),
            patch: Default::default(),
        })
    }

    pub fn delete_memory(&self, memory: &dyn MemoryId) -> Draft<()> {
        write(Op::DeleteMemory { owner: self.0.clone(), id: memory.id() })
    }

    pub fn clear_memories(&self) -> Draft<()> {
        write(Op::ClearMemories { owner: self.0.clone() })
    }

    pub fn list_memories(&self) -> Draft<ResultHandle<Vec<Memory>>> {
        read(Op::ListMemories { owner: self.0.clone() })
    }

    pub fn search(&self, text: &dyn Text) -> Draft<ResultHandle<Vec<Memory>>> {
        let query = MemoryQuery { text: text.text().to_owned(), ..MemoryQuery::default() };
        read(Op::SearchMemories { owner: self.0.clone(), query })
    }
}

#[diagnostic::on_unimplemented(
    message = "this step takes a memory",
    label = "not a memory",
    note = "pass what `add_memory` returned"
)]
pub trait MemoryId {
    fn id(&self) -> String;
}

#[diagnostic::do_not_recommend]
impl MemoryId for MemoryHandle {
    fn id(&self) -> String {
        self.name.clone()
    }
}

#[diagnostic::do_not_recommend]
impl MemoryId for str {
    fn id(&self) -> String {
        self.to_owned()
    }
}

#[diagnostic::do_not_recommend]
impl<T: MemoryId + ?Sized> MemoryId for &T {
    fn id(&self) -> String {
        T::id(self)
    }
}
