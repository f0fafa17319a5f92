//! Holds a store's answers against the reference, and enters what differs in the entry's book.

use std::borrow::Cow;
use std::sync::Arc;

use super::book::Reading;
use super::link::{Flow, Link};
use super::observed::Observed;
use super::oracle::{Judged, Oracle};
use super::order::{self, Finding, Respect};
use super::peers::Peer;
use super::touched::Touched;
use super::watch::Site;
use crate::compare::{DiffKind, Difference, Span};
use crate::contract::{Connection, Op, Outcome};

pub struct Judge {
    pub link: Arc<Link>,
    pub oracle: Oracle,
    pub peers: Vec<Peer>,
    pub touched: Touched,
    /// Some answer held data or an error, so a wrong store could have been told from a right one.
    pub has_observed: bool,
    /// The reference followed a refusal, so the case's expectations may no longer fit it.
    pub has_departed: bool,
}

/// The verdict on one call, before it is entered in the book.
pub struct Assessment<'a> {
    pub op: Cow<'a, Op>,
    pub site: Site,
    pub judged: Judged,
    /// The differences from each peer, by the peer's name.
    against_peers: Vec<(String, Vec<Difference>)>,
}

impl Assessment<'_> {
    pub fn agrees(&self) -> bool {
        self.judged.agrees()
            && self.against_peers.iter().flat_map(|(_, all)| all).all(Difference::is_allowed)
    }
}

impl Judge {
    pub fn new(link: Arc<Link>, oracle: Oracle, peers: Vec<Peer>) -> Self {
        Self {
            link,
            oracle,
            peers,
            touched: Touched::default(),
            has_observed: false,
            has_departed: false,
        }
    }

    pub fn touch(&mut self, op: &Op) {
        self.touched.add(op, &self.link.backend.profile);
    }

    /// Moves the reference and the peers past a call.
    pub fn assess<'a>(&mut self, observed: Observed<'a>) -> Flow<Assessment<'a>> {
        let Observed { op, outcome, site, timing } = observed;
        let neutral =
            (!self.peers.is_empty()).then(|| self.oracle.names.for_reference(&op).into_owned());
        let mut judged = self.oracle.judge(&op, outcome, timing.span);
        self.has_observed |=
            judged.expected.error().is_some() || (!op.is_write() && judged.expected.holds_data());
        self.has_departed |= judged.was_declined;

        let mut against_peers = Vec::new();
        if let Some(neutral) = neutral.filter(|_| !judged.was_declined) {
            // A fresh read is chosen by what the entry's own store can serve.
            for peer in
                self.peers.iter_mut().filter(|peer| peer.link.backend.profile.serves(&neutral))
            {
                let theirs = peer.follow(&neutral, &site)?;
                if let Some(differences) =
                    peer.differences(&op, &theirs, &judged, &self.oracle.terms)
                {
                    if peer.is_reference {
                        judged.differences.retain(|difference| difference.kind == DiffKind::Clock);
                    }
                    against_peers.push((peer.link.backend.name.clone(), differences));
                }
            }
        }
        Ok(Assessment { op, site, judged, against_peers })
    }

    pub fn enter(&mut self, assessment: &Assessment, context: Option<&str>) {
        let Assessment { op, site, judged, against_peers } = assessment;
        let peers = against_peers.iter().map(|(name, differences)| (name.as_str(), differences));
        for (baseline, differences) in
            std::iter::once(("inmemory", &judged.differences)).chain(peers)
        {
            for difference in differences {
                self.link
                    .journal
                    .book()
                    .record(&Reading { site, op, baseline, context }, difference);
            }
        }
    }

    /// Assesses a call and enters it.
    pub fn review<'a>(
        &mut self,
        observed: Observed<'a>,
        context: Option<&str>,
    ) -> Flow<Assessment<'a>> {
        let assessment = self.assess(observed)?;
        self.enter(&assessment, context);
        Ok(assessment)
    }

    /// Applies a write that landed although no answer came.
    pub fn assume(&mut self, op: &Op, span: Span, site: &Site) -> Flow<Outcome> {
        let neutral = self.oracle.names.for_reference(op).into_owned();
        self.peers.iter_mut().try_for_each(|peer| peer.follow(&neutral, site).map(drop))?;
        Ok(self.oracle.apply(op, span))
    }

    /// Reads all that has been touched.
    pub fn read_all(
        &self,
        connection: &dyn Connection,
        site: &Site,
    ) -> Flow<Vec<Observed<'static>>> {
        let reads = self.touched.reads(&self.link.backend.profile);
        self.link.snapshot(connection, reads, site)
    }

    pub fn review_all(
        &mut self,
        reads: Vec<Observed<'static>>,
        context: Option<&str>,
    ) -> Flow<Vec<Assessment<'static>>> {
        reads.into_iter().map(|read| self.review(read, context)).collect()
    }

    /// Finds the order in which overlapping calls took effect, and goes on from it.
    ///
    /// `closing` is a read of everything, made after them. Each lane's assessments come back.
    pub fn review_concurrent<'a>(
        &mut self,
        mut lanes: Vec<Vec<Observed<'a>>>,
        closing: Vec<Observed<'static>>,
        respect: Respect,
        site: &Site,
    ) -> Flow<Vec<Vec<Assessment<'a>>>> {
        // Calls that commute have no order to find, so each may stand for any moment in the block.
        let spans = || lanes.iter().flatten().map(|call| call.timing.span);
        if let (Some(start), Some(end)) =
            (spans().map(|s| s.start).min(), spans().map(|s| s.end).max())
        {
            lanes.iter_mut().flatten().for_each(|call| call.timing.span = Span { start, end });
        }
        let (order, finding) = order::find(&self.oracle, &lanes, &closing, respect);
        let context = match finding {
            Finding::Explained => None,
            Finding::Unexplained => Some("in every serial order of the concurrent calls"),
            Finding::Undecided => {
                let explanation = "the search for a serial order of the concurrent calls reached its \
                                   limit; give the branches fewer writes that compete";
                self.link.fail(site, "parallel", DiffKind::Inconclusive, explanation);
                Some("in the likeliest serial order of the concurrent calls")
            }
        };
        let mut assessed: Vec<Vec<_>> = lanes.iter().map(|_| Vec::new()).collect();
        let mut remaining: Vec<_> = lanes.into_iter().map(Vec::into_iter).collect();
        for lane in order {
            let call = remaining[lane].next().expect("the order names each call once");
            assessed[lane].push(self.assess(call)?);
        }
        let mut closing: Vec<_> =
            closing.into_iter().map(|read| self.assess(read)).collect::<Flow<_>>()?;
        if context.is_some() {
            let calls = assessed.iter_mut().flatten().map(|call| &mut call.judged);
            self.spare_times(
                closing.iter_mut().map(|read| &mut read.judged).chain(calls).collect(),
            );
        }
        // Whole reads first, so that the calls' own differences can take their causes.
        closing.iter().for_each(|read| self.enter(read, context));
        assessed.iter().flatten().for_each(|assessment| self.enter(assessment, context));
        Ok(assessed)
    }

    /// In a guessed order a read may stand after the wrong write, and its right times look wrong.
    /// So they count only where nothing else is wrong.
    fn spare_times(&mut self, answers: Vec<&mut Judged>) {
        let is_other = |difference: &Difference| difference.kind != DiffKind::Clock;
        if answers.iter().any(|answer| answer.failures().any(is_other)) {
            answers.into_iter().for_each(|answer| answer.differences.retain(is_other));
            self.oracle.ledger.forget_reads();
        }
    }
}
