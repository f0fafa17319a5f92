//! Prints a case as a `replay_case!` that builds the same steps.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::case::Case;
use super::expect::{Expect, Source, segment_text};
use super::stamps::{DEFAULT_APP, DEFAULT_USER, Stamps};
use super::step::{Action, Call, Step};
use crate::contract::text::{literal, visible};
use crate::contract::{Event, Op, Part, Rule, SessionKey, Subject, Tolerance, Window};

impl Case {
    /// The case as Rust source. A case with a closure cannot be printed.
    pub fn to_rust(&self) -> Result<String, String> {
        let mut printer = Printer { depth: 2, ..Printer::default() };
        for (switch, value) in &self.requires {
            printer.line(format!("requires {switch}: {value};"));
        }
        for (keyword, limit) in [("ttl", self.ttl), ("timeout", self.timeout)] {
            limit.inspect(|limit| printer.line(format!("{keyword} {};", duration(*limit))));
        }
        self.steps.iter().try_for_each(|step| printer.step(step))?;
        self.rules.iter().try_for_each(|rule| printer.rule(rule))?;
        let doc: String =
            self.doc.lines().map(|line| format!("    /// {}\n", visible(line))).collect();
        let name = identifier(self.name.rsplit("::").next().unwrap_or_default(), "case");
        Ok(format!("replay_case! {{\n{doc}    case {name} {{\n{}    }}\n}}\n", printer.body))
    }
}

#[derive(Default)]
struct Printer {
    body: String,
    depth: usize,
    handles: HashMap<Subject, String>,
    /// How many handles begin with each letter.
    declared: HashMap<&'static str, usize>,
    connections: HashMap<String, String>,
    results: HashMap<String, String>,
    stamps: Stamps,
}

/// The arguments of one step.
#[derive(Default)]
struct Arguments(Vec<String>);

impl Arguments {
    fn value(mut self, value: impl Serialize) -> Self {
        self.0.push(literal(&json!(value)));
        self
    }

    fn word(mut self, name: &str, word: Option<impl Serialize>) -> Self {
        let word = word.map(|word| json!(word).as_str().unwrap_or_default().to_owned());
        self.0.extend(word.map(|word| format!("{name}: {word}")));
        self
    }

    fn option(mut self, name: &str, value: Option<impl Serialize>) -> Self {
        self.0.extend(value.map(|value| format!("{name}: {}", literal(&json!(value)))));
        self
    }

    fn unless<T: Serialize + PartialEq + ?Sized>(self, name: &str, value: &T, default: &T) -> Self {
        self.option(name, (value != default).then_some(value))
    }

    fn named<T: Serialize + PartialEq + Default>(self, name: &str, value: &T) -> Self {
        self.unless(name, value, &T::default())
    }

    /// Each field of `record` under its own name. Its JSON leaves the empty ones out.
    fn fields(mut self, record: impl Serialize, except: &[&str]) -> Self {
        let Value::Object(fields) = json!(record) else { return self };
        for (name, value) in fields.iter().filter(|(name, _)| !except.contains(&name.as_str())) {
            self = match name.as_str() {
                "kind" => self.word(name, Some(value)),
                "state_delta" => self.option("state", Some(value)),
                _ => self.option(name, Some(value)),
            };
        }
        self
    }

    fn window(self, window: &Window) -> Self {
        self.fields(window, &["page"]).fields(window.page, &[])
    }

    fn owner(self, app: &str, user: &str) -> Self {
        self.unless("app", app, DEFAULT_APP).unless("user", user, DEFAULT_USER)
    }
}

impl Printer {
    fn line(&mut self, text: impl AsRef<str>) {
        self.body += &format!("{}{}\n", "    ".repeat(self.depth), text.as_ref());
    }

