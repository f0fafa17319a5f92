//! Appends cut at any byte, failures before and after commit, pauses, restarts and crashes.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use replay_runtime::contract::Event;

use crate::rig::{Failure, Rig, gap};
use crate::written::{said, texts};

const MESSAGES: usize = 30;

struct Message {
    text: String,
    /// Its bytes, without the newline.
    range: Range<usize>,
}

impl Message {
    fn touches(&self, ranges: &[Range<usize>]) -> bool {
        ranges
            .iter()
            .any(|it| !it.is_empty() && it.start < self.range.end && self.range.start < it.end)
    }
}

/// A store that always refuses some messages, and fails at random this often.
fn misbehave(rig: &Rig, mut rng: Rng, rate: f64) {
    rig.fail(move |event| {
        let is_refused = texts(std::slice::from_ref(event)).concat().contains("refused");
        let failure = if rng.bool() { Failure::BeforeCommit } else { Failure::AfterCommit };
        if is_refused { Some(Failure::BeforeCommit) } else { (rng.f64() < rate).then_some(failure) }
    });
}

fn gaps(events: &[Event], reason: &str) -> Vec<Range<usize>> {
    let gaps = events.iter().filter(|it| it.tag == "capture_gap" && gap(it)["reason"] == reason);
    let number = |event: &Event, key| event.extensions["source"][key].as_u64().unwrap() as usize;
    gaps.map(|it| number(it, "offset")..number(it, "offset") + number(it, "bytes")).collect()
}

/// Gives how many write gaps and pauses the run had.
fn check(seed: u64) -> [usize; 2] {
    let (mut rng, rig) = (Rng::with_seed(seed), Rig::new());
    let (mut source, mut messages) = (String::new(), Vec::new());
    for number in 0..MESSAGES {
        let kind = if rng.u8(..20) == 0 { "refused" } else { "message" };
        let (text, start) =
            (format!("{kind} {number} {}.", "é😀".repeat(rng.usize(..4))), source.len());
        source += &said(&text);
        messages.push(Message { text, range: start..source.len() - 1 });
        if rng.u8(..5) == 0 {
            source.insert(source.len() - 1, '\r');
        }
    }
    let (mut capture, mut written) = (rig.start(), 0);
    let (mut pauses, mut paused_at) = (Vec::new(), None);
    let mut kept_on_the_way = String::new();
    while written < source.len() || paused_at.is_some() {
        match rng.u8(..20) {
            0..6 => {
                // Half of the cuts fall around the end of a line.
                let next = messages.iter().map(|it| it.range.end).find(|end| *end > written + 1);
                let near = next.filter(|_| rng.bool()).map(|end| end + rng.usize(..3) - 1);
                let end = near.unwrap_or(written + rng.usize(1..300)).min(source.len());
                rig.append(&source.as_bytes()[written..end]);
                written = end;
            }
            6..14 => {
                for _ in 0..rng.usize(1..5) {
                    rig.clock.advance(Duration::from_secs(rng.u64(..20)));
                    capture.pass().unwrap();
                }
                kept_on_the_way.extend(rig.own_files().into_iter().map(|(_, text)| text));
            }
            14..16 => misbehave(&rig, rng.fork(), [0.0, 0.0, 0.3, 1.0][rng.usize(..4)]),
            16 => capture = rig.start(),
            17 => {
                // A crash after the store's commits, and before any of capture's own.
                let before = rig.own_files();
                capture.pass().unwrap();
                before.iter().for_each(|(path, text)| std::fs::write(path, text).unwrap());
                capture = rig.start();
            }
            _ => match paused_at.take() {
                Some(start) => {
                    rig.resume();
                    pauses.push(start..written);
                }
                None => {
                    rig.pause();
                    paused_at = Some(written);
                }
            },
        }
    }
    misbehave(&rig, rng.fork(), 0.0);
    capture.run(|_| {}).unwrap();
    let report = rig.start().run(|_| {}).unwrap();

    let (events, kept) = (rig.events(), kept_on_the_way + &rig.all_kept());
    let (stored, failed) = (texts(&events), gaps(&events, "write_failed"));
    let mut places = Vec::new();
    for message in &messages {
        let (text, count) =
            (&message.text, stored.iter().filter(|it| **it == message.text).count());
        if message.touches(&pauses) {
            assert!(!kept.contains(text), "seed {seed}: {text:?} was paused");
        } else if count == 0 {
            let is_covered = message.touches(&failed) && !report.is_success();
            assert!(is_covered && text.contains("refused"), "seed {seed}: {text:?} is lost");
        } else {
            assert_eq!(count, 1, "seed {seed}: {text:?}");
            places.extend(
                stored.iter().position(|it| it == text).filter(|_| !message.touches(&failed)),
            );
        }
    }
    assert!(places.is_sorted(), "seed {seed}: {stored:?}");
    pauses.retain(|pause| !pause.is_empty());
    let mut recorded = gaps(&events, "paused");
    recorded.sort_by_key(|gap| gap.start);
    assert_eq!(recorded, pauses, "seed {seed}");
    assert_eq!(gaps(&events, "damaged").len() + gaps(&events, "rewritten").len(), 0, "seed {seed}");
    [failed.len(), pauses.len()]
}

#[test]
fn every_message_is_stored_once_or_covered_and_no_paused_one_is_kept() {
    let seeds = std::env::var("REPLAY_CAPTURE_SEEDS").map_or(40, |count| count.parse().unwrap());
    let [failed, pauses] =
        (0..seeds).map(check).fold([0, 0], |all, one| [all[0] + one[0], all[1] + one[1]]);
    assert!(failed > 20 && pauses > 20, "only {failed} write gaps and {pauses} pauses were tried");
}
