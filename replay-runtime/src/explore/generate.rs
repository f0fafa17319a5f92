//! Writes a script over all that a profile allows.

use std::time::Duration;

use fastrand::Rng;

use super::operations::{Operations, Topic};
use super::values::Values;
use crate::contract::{Backend, Capability, Memory, Op, Profile, SessionKey};
use crate::faults::{Mode, Plan};
use crate::script::{Action, Branch, Call, Case, Fault, Location, Step};

/// No sum of the waits equals it, so nothing is read at the very moment that it expires.
const TTL: Duration = Duration::from_secs(10);
const TTL_WAITS: [u64; 3] = [4, 7, 11];
/// Enough to tell two times of a real clock apart.
const PAUSE: Duration = Duration::from_millis(25);

/// The script that `number` stands for under `seed`, and the mode to run it in.
pub fn script(backend: &Backend, seed: u64, number: usize) -> (Case, Mode) {
    let profile = &backend.profile;
    let mut values =
        Values::new(Rng::with_seed(Rng::with_seed(seed).u64(..) ^ number as u64).fork());
    let expires = profile.has(Capability::Ttl) && profile.injected_clock && values.chance(12);
    let mut topics: Vec<Topic> = Topic::ALL.into_iter().filter(|_| values.chance(30)).collect();
    topics.push(values.pick(&Topic::ALL));
    let mut writer = Writer {
        profile,
        topics,
        expires,
        faults: values.pick(&[0, 0, 15]),
        connections: if profile.has(Capability::Shared) { values.pick(&[0, 0, 50]) } else { 0 },
        operations: Operations::new(values, profile.has(Capability::State)),
        location: Location { file: format!("script {number}").into(), line: 0 },
        steps: Vec::new(),
    };
    writer.write();

    let Writer { steps, location, operations, .. } = writer;
    let location = Location { line: 0, ..location };
    let mut case = Case {
        name: format!("script_{number}"),
        location,
        steps,
        ttl: expires.then_some(TTL),
        ..Case::default()
    };
    case.drop_unused_binds();
    let weight = |mode: Mode| match mode {
        _ if !mode.applies_to(backend) || !Plan::has_targets(&case, mode) => 0,
        Mode::Clean => 12,
        Mode::Crash | Mode::Disconnect => 1,
        _ => 3,
    };
    let modes: Vec<Mode> =
        Mode::ALL.into_iter().flat_map(|mode| std::iter::repeat_n(mode, weight(mode))).collect();
    let mode = { operations.values }.pick(&modes);
    (case, mode)
}

struct Writer<'a> {
    profile: &'a Profile,
    operations: Operations,
    topics: Vec<Topic>,
    expires: bool,
    /// The percentage of writes with a fault.
    faults: u8,
    /// The percentage of calls on a named connection.
    connections: u8,
    /// Its line counts the steps.
    location: Location,
    steps: Vec<Step>,
}

impl Writer<'_> {
    fn values(&mut self) -> &mut Values {
        &mut self.operations.values
    }

    fn step(&mut self, action: Action) -> Step {
        self.location.line += 1;
        Step { location: self.location.clone(), action }
    }

    fn push(&mut self, action: Action) {
        let step = self.step(action);
        self.steps.push(step);
    }

    fn push_call(&mut self, call: impl Into<Call>) {
        let call = call.into();
        if self.profile.serves(&call.op) {
            self.push(Action::Call(call));
        }
    }

    fn write(&mut self) {
        for (index, session) in self.operations.sessions.clone().into_iter().enumerate() {
            if index == 0 || self.values().chance(85) {
                let create = self.operations.create(session.clone());
                self.push_call(create);
            }
            // A script that went on to delete everything would otherwise have observed nothing.
            if index == 0 {
                self.push_call(Op::get(session));
            }
        }
        for _ in 0..self.values().rng.usize(3..30) {
            match self.values().rng.u16(..1000) {
                0..2 => self.flood(),
                2..35 => self.parallel(),
                35..55 if self.profile.has(Capability::Durable) => self.push(Action::Reopen),
                55..250 if self.expires => {
                    let seconds = self.values().pick(&TTL_WAITS);
                    self.push(Action::Wait(Duration::from_secs(seconds)));
                }
                250..265 => self.push(Action::Wait(PAUSE)),
                _ => {
                    let call = self.call(false);
                    self.push_call(call);
                }
            }
        }
    }

    fn call(&mut self, in_branch: bool) -> Call {
        let topic = self.operations.values.pick(&self.topics);
        let mut call = self.operations.call(topic);
        if !self.profile.serves(&call.op)
            || (in_branch && matches!(call.op, Op::ListSessions { page: Some(_), .. }))
        {
            let session = self.operations.session();
            call = self.operations.append(session).into();
        }
        let values = &mut self.operations.values;
        call.via =
            values.maybe(self.connections, |values| values.pick(&["first", "second"]).to_owned());
        if call.op.is_write() && values.chance(self.faults) {
            let fault = values.pick(&[Fault::FailBefore, Fault::FailAfter, Fault::Cancel]);
            let is_possible = match fault {
                Fault::FailBefore => true,
                Fault::FailAfter => !in_branch || matches!(call.op, Op::AppendEvent { .. }),
                Fault::Cancel => !in_branch && !self.profile.blocking,
            };
            call.fault = is_possible.then_some(fault);
            // Whether a cancelled write renewed an expiry does not show, so it is always retried.
            call.retry = !is_possible || fault == Fault::Cancel || values.chance(70);
        }
        call
    }

    fn parallel(&mut self) {
        let mut block = self.step(Action::Reopen);
        let before = self.operations.written.clone();
        let mut branches = Vec::new();
        for name in &["a", "b", "c"][..self.values().rng.usize(2..=3)] {
            let calls: Vec<Call> =
                (0..self.values().rng.usize(1..=3)).map(|_| self.call(true)).collect();
            let steps = calls.into_iter().map(|call| self.step(Action::Call(call))).collect();
            branches.push(Branch { name: (*name).to_owned(), steps });
            // What a branch names is out of scope after it.
            self.operations.written.forget_memories_since(&before);
        }
        block.action = Action::Parallel(branches);
        self.steps.push(block);
    }

    /// Passes a usual page size with one kind of record.
    fn flood(&mut self) {
        let (session, kind) = (self.operations.sessions[0].clone(), self.values().rng.u8(..5));
        let count = if kind == 0 && self.values().chance(30) { 1001 } else { 101 };
        for index in 0..count {
            let op = match kind {
                0 | 1 => self.operations.plain_append(session.clone()),
                2 => self.operations.track(session.clone()),
                3 => {
                    let session = SessionKey { id: format!("flood{index}"), ..session.clone() };
                    Op::CreateSession { session, state: Default::default() }
                }
                _ => Op::AddMemory {
                    owner: session.owner(),
                    memory: Memory { text: self.operations.unique_text(), ..Memory::default() },
                },
            };
            self.push_call(op);
        }
        match kind {
            3 => self.push_call(Op::ListSessions { owner: session.owner(), page: None }),
            4 if self.values().chance(50) => {
                self.push_call(Op::ClearMemories { owner: session.owner() })
            }
            _ => {}
        }
    }
}
