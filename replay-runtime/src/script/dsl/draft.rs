//! A step whose named arguments are still being given. The macro knows which step takes which.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments::{Json, Text, Time};
use super::handles::{ConnectionHandle, EventHandle};
use super::script::Script;
use crate::contract::{
    Boundary, ErrorKind, Event, JsonMap, MemoryKind, Op, Page, Part, Timestamp, Window,
};
use crate::script::json_text::typed;
use crate::script::{Action, Call, Fault};

/// Yields a handle of type `H` when it is added to a script.
pub struct Draft<H> {
    step: Pending,
    handle: fn(&Call) -> H,
}

/// The part of a draft that does not depend on its handle, so that it is compiled only once.
pub struct Pending {
    call: Call,
    pub(super) id: Option<String>,
    pub(super) time: Option<Timestamp>,
    /// Its tool call still needs an id.
    pub(super) names_call: bool,
    /// False for a line that only names a session, a user or an app.
    is_step: bool,
    error: Option<String>,
}

impl<H> Draft<H> {
    pub(super) fn new(op: Op, handle: fn(&Call) -> H) -> Self {
        let step = Pending {
            call: op.into(),
            id: None,
            time: None,
            names_call: false,
            is_step: true,
            error: None,
        };
        Self { step, handle }
    }

    pub(super) fn edit(mut self, edit: impl FnOnce(&mut Pending)) -> Self {
        edit(&mut self.step);
        self
    }

    /// Where the named arguments go.
    pub fn arguments(&mut self) -> &mut Pending {
        &mut self.step
    }

    pub fn add_to(mut self, script: &mut Script) -> H {
        self.step.complete(script);
        let handle = (self.handle)(&self.step.call);
        self.step.push(script);
        handle
    }
}

/// Setters for text fields of an event that no other step has.
macro_rules! event_text {
    ($($field:ident),*) => {$(
        pub fn $field(&mut self, text: &dyn Text) {
            self.event(|event| event.$field = text.text().to_owned());
        }
    )*};
}

macro_rules! event_json {
    ($($field:ident),*) => {$(
        pub fn $field(&mut self, json: Json) {
            let value = self.parse(stringify!($field), json);
            self.event(|event| event.$field = value);
        }
    )*};
}

/// Sets a field of a new memory, or names it in a patch.
macro_rules! memory_field {
    ($step:ident, $field:ident = $value:expr) => {
        match $step.op() {
            Op::AddMemory { memory, .. } => memory.$field = $value,
            Op::UpdateMemory { patch, .. } => patch.$field = Some($value),
            _ => {}
        }
    };
}

impl Pending {
    fn complete(&mut self, script: &mut Script) {
        script.accept(self.error.take().map_or(Ok(()), Err));
        self.call.bind = Some(script.new_name());
        let (id, time) = match &mut self.call.op {
            Op::AppendEvent { event, .. } => {
                if let [Part::ToolCall(call)] = &mut event.parts[..]
                    && self.names_call
                {
                    call.id = format!("call_{}", script.stamps.clone().next().0);
                }
                (&mut event.id, &mut event.timestamp)
            }
            Op::AppendTrack { event, .. } => (&mut event.id, &mut event.timestamp),
            _ => return,
        };
        let default = script.stamps.next();
        (*id, *time) = (self.id.take().unwrap_or(default.0), self.time.unwrap_or(default.1));
    }

    fn push(self, script: &mut Script) {
        if self.is_step {
            script.push(Action::Call(self.call));
        }
    }

    fn accept<T: Default>(&mut self, name: &str, value: Result<T, String>) -> T {
        value.unwrap_or_else(|cause| {
            self.error.get_or_insert(format!("{name}: {cause}"));
            T::default()
        })
    }

    pub(super) fn parse<T: DeserializeOwned + Default>(&mut self, name: &str, json: Json) -> T {
        self.accept(name, json.and_then(typed))
    }

    pub(super) fn op(&mut self) -> &mut Op {
        &mut self.call.op
    }

    pub(super) fn event(&mut self, edit: impl FnOnce(&mut Event)) {
        if let Op::AppendEvent { event, .. } = self.op() {
            edit(event);
        }
    }

    fn first_part(&mut self) -> Option<&mut Part> {
        match self.op() {
            Op::AppendEvent { event, .. } => event.parts.first_mut(),
            _ => None,
        }
    }

    fn window(&mut self, edit: impl FnOnce(&mut Window)) {
        if let Op::GetSession { window, .. } | Op::ReadTrack { window, .. } = self.op() {
            edit(window);
        }
    }

    fn page(&mut self, edit: impl FnOnce(&mut Page)) {
        let whole = Page { offset: 0, limit: i32::MAX as usize };
        self.window(|window| edit(window.page.get_or_insert(whole)));
    }

    pub fn via(&mut self, connection: &ConnectionHandle) {
        self.call.via = Some(connection.0.clone());
    }

    pub fn fault(&mut self, fault: Fault) {
        self.call.fault = Some(fault);
    }

    pub fn retry(&mut self, retry: bool) {
        self.call.retry = retry;
    }

    pub fn fails(&mut self, kind: ErrorKind) {
        self.call.fails = Some(kind);
    }

    pub fn create(&mut self, create: bool) {
        self.is_step = create;
    }

    pub fn app(&mut self, app: &dyn Text) {
        match self.op() {
            Op::CreateSession { session, .. } => session.app = app.text().to_owned(),
            Op::ListMemories { owner } => owner.app = app.text().to_owned(),
            _ => {}
        }
    }

