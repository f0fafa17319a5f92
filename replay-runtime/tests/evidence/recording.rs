use std::fs;
use std::time::Duration;

use replay_runtime::contract::{Error, ErrorKind, Event};
use replay_runtime::flight::{self, Component, Kind, Note, Recorder, Row, Summary};
use replay_runtime::{Entry, Host, Mode, backends, replay_case};
use serde_json::{Value, json};

use crate::stores::{panicking, quoting, replaced, rows};

/// It has the shape of no credential, so only an allow-list keeps it out.
const PLANTED: &str = "Zq7plant";

fn planted(field: &str) -> String {
    format!("{PLANTED}{field}")
}

replay_case! {
    /// Zq7plant
    case planted_everywhere {
        let data = planted("data");
        let chat = session(planted("id"), app: planted("app"), user: planted("user"), state: { (data): (data) });
        let owner = user(planted("user"), app: planted("app"));
        let other = connection(planted("connection"));
        let first = chat.user(
            &data, id: planted("event"), author: &data, role: &data, invocation_id: &data,
            parent_id: &data, branch: &data, filter_key: &data, tag: &data, via: other,
            state: { (data): [{ (data): (data) }] }, extensions: { (data): (data) },
            long_running_tool_ids: [(data)], actions: { "transfer_to_agent": (data) },
            response: { "model": (data), "finish_reason": (data), "error": { "code": (data), "message": (data) } }
        );
        chat.thinking(&data, signature: &data);
        chat.bytes(&data, data.as_bytes());
        let call = chat.tool_call(&data, { (data): (data) }, call_id: &data);
        chat.tool_result(call, { (data): (data) });
        chat.set_state({ (data): (data) });
        chat.delete_state([(data)]);
        owner.set_state({ (data): (data) });
        owner.delete_state([(data)]);
        chat.summarize(text: &data, filter_key: &data, topics: [(data)], through: first);
        chat.summary(filter_key: &data);
        chat.context(filter_key: &data);
        chat.track(&data, { (data): (data) }, id: &data);
        chat.read_track(&data);
        let memory = owner.add_memory(&data, topics: [(data)], participants: [(data)], location: &data, metadata: { (data): (data) });
        owner.update_memory(memory, text: planted("new"), metadata: { (data): 1 });
        owner.search(&data);
        owner.list_sessions();
        parallel {
            branch left { chat.user(&data); }
            branch right { chat.user(&data); }
        }
        allow_diff chat.events[*].tag: ignore, reason: "Zq7plant";
    }

    case one_append {
        let chat = session("s", state: { "a": 1, "b": 2 });
        chat.user("hello", fault: fail_after);
        parallel {
            branch planner { chat.assistant("plan"); }
            branch coder { chat.assistant("code", fault: fail_before); }
        }
    }
}

#[tokio::test]
async fn a_secret_in_every_field_is_nowhere_in_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path()).unwrap();
    let garbling =
        crate::stores::changing(|_, outcome| replaced(outcome, "plantdata", "plantlost"));
    for (backend, is_right) in
        [(backends::inmemory(), true), (garbling, false), (quoting(), false), (panicking(), false)]
    {
        for mode in Mode::ALL.into_iter().filter(|mode| mode.applies_to(&backend)) {
            let entry = Entry::new(planted_everywhere(), &backend).mode(mode).reveal(true);
            let verdict = entry.record(recorder.log("entry")).run();
            assert_eq!(verdict.passed(), is_right, "{verdict}");
            assert_eq!(verdict.to_string().contains(PLANTED), !is_right, "{verdict}");
        }
    }

    let host = Host::open(&quoting()).await.unwrap().record(recorder.log("host"));
    let chat = host.session(PLANTED).await.unwrap();
    let refused = chat.append(Event::user(PLANTED)).await.unwrap_err();
    assert!(refused.message.contains(PLANTED));
    let mut data = json!({ PLANTED: 1, planted("_token"): PLANTED, planted("_text"): [PLANTED] });
    for key in ["count", "status", "arguments", "error", "unheard_of"] {
        data =
            json!({ key: PLANTED, "result": [data, PLANTED], "request": { key: { PLANTED: 1 } } });
    }
    let agent = host.main();
    agent.tool_call(PLANTED, &data, async { Err::<(), _>(refused) }).await.unwrap_err();
    agent.hook(PLANTED, &json!(PLANTED), async { Ok::<_, Error>(PLANTED) }).await.unwrap();
    agent.marker(PLANTED, false, &json!([data]));
    assert!(recorder.finish().unwrap().rows > 300);

    let files: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(files.len(), 2);
    for file in files {
        let text = fs::read_to_string(file).unwrap().to_lowercase();
        let leak = text.lines().find(|line| line.contains(&PLANTED.to_lowercase()));
        assert_eq!(leak, None);
    }
    let schema = jsonschema::validator_for(&Row::json_schema()).unwrap();
    assert!(rows(recorder.path()).iter().all(|row| schema.is_valid(row)));
}