    fn block(
        &mut self,
        header: &str,
        inside: impl FnOnce(&mut Self) -> Result<(), String>,
    ) -> Result<(), String> {
        self.line(format!("{header} {{"));
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        self.line("}");
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<(), String> {
        match &step.action {
            Action::Call(call) => self.call(call),
            Action::Expect(expect) => self.expect(expect)?,
            Action::Reopen => self.line("reopen;"),
            Action::Wait(time) => self.line(format!("wait({});", duration(*time))),
            Action::Check(_) => {
                return Err(format!("{}: a closure cannot be printed", step.location));
            }
            Action::Parallel(branches) => {
                // A name that a branch declares would end with that branch.
                for call in step.inner().filter_map(Step::call) {
                    self.handle(call.op.subject());
                    call.via.as_ref().map(|name| self.connection(name));
                }
                let outside = self.results.clone();
                self.block("parallel", |printer| {
                    branches.iter().try_for_each(|branch| {
                        printer.block(&format!("branch {:?}", branch.name), |printer| {
                            branch.steps.iter().try_for_each(|step| printer.step(step))?;
                            printer.results.clone_from(&outside);
                            Ok(())
                        })
                    })
                })?;
            }
        }
        Ok(())
    }

    fn new_handle(&mut self, subject: Subject) -> String {
        let letter = match subject {
            Subject::App(_) => "a",
            Subject::User(_) => "u",
            Subject::Session(_) => "s",
        };
        let number = self.declared.entry(letter).or_default();
        *number += 1;
        self.handles.entry(subject).or_insert(format!("{letter}{number}")).clone()
    }

    /// The variable for `subject`, declared first if it is new.
    fn handle(&mut self, subject: Subject) -> String {
        if let Some(name) = self.handles.get(&subject) {
            return name.clone();
        }
        let none = Arguments::default();
        let (function, arguments) = match &subject {
            Subject::App(app) => ("app", none.value(app)),
            Subject::User(key) => ("user", none.value(&key.user).owner(&key.app, DEFAULT_USER)),
            Subject::Session(key) => {
                ("session", session_arguments(key).option("create", Some(false)))
            }
        };
        let name = self.new_handle(subject);
        self.line(format!("let {name} = {function}({});", arguments.0.join(", ")));
        name
    }

    fn connection(&mut self, name: &str) -> String {
        if !self.connections.contains_key(name) {
            let variable = format!("c{}", self.connections.len() + 1);
            self.line(format!("let {variable} = connection({name:?});"));
            self.connections.insert(name.to_owned(), variable);
        }
        self.connections[name].clone()
    }

    fn call(&mut self, call: &Call) {
        let via = call.via.as_ref().map(|name| self.connection(name));
        let subject = call.op.subject();
        let (head, arguments) = match &call.op {
            Op::CreateSession { session, state }
                if call.bind.is_none() && !self.handles.contains_key(&subject) =>
            {
                let name = self.new_handle(subject);
                (format!("let {name} = session"), session_arguments(session).named("state", state))
            }
            op => {
                let receiver = self.handle(subject);
                let (method, arguments) = self.method(op);
                let binding = call.bind.as_ref().map(|name| {
                    let variable = format!("r{}", self.results.len() + 1);
                    format!("let {} = ", self.results.entry(name.clone()).or_insert(variable))
                });
                (format!("{}{receiver}.{method}", binding.unwrap_or_default()), arguments)
            }
        };
        let arguments = arguments
            .word("via", via)
            .word("fault", call.fault)
            .unless("retry", &call.retry, &true)
            .word("fails", call.fails);
        self.line(format!("{head}({});", arguments.0.join(", ")));
    }

    fn method(&mut self, op: &Op) -> (&'static str, Arguments) {
        let none = Arguments::default();
        let memory = |id: &String| {
            Arguments(vec![self.results.get(id).cloned().unwrap_or_else(|| format!("{id:?}"))])
        };
        match op {
            Op::CreateSession { state, .. } => ("create", none.named("state", state)),
            Op::GetSession { window, .. } => ("get", none.window(window)),
            Op::DeleteSession { .. } => ("delete", none),
            Op::AppendEvent { event, .. } => self.event(event),
            Op::SetState { values, .. } | Op::SetSharedState { values, .. } => {
                ("set_state", none.value(values))
            }
            Op::DeleteState { keys, .. } | Op::DeleteSharedState { keys, .. } => {
                ("delete_state", none.value(keys))
            }
            Op::ClearState { .. } => ("clear_state", none),
            Op::ListSharedState { .. } => ("get_state", none),
            Op::ListSessions { page, .. } => {
                ("list_sessions", none.option("page_size", page.map(|page| page.limit)))
            }
            Op::Summarize { request, .. } => {
                let arguments = none
                    .named("text", &request.text)
                    .named("filter_key", &request.filter_key)
                    .named("topics", &request.topics)
                    .named("boundary", &request.boundary);
                ("summarize", arguments.named("force", &request.force))
            }
            Op::GetSummary { filter_key, .. } => ("summary", none.named("filter_key", filter_key)),
            Op::GetContext { filter_key, .. } => ("context", none.named("filter_key", filter_key)),
            Op::AppendTrack { event, .. } => {
                let (id, time) = self.stamps.next();
                let arguments = none.value(&event.track).value(&event.payload);
                (
                    "track",
                    arguments.unless("id", &event.id, &id).unless("at", &event.timestamp, &time),
                )
            }
            Op::ReadTrack { track, window, .. } => ("read_track", none.value(track).window(window)),
            Op::AddMemory { memory, .. } => {
                let unset = ["text", "id", "app", "user", "created_at", "updated_at", "score"];
                ("add_memory", none.value(&memory.text).fields(memory, &unset))
            }
            Op::UpdateMemory { id, patch, .. } => ("update_memory", memory(id).fields(patch, &[])),
            Op::DeleteMemory { id, .. } => ("delete_memory", memory(id)),
            Op::ClearMemories { .. } => ("clear_memories", none),
            Op::ListMemories { .. } => ("list_memories", none),
            Op::SearchMemories { query, .. } => {
                ("search", none.value(&query.text).fields(query, &["text"]))
            }
        }
    }

    fn event(&mut self, event: &Event) -> (&'static str, Arguments) {
        let none = Arguments::default();
        let role = ["user", "assistant", "system"].into_iter().find(|role| *role == event.role);
        let (method, arguments) = match (role, &event.parts[..]) {
            (Some(role), [Part::Text(text)]) => (role, none.value(text)),
            (_, parts) => ("event", none.value(&event.role).value(parts)),
        };
        let (id, time) = self.stamps.next();
        let arguments = arguments
            .unless("id", &event.id, &id)
            .unless("at", &event.timestamp, &time)
            .unless("author", &event.author, &event.role);
        (method, arguments.fields(event, &["id", "timestamp", "author", "role", "parts"]))
    }

    fn expect(&mut self, expect: &Expect) -> Result<(), String> {
        let root = match &expect.source {
            Source::Result(name) | Source::Memory { name, .. } => {
                let variable = self.results.get(name).cloned();
                variable
                    .ok_or_else(|| format!("{name:?} is bound inside a branch and used outside"))?
            }
            Source::Read(op) => {
                let field = match op {
                    Op::GetSession { window, .. } if *window == Window::default() => Some(""),
                    Op::ListSharedState { .. } => Some(".state"),
                    Op::ListSessions { page: None, .. } => Some(".sessions"),
                    Op::ListMemories { .. } => Some(".memories"),
                    _ => None,
                };
                match field {
                    Some(field) => self.handle(op.subject()) + field,
                    None => {
                        let name = format!("\0{}", self.results.len());
                        self.call(&Call { bind: Some(name.clone()), ..op.clone().into() });
                        self.results[&name].clone()
                    }
                }
            }
        };
        self.line(format!("expect {};", expect.source_text(&root)));
        Ok(())
    }

    fn rule(&mut self, rule: &Rule) -> Result<(), String> {
        let fits = |subject: &Subject| match (subject, rule.path.under("memories")) {
            (Subject::User(_), Some(_)) => true,
            (Subject::User(_), None) => {
                rule.path.under("sessions").or(rule.path.under("state")).is_some()
            }
            (Subject::App(_), _) => rule.path.under("state").is_some(),
            (Subject::Session(_), memories) => memories.or(rule.path.under("sessions")).is_none(),
        };
        let mut subjects: Vec<Subject> = match &rule.subject {
            Some(subject) => vec![subject.clone()],
            None => self.handles.keys().filter(|subject| fits(subject)).cloned().collect(),
        };
        subjects.sort();
        let tolerance = match rule.rule {
            Tolerance::Within(distance) => format!("within({distance:?})"),
            Tolerance::WithinTime(distance) => format!("within({})", duration(distance)),
            other => json!(other).as_str().unwrap_or_default().to_owned(),
        };
        let path: String = rule.path.0.iter().map(segment_text).collect();
        let arguments =
            Arguments(vec![tolerance]).named("on", &rule.on).named("reason", &rule.reason);
        for subject in subjects {
            let root = self.handle(subject);
            self.line(format!("allow_diff {root}{path}: {};", arguments.0.join(", ")));
        }
        Ok(())
    }
}

fn session_arguments(key: &SessionKey) -> Arguments {
    Arguments::default().value(&key.id).owner(&key.app, &key.user)
}

/// In the largest unit that keeps it whole.
fn duration(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    let units = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000)];
    let (unit, size) =
        units.into_iter().find(|(_, size)| nanos.is_multiple_of(*size)).unwrap_or(("ns", 1));
    format!("{}{unit}", nanos / size)
}

/// A Rust identifier like `name`. Keywords are single short words, so those get a prefix too.
fn identifier(name: &str, prefix: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let name: String = name.chars().map(keep).collect();
    let usable = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && (name.contains('_') || name.len() > 8);
    if usable { name } else { format!("{prefix}_{name}") }
}
