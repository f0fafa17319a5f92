//! Ways to make a case simpler. Each function gives its `index`-th, or `None` past its last.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use serde_json::{Value, json};

use crate::contract::{Op, Part, Subject};
use crate::script::{Action, Case, DEFAULT_APP, DEFAULT_USER, Stamps, Step};

/// Without the steps in `range`, counted as [`Case::step_count`] counts them.
pub fn without_steps(case: &Case, range: Range<usize>) -> Case {
    let mut numbers = 0..;
    let mut stays = || numbers.next().is_some_and(|number| !range.contains(&number));
    let mut steps = Vec::new();
    for step in &case.steps {
        let Action::Parallel(branches) = &step.action else {
            steps.extend(stays().then(|| step.clone()));
            continue;
        };
        let mut branches = branches.clone();
        branches.retain_mut(|branch| {
            branch.steps.retain(|_| stays());
            !branch.steps.is_empty()
        });
        match branches.len() {
            0 | 1 => steps.extend(branches.into_iter().flat_map(|branch| branch.steps)),
            _ => steps
                .push(Step { location: step.location.clone(), action: Action::Parallel(branches) }),
        }
    }
    Case { steps, ..case.clone() }
}

/// Drops the case's settings, then each `parallel`, then each call's fault and connection.
pub fn structure(case: &Case, index: usize) -> Option<Case> {
    let mut simpler = case.clone();
    match index {
        0 => simpler.ttl = None,
        1 => simpler.rules.clear(),
        2 => simpler.requires.clear(),
        _ if index - 3 < case.steps.len() => {
            let serial: Vec<Step> = case.steps[index - 3].inner().cloned().collect();
            if !serial.is_empty() {
                simpler.steps.splice(index - 3..index - 2, serial);
            }
        }
        _ => {
            let index = index - 3 - case.steps.len();
            let call = simpler.calls_mut().nth(index / 2)?;
            match index % 2 {
                0 => (call.fault, call.retry) = (None, true),
                _ => call.via = None,
            }
        }
    }
    Some(simpler)
}

/// Gives one app, user or session a plain name wherever it appears.
pub fn names(case: &Case, index: usize) -> Option<Case> {
    let named = case.ops().flat_map(|op| match op.subject() {
        Subject::App(app) => vec![("app", app)],
        Subject::User(key) => vec![("app", key.app), ("user", key.user)],
        Subject::Session(key) => vec![("app", key.app), ("user", key.user), ("id", key.id)],
    });
    let (part, old) = named.collect::<BTreeSet<_>>().into_iter().nth(index / 2)?;
    let plain = match part {
        "app" => [DEFAULT_APP, "other"],
        "user" => [DEFAULT_USER, "other"],
        _ => ["s", "t"],
    };
    let mut simpler = case.clone();
    if plain[..=index % 2].contains(&old.as_str()) {
        return Some(simpler);
    }
    for call in simpler.calls_mut() {
        let mut op = json!(call.op);
        for key in ["session", "owner", "scope"] {
            let place = op[call.op.name()].pointer_mut(&format!("/{key}/{part}"));
            if let Some(name) = place.filter(|name| **name == *old) {
                *name = plain[index % 2].into();
            }
        }
        call.op = serde_json::from_value(op).ok()?;
    }
    Some(simpler)
}

/// Removes or shortens one value in one operation.
pub fn values(case: &Case, mut index: usize) -> Option<Case> {
    let mut simpler = case.clone();
    let is_done = simpler.calls_mut().any(|call| {
        let mut op = json!(call.op);
        let Some(body) = op[call.op.name()].as_object_mut() else { return false };
        let arguments = body
            .iter_mut()
            .filter(|(name, _)| !["session", "owner", "scope", "id"].contains(&name.as_str()));
        let is_here = arguments.into_iter().any(|(name, argument)| {
            // An event with no id or time is no simpler to read, and is invalid besides.
            let fixed: &[&str] =
                if name == "event" { &["id", "timestamp", "role", "track"] } else { &[] };
            let is_plain_author =
                |key: &str, record: &Value| key == "author" && record["author"] == record["role"];
            let kept = argument.clone();
            simplify(argument, &mut index, &|key| {
                fixed.contains(&key) || is_plain_author(key, &kept)
            })
        });
        if is_here && let Ok(mut op) = serde_json::from_value::<Op>(op) {
            if let (Op::AppendEvent { event, .. }, Op::AppendEvent { event: old, .. }) =
                (&mut op, &call.op)
            {
                // A plain message is shorter to write than an empty one.
                if event.author.is_empty() {
                    event.author.clone_from(&event.role);
                }
                if event.parts.is_empty() && !old.parts.is_empty() {
                    event.parts.push(Part::Text("x".to_owned()));
                }
            }
            call.op = op;
        }
        is_here
    });
    is_done.then_some(simpler)
}

/// Counts `index` down over the simplifications of `value`, and makes the one at which it is zero.
fn simplify(value: &mut Value, index: &mut usize, is_fixed: &dyn Fn(&str) -> bool) -> bool {
    let mut is_next = || std::mem::replace(index, index.wrapping_sub(1)) == 0;
    match value {
        Value::Object(entries) => {
            if let Some(key) = entries.keys().find(|key| !is_fixed(key) && is_next()).cloned() {
                return entries.remove(&key).is_some();
            }
            entries
                .iter_mut()
                .any(|(key, item)| !is_fixed(key) && simplify(item, index, &|_| false))
        }
        Value::Array(items) => match (0..items.len()).find(|_| is_next()) {
            Some(position) => {
                items.remove(position);
                true
            }
            None => items.iter_mut().any(|item| simplify(item, index, &|_| false)),
        },
        Value::String(text) if text.chars().nth(1).is_some() || !text.is_ascii() => {
            let middle = text.char_indices().nth(text.chars().count() / 2).map_or(0, |(at, _)| at);
            let shorter = ["x", &text[..middle], &text[middle..]].into_iter().find(|_| is_next());
            shorter.map(str::to_owned).map(|shorter| *text = shorter).is_some()
        }
        Value::Number(number) if number.as_u64().is_none_or(|number| number > 1) && is_next() => {
            *value = 1.into();
            true
        }
        _ => false,
    }
}

/// With the ids and times that its events would get by default, which then need not be written.
pub fn restamped(case: &Case) -> Case {
    let (mut simpler, mut stamps) = (case.clone(), Stamps::default());
    let (mut ids, mut times) = (HashMap::new(), HashMap::new());
    for call in simpler.calls_mut() {
        let (id, time) = match &mut call.op {
            Op::AppendEvent { event, .. } => (&mut event.id, &mut event.timestamp),
            Op::AppendTrack { event, .. } => (&mut event.id, &mut event.timestamp),
            Op::Summarize { request, .. } => {
                let boundary = &mut request.boundary;
                if let Some(id) = ids.get(&boundary.last_event_id) {
                    boundary.last_event_id.clone_from(id);
                }
                boundary.cutoff = times.get(&boundary.cutoff).copied().unwrap_or(boundary.cutoff);
                continue;
            }
            Op::GetSession { window, .. } | Op::ReadTrack { window, .. } => {
                window.after =
                    window.after.map(|after| times.get(&after).copied().unwrap_or(after));
                continue;
            }
            _ => continue,
        };
        let (default_id, default_time) = stamps.next();
        *id = ids.entry(id.clone()).or_insert(default_id).clone();
        *time = *times.entry(*time).or_insert(default_time);
    }
    simpler
}