    pub fn user(&mut self, user: &dyn Text) {
        if let Op::CreateSession { session, .. } = self.op() {
            session.user = user.text().to_owned();
        }
    }

    pub fn state(&mut self, json: Json) {
        let given: JsonMap = self.parse("state", json);
        match self.op() {
            Op::CreateSession { state, .. } => *state = given,
            Op::AppendEvent { event, .. } => event.state_delta = given,
            Op::SetState { values, .. } | Op::SetSharedState { values, .. } => *values = given,
            _ => {}
        }
    }

    /// One key, or a list of them.
    pub(super) fn keys(&mut self, json: Json) {
        let list = json.map(|keys| if keys.is_string() { Value::Array(vec![keys]) } else { keys });
        let given = self.parse("keys", list);
        if let Op::DeleteState { keys, .. } | Op::DeleteSharedState { keys, .. } = self.op() {
            *keys = given;
        }
    }

    pub fn id(&mut self, id: &dyn Text) {
        self.id = Some(id.text().to_owned());
    }

    pub fn at(&mut self, time: &dyn Time) {
        self.time = Some(self.accept("at", time.time()));
    }

    event_text!(author, role, invocation_id, parent_id, branch, tag);
    event_json!(extensions, long_running_tool_ids, actions, response, parts);

    pub fn parent(&mut self, parent: &EventHandle) {
        self.parent_id(&parent.id());
    }

    pub fn partial(&mut self, partial: bool) {
        self.event(|event| event.partial = partial);
    }

    pub fn filter_key(&mut self, key: &dyn Text) {
        let place = match self.op() {
            Op::AppendEvent { event, .. } => &mut event.filter_key,
            Op::Summarize { request, .. } => &mut request.filter_key,
            Op::GetSummary { filter_key, .. } | Op::GetContext { filter_key, .. } => filter_key,
            _ => return,
        };
        *place = key.text().to_owned();
    }

    pub fn signature(&mut self, signature: &dyn Text) {
        if let Some(Part::Thinking(thinking)) = self.first_part() {
            thinking.signature = signature.text().to_owned();
        }
    }

    pub fn call_id(&mut self, id: &dyn Text) {
        self.names_call = false;
        if let Some(Part::ToolCall(call)) = self.first_part() {
            call.id = id.text().to_owned();
        }
    }

    pub fn is_error(&mut self, is_error: bool) {
        if let Some(Part::ToolResult(result)) = self.first_part() {
            result.is_error = is_error;
        }
    }

    pub fn after(&mut self, time: &dyn Time) {
        let time = self.accept("after", time.time());
        self.window(|window| window.after = Some(time));
    }

    pub fn recent(&mut self, count: usize) {
        self.window(|window| window.recent = Some(count));
    }

    pub fn offset(&mut self, offset: usize) {
        self.page(|page| page.offset = offset);
    }

    pub fn limit(&mut self, limit: usize) {
        match self.op() {
            Op::SearchMemories { query, .. } => query.limit = Some(limit),
            _ => self.page(|page| page.limit = limit),
        }
    }

    pub fn page_size(&mut self, limit: usize) {
        if let Op::ListSessions { page, .. } = self.op() {
            *page = Some(Page { offset: 0, limit });
        }
    }

    pub fn through(&mut self, event: &EventHandle) {
        self.set_boundary(Boundary { last_event_id: event.id().to_owned(), cutoff: event.time() });
    }

    pub fn boundary(&mut self, json: Json) {
        let boundary = self.parse("boundary", json);
        self.set_boundary(boundary);
    }

    fn set_boundary(&mut self, boundary: Boundary) {
        if let Op::Summarize { request, .. } = self.op() {
            request.boundary = boundary;
        }
    }

    pub fn force(&mut self, force: bool) {
        if let Op::Summarize { request, .. } = self.op() {
            request.force = force;
        }
    }

    pub fn text(&mut self, text: &dyn Text) {
        let text = text.text().to_owned();
        match self.op() {
            Op::Summarize { request, .. } => request.text = text,
            Op::UpdateMemory { patch, .. } => patch.text = Some(text),
            _ => {}
        }
    }

    pub fn topics(&mut self, json: Json) {
        let topics = self.parse("topics", json);
        match self.op() {
            Op::Summarize { request, .. } => request.topics = topics,
            _ => memory_field!(self, topics = topics),
        }
    }

    pub fn kind(&mut self, kind: MemoryKind) {
        match self.op() {
            Op::SearchMemories { query, .. } => query.kind = Some(kind),
            _ => memory_field!(self, kind = kind),
        }
    }

    pub fn event_time(&mut self, time: &dyn Time) {
        let time = self.accept("event_time", time.time());
        match self.op() {
            Op::AddMemory { memory, .. } => memory.event_time = Some(time),
            Op::UpdateMemory { patch, .. } => patch.event_time = Some(time),
            _ => {}
        }
    }

    pub fn participants(&mut self, json: Json) {
        let participants = self.parse("participants", json);
        memory_field!(self, participants = participants);
    }

    pub fn location(&mut self, location: &dyn Text) {
        memory_field!(self, location = location.text().to_owned());
    }

    pub fn metadata(&mut self, json: Json) {
        let metadata = self.parse("metadata", json);
        memory_field!(self, metadata = metadata);
    }

    pub fn from(&mut self, time: &dyn Time) {
        let time = self.accept("from", time.time());
        if let Op::SearchMemories { query, .. } = self.op() {
            query.from = Some(time);
        }
    }

    pub fn until(&mut self, time: &dyn Time) {
        let time = self.accept("until", time.time());
        if let Op::SearchMemories { query, .. } = self.op() {
            query.until = Some(time);
        }
    }
}
