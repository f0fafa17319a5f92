//! The JSON form of a case: `replay.case.v1`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::case::Case;
use super::json_text::{Document, exact_value, typed};
use super::stamps::{DEFAULT_APP, DEFAULT_USER, Stamps};
use super::step::{Action, Branch, Call, Step};
use crate::contract::duration_text;
use crate::contract::node::is_default;
use crate::contract::{JsonMap, Op, Rule, SessionKey, UserKey};

pub const SCHEMA: &str = "replay.case.v1";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile<'a> {
    schema: String,
    name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    doc: String,
    #[serde(default, skip_serializing_if = "is_default")]
    requires: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    ttl: Option<DurationText>,
    #[serde(default, skip_serializing_if = "is_default")]
    timeout: Option<DurationText>,
    #[serde(default, skip_serializing_if = "is_default")]
    allow_diff: Vec<Rule>,
    #[serde(borrow)]
    steps: Vec<&'a RawValue>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct DurationText(#[serde(with = "duration_text")] Duration);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ParallelStep<'a> {
    #[serde(borrow)]
    parallel: Vec<BranchText<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BranchText<'a> {
    branch: String,
    #[serde(borrow)]
    steps: Vec<&'a RawValue>,
}

impl Case {
    /// Reads and validates a case in Replay's JSON form. `file` is for messages and locations.
    pub fn from_json(file: &str, text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            schema: String,
        }

        let document = Document::new(file, text);
        let Version { schema } = document.parse()?;
        if schema != SCHEMA {
            return Err(format!(
                "{file}: the schema is {schema:?}, and this version reads {SCHEMA}"
            ));
        }
        let parsed: CaseFile = document.parse()?;
        let mut reader = StepReader { document: &document, stamps: Stamps::default(), count: 0 };
        let case = Self {
            name: parsed.name,
            doc: parsed.doc,
            location: document.start(),
            steps: reader.steps(&parsed.steps)?,
            rules: parsed.allow_diff,
            requires: parsed.requires,
            ttl: parsed.ttl.map(|text| text.0),
            timeout: parsed.timeout.map(|text| text.0),
            ..Self::default()
        };
        case.validate().map(|()| case)
    }

    /// The case in Replay's JSON form, one step a line. A case with a closure has none.
    pub fn to_json(&self) -> Result<String, String> {
        self.validate()?;
        let steps = self.steps.iter().map(|step| {
            serde_json::value::to_raw_value(&step_json(step)?).map_err(|cause| cause.to_string())
        });
        let steps = steps.collect::<Result<Vec<_>, String>>()?;
        let file = CaseFile {
            schema: SCHEMA.to_owned(),
            name: self.name.clone(),
            doc: self.doc.clone(),
            requires: self.requires.clone(),
            ttl: self.ttl.map(DurationText),
            timeout: self.timeout.map(DurationText),
            allow_diff: self.rules.clone(),
            steps: steps.iter().map(Box::as_ref).collect(),
        };
        serde_json::to_string_pretty(&file).map_err(|cause| cause.to_string())
    }
}

struct StepReader<'a> {
    document: &'a Document<'a>,
    stamps: Stamps,
    count: usize,
}