#[test]
fn steps_faults_retries_and_snapshots_are_rows() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path()).unwrap();
    Entry::new(one_append(), &backends::inmemory()).record(recorder.log("e")).run().assert_passed();
    let rows = rows(recorder.path());
    let of = |agent: &str| -> Vec<String> {
        let own = rows.iter().filter(|row| row["agent"] == agent && row["correlation_id"] == "e");
        own.map(|row| {
            format!("{} {} {}", row["component"], row["kind"], row["name"]).replace('"', "")
        })
        .collect()
    };
    assert_eq!(
        of("main")[..5],
        [
            "backend lifecycle open",
            "backend step create_session",
            "fault fault fail_after",
            "backend snapshot snapshot",
            "backend retry append_event",
        ]
    );
    assert_eq!(of("planner"), ["backend step append_event"]);
    assert_eq!(of("coder"), ["fault fault fail_before", "backend retry append_event"]);
    assert_eq!(rows[2]["redacted_keys"], 2);
    assert_eq!(rows[5]["redacted"], json!(["content"]));
    assert_eq!(rows[5]["payload"]["content"], "[REDACTED]");
}

fn row_for(data: &Value, allowed: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path()).unwrap().allow(allowed);
    recorder.log("e").record(Note::new(Component::Harness, Kind::Hook, "hook").with(data));
    rows(recorder.path()).remove(1)
}

#[test]
fn each_usual_spelling_is_redacted_and_listed_at_any_depth() {
    for (name, spellings) in [
        ("key", &["api_key", "apiKey", "X-API-Key", "OPENAI_KEY", "private key", "key"][..]),
        ("token", &["token", "accessToken", "refresh_token", "GITHUB_TOKEN"]),
        ("password", &["password", "DB_PASSWD", "pwd", "Pass-Phrase"]),
        ("cookie", &["Cookie", "set-cookie", "cookies"]),
        ("authorization", &["Authorization", "proxy_authorization"]),
        ("secret", &["clientSecret", "credentials"]),
        ("prompt", &["prompt", "system_prompt", "systemPrompts"]),
        ("content", &["content", "Message-Content"]),
    ] {
        for spelling in spellings {
            let row = row_for(&json!({ "request": { "messages": [{ *spelling: "x" }] } }), &[]);
            assert_eq!(
                row["payload"],
                json!({ "request": { "messages": [{ name: "[REDACTED]" }] } })
            );
            assert_eq!(row["redacted"], json!([format!("request.messages[*].{name}")]));
        }
    }
}

#[test]
fn only_safe_fields_go_in_and_unknown_keys_are_counted() {
    let data = json!({
        "usage": { "inputTokens": 7 }, "status": "words", "city": "Paris", "age": 40,
        "path": "a.md", "url": "redis://:hunter2@db", "token": "t",
    });
    let row = row_for(&data, &["path", "url", "token"]);
    let kept = json!({
        "usage": { "input_tokens": 7 }, "status": "[REDACTED]",
        "path": "a.md", "url": "redis://:[REDACTED]@db", "token": "[REDACTED]",
    });
    assert_eq!((&row["payload"], &row["redacted_keys"]), (&kept, &json!(2)));
}

#[tokio::test]
async fn a_failed_marker_stops_nothing_and_reaches_the_summary() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path()).unwrap().replayed_by("agents --token abc");
    let host = Host::open(&backends::inmemory()).await.unwrap().record(recorder.log("team"));
    let coder = host.connection("coder").await.unwrap();
    coder.marker("barrier", true, &json!({}));
    coder.marker("hand_over", false, &json!({ "expected": 2, "found": 1 }));
    let failing = async { Err::<(), _>(Error::new(ErrorKind::Other, "no")) };
    coder.tool_call("read_file", &json!({}), failing).await.unwrap_err();
    let slow = Note::new(Component::Capture, Kind::Step, "pass").lasting(Duration::from_secs(3600));
    recorder.log("team").record(slow);
    host.session("s").await.unwrap().append(Event::user("hi")).await.unwrap();
    host.verify().await.assert_passed();

    // As when a test panics.
    let path = recorder.path().to_owned();
    drop(recorder);
    assert!(flight::validate(&path).unwrap().is_whole);
    let summary = Summary::read(&path.with_extension("summary.json")).unwrap();
    assert!(jsonschema::is_valid(&Summary::json_schema(), &json!(summary)));
    let [failure] = &summary.coordination_failures[..] else { panic!("{summary:?}") };
    assert_eq!((&failure.agent[..], &failure.name[..]), ("coder", "hand_over"));
    let rows = rows(&path);
    assert_eq!(rows[failure.seq as usize - 1]["payload"], json!({ "expected": 2, "found": 1 }));
    assert!(rows.iter().any(|row| row["kind"] == "tool_call" && row["ok"] == false));
    assert_eq!(summary.counts.values().sum::<u64>(), rows.len() as u64);
    assert_eq!(summary.latency[0].component, Component::Capture);
    assert_eq!(summary.replay, "agents --token [REDACTED]");
}
