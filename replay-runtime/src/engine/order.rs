//! Searches for a serial order of concurrent calls that explains every answer.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use super::constraints::{self, Constraints, Role};
use super::observed::Observed;
use super::oracle::Oracle;
use crate::compare::{DiffKind, Difference, shape};
use crate::contract::ErrorKind;

/// How many calls the search may replay in a small block. Larger blocks make each dearer.
const BUDGET: usize = 200_000;

pub enum Finding {
    Explained,
    /// No order explains the answers.
    Unexplained,
    /// The search ran out of budget.
    Undecided,
}

/// What an order must respect, beside each lane's own.
#[derive(Clone, Copy, PartialEq)]
pub enum Respect {
    LanesOnly,
    /// A call that ended before another began comes first.
    RealTime,
}

/// An order, as the lane of each call in turn. If none explains the answers, the likeliest.
pub fn find(
    oracle: &Oracle,
    lanes: &[Vec<Observed>],
    closing: &[Observed],
    respect: Respect,
) -> (Vec<usize>, Finding) {
    let constraints = constraints::derive(oracle, lanes, closing);
    let count = constraints.roles.len();
    let mut blockers = vec![0; count];
    constraints.followers.iter().flatten().for_each(|follower| blockers[*follower] += 1);
    let start = State {
        oracle: oracle.clone(),
        next: vec![0; lanes.len()],
        blockers,
        order: Vec::new(),
        history: 0,
    };
    let firsts =
        lanes.iter().scan(0, |first, lane| Some(std::mem::replace(first, *first + lane.len())));
    let mut search = Search {
        lanes,
        closing,
        firsts: firsts.collect(),
        constraints,
        respect,
        budget: BUDGET / (1 + count / 20) + 8 * count,
        hasher: RandomState::new(),
        overlooked: HashSet::new(),
    };

    let (likeliest, fits) = search.likeliest(start.clone());
    if fits {
        return (likeliest, Finding::Explained);
    }
    if search.constraints.roles.iter().all(|role| *role == Role::Settled) {
        return (likeliest, Finding::Unexplained);
    }
    if let Some(order) = search.any_order(&start) {
        return (order, Finding::Explained);
    }
    let finding = if search.budget == 0 { Finding::Undecided } else { Finding::Unexplained };
    (search.order_despite_damage(&start, &likeliest).unwrap_or(likeliest), finding)
}

#[derive(Clone)]
struct State {
    oracle: Oracle,
    /// For each lane, how many of its calls are placed.
    next: Vec<usize>,
    /// For each call, how many that must precede it are not placed.
    blockers: Vec<u32>,
    order: Vec<usize>,
    /// A hash of the order of the writes that do not commute.
    history: u64,
}

struct Search<'a> {
    lanes: &'a [Vec<Observed<'a>>],
    closing: &'a [Observed<'a>],
    /// The number of each lane's first call.
    firsts: Vec<usize>,
    constraints: Constraints,
    respect: Respect,
    budget: usize,
    hasher: RandomState,
    /// Kinds and shapes of difference that are taken to show in every order.
    overlooked: HashSet<(DiffKind, String)>,
}

impl<'a> Search<'a> {
    fn head(&self, state: &State, lane: usize) -> &'a Observed<'a> {
        &self.lanes[lane][state.next[lane]]
    }

    fn role(&self, state: &State, lane: usize) -> Role {
        self.constraints.roles[self.firsts[lane] + state.next[lane]]
    }

    /// The lanes with calls left, by when their next call ended.
    fn open_lanes(&self, state: &State) -> Vec<usize> {
        let is_open = |lane: &usize| state.next[*lane] < self.lanes[*lane].len();
        let mut open: Vec<usize> = (0..self.lanes.len()).filter(is_open).collect();
        open.sort_by_key(|lane| self.head(state, *lane).timing.ended);
        open
    }

    /// Those of `open` whose next call may go now.
    fn ready(&self, state: &State, open: &[usize], in_real_time: bool) -> Vec<usize> {
        let is_ready = |lane: &usize| {
            let overlaps =
                || self.head(state, *lane).timing.began <= self.head(state, open[0]).timing.ended;
            state.blockers[self.firsts[*lane] + state.next[*lane]] == 0
                && (!in_real_time || overlaps())
        };
        open.iter().copied().filter(is_ready).collect()
    }

    fn fits(&mut self, oracle: &mut Oracle, call: &Observed) -> bool {
        self.budget = self.budget.saturating_sub(1);
        // The reference never gives these errors, so they are as wrong in one order as in another.
        if call
            .outcome
            .error()
            .is_some_and(|error| matches!(error.kind, ErrorKind::Other | ErrorKind::Unavailable))
        {
            return true;
        }
        let judged = oracle.judge(&call.op, call.outcome.clone(), call.timing.span);
        !judged.failures().any(|difference| self.depends_on_order(difference))
    }

    /// A store that drops a field of every event fails in every order, and that must not hide the right one.
    fn depends_on_order(&self, difference: &Difference) -> bool {
        let path = &difference.path.0;
        let is_in_event = path.len() > 2 && path[0].is_field("events");
        let is_overlooked = self.overlooked.contains(&(difference.kind, shape(path)));
        !(is_overlooked || (self.constraints.events_are_distinct && is_in_event))
    }