impl StepReader<'_> {
    fn steps(&mut self, steps: &[&RawValue]) -> Result<Vec<Step>, String> {
        steps.iter().map(|step| self.step(step)).collect()
    }

    fn step(&mut self, text: &RawValue) -> Result<Step, String> {
        self.count += 1;
        let (location, number) = (self.document.location(text), self.count);
        let refuse = |cause: String| format!("{location}: step {number}: {cause}");
        let fields: JsonMap = exact_value(text).and_then(typed).map_err(refuse)?;
        let action = if fields.contains_key("parallel") {
            let block: ParallelStep =
                serde_json::from_str(text.get()).map_err(|cause| refuse(cause.to_string()))?;
            let branches = block.parallel.into_iter().map(|branch| {
                self.steps(&branch.steps).map(|steps| Branch { name: branch.branch, steps })
            });
            Action::Parallel(branches.collect::<Result<_, _>>()?)
        } else {
            self.action(fields).map_err(refuse)?
        };
        Ok(Step { location, action })
    }

    fn action(&mut self, mut fields: JsonMap) -> Result<Action, String> {
        let modifiers: JsonMap = ["bind", "via", "fault", "retry", "fails"]
            .into_iter()
            .filter_map(|name| fields.remove_entry(name))
            .collect();
        if fields.len() != 1 {
            let keys: Vec<&String> = fields.keys().collect();
            return Err(format!("a step names one action, and this one has {keys:?}"));
        }
        let (name, mut body) = fields.into_iter().next().expect("there is one field");
        match name.as_str() {
            "expect" | "reopen" | "wait" if !modifiers.is_empty() => {
                Err(format!("`{name}` is no call, so it takes no other key"))
            }
            "expect" => {
                let reads = body.pointer_mut("/of/read").and_then(Value::as_object_mut);
                reads.into_iter().flat_map(JsonMap::values_mut).for_each(expand_short_keys);
                typed(body).map(Action::Expect)
            }
            "reopen" if body == true => Ok(Action::Reopen),
            "reopen" => Err("write `\"reopen\": true`".to_owned()),
            "wait" => typed(body).map(|DurationText(duration)| Action::Wait(duration)),
            _ => {
                expand_short_keys(&mut body);
                if let Some(event) = body.get_mut("event").and_then(Value::as_object_mut) {
                    let (id, time) = self.stamps.next();
                    event.entry("id").or_insert(id.into());
                    event.entry("timestamp").or_insert(json!(time));
                }
                call(typed(Value::Object(JsonMap::from_iter([(name, body)])))?, &modifiers)
                    .map(Action::Call)
            }
        }
    }
}

fn call(op: Op, modifiers: &JsonMap) -> Result<Call, String> {
    fn get<T: serde::de::DeserializeOwned>(all: &JsonMap, name: &str) -> Result<Option<T>, String> {
        let value = all.get(name).cloned().unwrap_or_default();
        typed(value).map_err(|cause| format!("{name}: {cause}"))
    }
    Ok(Call {
        op,
        bind: get(modifiers, "bind")?,
        via: get(modifiers, "via")?,
        fault: get(modifiers, "fault")?,
        retry: get(modifiers, "retry")?.unwrap_or(true),
        fails: get(modifiers, "fails")?,
    })
}

/// A session or an owner may be given by its last part alone.
fn expand_short_keys(body: &mut Value) {
    if let Some(Value::String(id)) = body.get("session") {
        body["session"] = json!(SessionKey::new(DEFAULT_APP, DEFAULT_USER, id));
    }
    if let Some(Value::String(user)) = body.get("owner") {
        body["owner"] = json!(UserKey::new(DEFAULT_APP, user));
    }
}

fn step_json(step: &Step) -> Result<Value, String> {
    Ok(match &step.action {
        Action::Call(call) => call_json(call),
        Action::Expect(expect) => json!({ "expect": expect }),
        Action::Reopen => json!({ "reopen": true }),
        Action::Wait(duration) => json!({ "wait": DurationText(*duration) }),
        Action::Check(_) => {
            return Err(format!("{}: a closure has no JSON form", step.location));
        }
        Action::Parallel(branches) => {
            let branches = branches.iter().map(|Branch { name, steps }| {
                let steps = steps.iter().map(step_json).collect::<Result<Value, _>>()?;
                Ok(json!({ "branch": name, "steps": steps }))
            });
            json!({ "parallel": branches.collect::<Result<Value, String>>()? })
        }
    })
}

fn call_json(call: &Call) -> Value {
    let mut step = json!(call.op);
    let stamp = match &call.op {
        Op::AppendEvent { event, .. } => Some((&event.id, event.timestamp)),
        Op::AppendTrack { event, .. } => Some((&event.id, event.timestamp)),
        _ => None,
    };
    // Left out, an empty id or a zero time would be filled in on reading.
    if let Some((id, time)) = stamp {
        let event = &mut step[call.op.name()]["event"];
        (event["id"], event["timestamp"]) = (json!(id), json!(time));
    }
    let modifiers = [
        ("bind", json!(call.bind)),
        ("via", json!(call.via)),
        ("fault", json!(call.fault)),
        ("retry", json!((!call.retry).then_some(false))),
        ("fails", json!(call.fails)),
    ];
    for (name, value) in modifiers.into_iter().filter(|(_, value)| !value.is_null()) {
        step[name] = value;
    }
    step
}
