use std::collections::BTreeSet;

use crate::contract::{Memory, MemoryQuery};

/// The contract's search: filters, scores, orders and limits one user's memories.
///
/// A score is the number of words that query and memory share,
/// over the number in either; a memory's words are those of its text and topics, and an exact
/// text scores 1. Memories that score 0 are left out. Ties go by text, then by the
/// rest of a memory's identity, so that no clock decides them.
pub fn rank(query: &MemoryQuery, memories: impl IntoIterator<Item = Memory>) -> Vec<Memory> {
    let wanted = words([&query.text]);
    let score = |memory: &Memory| {
        if memory.text == query.text {
            return 1.0;
        }
        let held = words(memory.topics.iter().chain([&memory.text]));
        let shared = wanted.intersection(&held).count();
        shared as f64 / (wanted.len() + held.len() - shared).max(1) as f64
    };
    let mut hits: Vec<(f64, Memory)> = memories
        .into_iter()
        .filter(|memory| passes_filters(query, memory))
        .map(|memory| (score(&memory), memory))
        .filter(|(score, _)| *score > 0.0)
        .collect();
    let rest = |m: &Memory| {
        serde_json::json!([m.kind, m.event_time, m.participants, m.location, m.metadata])
            .to_string()
    };
    hits.sort_by(|(a_score, a), (b_score, b)| {
        let by_text = || a.text.cmp(&b.text).then_with(|| rest(a).cmp(&rest(b)));
        b_score.total_cmp(a_score).then_with(by_text)
    });
    hits.truncate(query.limit.unwrap_or(usize::MAX));
    hits.into_iter().map(|(score, memory)| Memory { score: Some(score), ..memory }).collect()
}

pub(crate) fn passes_filters(query: &MemoryQuery, memory: &Memory) -> bool {
    let time = memory.event_time;
    query.kind.is_none_or(|kind| kind == memory.kind)
        && query.from.is_none_or(|from| time.is_some_and(|time| from <= time))
        && query.until.is_none_or(|until| time.is_some_and(|time| time <= until))
}

/// Lower-case runs of letters and digits. Chinese and Japanese use no spaces, so there each
/// character is a word.
fn words<'a>(texts: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let unspaced = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    let mut words = BTreeSet::new();
    for text in texts {
        let runs = text.split(|c: char| unspaced(c) || !c.is_alphanumeric());
        words.extend(runs.filter(|run| !run.is_empty()).map(str::to_lowercase));
        words.extend(text.matches(unspaced).map(str::to_owned));
    }
    words
}