    /// Places a lane's next call, and says whether its answer fits there.
    fn place(&mut self, state: &mut State, lane: usize) -> bool {
        let fits = self.fits(&mut state.oracle, &self.lanes[lane][state.next[lane]]);
        self.pass(state, lane);
        fits
    }

    fn pass(&self, state: &mut State, lane: usize) {
        let number = self.firsts[lane] + state.next[lane];
        if matches!(self.constraints.roles[number], Role::Contested | Role::Dependent) {
            state.history = self.hasher.hash_one((state.history, number));
        }
        self.constraints.followers[number]
            .iter()
            .for_each(|follower| state.blockers[*follower] -= 1);
        state.next[lane] += 1;
        state.order.push(lane);
    }

    /// Places an observer whose answer fits now. Waiting could gain nothing, as it changes nothing.
    fn place_observer(&mut self, state: &mut State, ready: &[usize]) -> bool {
        for &lane in ready {
            if self.role(state, lane) == Role::Observer {
                let mut oracle = state.oracle.clone();
                if self.fits(&mut oracle, self.head(state, lane)) {
                    state.oracle = oracle;
                    self.pass(state, lane);
                    return true;
                }
            }
        }
        false
    }

    fn closing_fits(&mut self, state: &mut State) -> bool {
        self.closing.iter().all(|read| self.fits(&mut state.oracle, read))
    }

    /// One pass that never turns back: the order that the edges and the timing suggest.
    fn likeliest(&mut self, mut state: State) -> (Vec<usize>, bool) {
        let mut fits = true;
        loop {
            let open = self.open_lanes(&state);
            let Some(&earliest) = open.first() else { break };
            let mut ready = self.ready(&state, &open, true);
            if ready.is_empty() && self.respect == Respect::LanesOnly {
                ready = self.ready(&state, &open, false);
            }
            if !self.place_observer(&mut state, &ready) {
                let write = ready.iter().find(|lane| self.role(&state, **lane) != Role::Observer);
                let lane = write.or(ready.first()).copied().unwrap_or(earliest);
                fits &= self.place(&mut state, lane);
            }
        }
        fits = fits && self.closing_fits(&mut state);
        (state.order, fits)
    }

    fn any_order(&mut self, start: &State) -> Option<Vec<usize>> {
        // Real stores respect the order in which calls were seen to end and begin, and few orders do.
        match self.explore(start.clone(), true) {
            None if self.respect == Respect::LanesOnly => self.explore(start.clone(), false),
            found => found,
        }
    }

    /// An order that explains all but what the closing read shows to be wrong after `likeliest`.
    /// A wrong order would add differences that the store is not to blame for.
    fn order_despite_damage(&mut self, start: &State, likeliest: &[usize]) -> Option<Vec<usize>> {
        let mut state = start.clone();
        for lane in likeliest {
            self.place(&mut state, *lane);
        }
        for read in self.closing {
            let judged = state.oracle.judge(&read.op, read.outcome.clone(), read.timing.span);
            self.overlooked
                .extend(judged.failures().map(|found| (found.kind, shape(&found.path.0))));
        }
        self.budget = 8 * likeliest.len() + 1000;
        self.any_order(start)
    }

    /// Depth first over the choices that are left.
    fn explore(&mut self, start: State, in_real_time: bool) -> Option<Vec<usize>> {
        let mut visited = HashSet::new();
        let mut choices: Vec<(State, Vec<usize>)> = Vec::new();
        let mut current = Some(start);
        while self.budget > 0 {
            let Some(mut state) = current.take() else {
                let (state, lanes) = choices.last_mut()?;
                let (mut state, lane) =
                    (state.clone(), lanes.pop().expect("a choice has a lane left"));
                choices.pop_if(|(_, lanes)| lanes.is_empty());
                current = self.place(&mut state, lane).then_some(state);
                continue;
            };
            let open = self.open_lanes(&state);
            if open.is_empty() {
                if self.closing_fits(&mut state) {
                    return Some(state.order);
                }
                continue;
            }
            let mut ready = self.ready(&state, &open, in_real_time);
            if self.place_observer(&mut state, &ready) {
                current = Some(state);
                continue;
            }
            ready.retain(|lane| self.role(&state, *lane) != Role::Observer);
            match (ready.iter().find(|lane| self.is_free(&state, **lane)), &ready[..]) {
                (Some(&lane), _) | (None, &[lane]) => {
                    current = self.place(&mut state, lane).then_some(state)
                }
                (None, []) => {}
                (None, _) if visited.insert((state.next.clone(), state.history)) => {
                    ready.reverse();
                    choices.push((state, ready));
                }
                (None, _) => {}
            }
        }
        None
    }

    /// Whether a lane's next write can go now without ruling out any order that might fit.
    fn is_free(&self, state: &State, lane: usize) -> bool {
        let is_watching = |other: usize| {
            let left = self.firsts[other] + state.next[other]
                ..self.firsts[other] + self.lanes[other].len();
            self.constraints.roles[left]
                .iter()
                .any(|role| matches!(role, Role::Observer | Role::Dependent))
        };
        self.role(state, lane) == Role::Settled
            && !(0..self.lanes.len()).any(|other| other != lane && is_watching(other))
    }
}
