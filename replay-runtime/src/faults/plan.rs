use std::collections::BTreeSet;

use fastrand::Rng;

use super::mode::Mode;
use crate::contract::dialect::PartialEvents;
use crate::contract::{Op, Profile};
use crate::script::{Case, Step};

/// A case with more writes than this is long, and is struck at seeded points.
const SHORT_CASE: usize = 16;
const SEEDED_POINTS: usize = 3;
/// Each cut costs new connections.
const CUTS: usize = 2;
/// Each kill costs a new process.
const KILLS: usize = 1;

/// The steps of one entry that its mode strikes, by number.
pub struct Plan {
    points: BTreeSet<usize>,
    pub rng: Rng,
}

impl Plan {
    pub fn new(case: &Case, mode: Mode, profile: &Profile, seed: u64, exhaustive: bool) -> Self {
        let mut rng = Rng::with_seed(mix(seed, &[&case.name, mode.name()]));
        let mut targets = targets(case, mode);
        if mode == Mode::Disconnect && profile.dialect.partial_events == PartialEvents::NotStored {
            // The client may drop such an event itself, and leave no request to cut.
            let is_partial = |op: &Op| matches!(op, Op::AppendEvent { event, .. } if event.partial);
            if !targets.iter().all(|(_, op)| is_partial(op)) {
                targets.retain(|(_, op)| !is_partial(op));
            }
        }
        let limit = match mode {
            _ if exhaustive => usize::MAX,
            Mode::Crash => KILLS,
            Mode::Disconnect => CUTS,
            Mode::Cancel if !profile.settle.is_zero() => SEEDED_POINTS,
            _ if targets.len() > SHORT_CASE => SEEDED_POINTS,
            _ => usize::MAX,
        };
        let mut points = BTreeSet::new();
        if targets.len() > limit {
            // Reopening last puts every write to the test. Other faults have most to tear in a
            // write of several parts.
            let first = match mode {
                Mode::Reopen => targets.last().copied(),
                _ => rng.choice(
                    targets.iter().copied().filter(|(_, op)| is_fragile(op)).collect::<Vec<_>>(),
                ),
            };
            points.extend(first.map(|(number, _)| number));
            rng.shuffle(&mut targets);
        }
        for (number, _) in targets {
            if points.len() < limit {
                points.insert(number);
            }
        }
        Self { points, rng }
    }

    pub fn strikes(&self, step: usize) -> bool {
        self.points.contains(&step)
    }

    pub fn is_last(&self, step: usize) -> bool {
        self.points.last() == Some(&step)
    }

    /// Whether `mode` has anything to do in `case`.
    pub fn has_targets(case: &Case, mode: Mode) -> bool {
        match mode {
            Mode::Clean => true,
            Mode::TwoHandles => case.calls().any(|call| call.op.is_write() && call.via.is_none()),
            _ => numbered(case).any(|(_, step, in_branch)| target(step, mode, in_branch).is_some()),
        }
    }
}

fn numbered(case: &Case) -> impl Iterator<Item = (usize, &Step, bool)> {
    let steps = case.steps.iter().flat_map(|step| {
        std::iter::once((step, false)).chain(step.inner().map(|inner| (inner, true)))
    });
    (1..).zip(steps).map(|(number, (step, in_branch))| (number, step, in_branch))
}

fn targets(case: &Case, mode: Mode) -> Vec<(usize, &Op)> {
    if matches!(mode, Mode::Clean | Mode::TwoHandles) {
        return Vec::new();
    }
    let steps = numbered(case);
    steps
        .filter_map(|(number, step, in_branch)| Some((number, target(step, mode, in_branch)?)))
        .collect()
}

/// The write in `step` that `mode` can strike. A step with a fault of its own keeps that one.
fn target(step: &Step, mode: Mode, in_branch: bool) -> Option<&Op> {
    if mode == Mode::Reopen {
        let mut calls = std::iter::once(step).chain(step.inner()).filter_map(Step::call);
        return calls.find(|call| call.op.is_write() && !in_branch).map(|call| &call.op);
    }
    let op = &step.call().filter(|call| call.op.is_write() && call.fault.is_none())?.op;
    let can_strike = match mode {
        Mode::FailBefore => true,
        Mode::FailAfter => !in_branch || matches!(op, Op::AppendEvent { .. }),
        _ => !in_branch,
    };
    can_strike.then_some(op)
}

/// A write that touches several records, or that does harm when it is repeated.
fn is_fragile(op: &Op) -> bool {
    match op {
        Op::AppendEvent { event, .. } => !event.state_delta.is_empty(),
        Op::CreateSession { state: values, .. } => !values.is_empty(),
        Op::DeleteSession { .. } | Op::AppendTrack { .. } | Op::ClearMemories { .. } => true,
        _ => false,
    }
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
fn mix(seed: u64, parts: &[&str]) -> u64 {
    let bytes = seed.to_le_bytes().into_iter().chain(parts.iter().flat_map(|part| part.bytes()));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
