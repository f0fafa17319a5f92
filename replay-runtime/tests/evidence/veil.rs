use replay_runtime::contract::Backend;
use replay_runtime::{Case, Entry, Verdict, replay_case};
use serde_json::json;

use crate::stores::{changing, panicking, quoting, replaced};

replay_case! {
    case with_credentials {
        let chat = session("s", state: { "db": { "Password": "hunter2 x" }, "city": "Paris x" });
        chat.user("my key is sk-abcdefghij0123456789 x", state: { "user:apiKey": "opensesame x" });
    }

    case key_in_a_long_text {
        let chat = session("s");
        chat.user(format!("{} sk-{}hunter2 x", "filler ".repeat(500), "a1".repeat(200)));
    }

    case expects_a_password {
        let chat = session("s", state: { "password": "abc" });
        expect chat.state["password"] == "abd";
    }
}

fn all_text(verdict: &Verdict) -> String {
    format!("{verdict} {} {:?}", json!(verdict.diffs), verdict.notes)
}

/// Runs it twice, to be sure that the veil is what keeps each secret out.
#[track_caller]
fn veiled(case: Case, backend: &Backend, secrets: &[&str]) -> String {
    let entry = Entry::new(case, backend);
    let (hidden, shown) = (entry.run(), entry.reveal(true).run());
    let causes = |of: &Verdict| of.failures().map(|it| it.cause.clone()).collect::<Vec<_>>();
    assert_eq!(causes(&hidden), causes(&shown));
    for secret in secrets {
        assert!(all_text(&shown).contains(secret), "{secret} is not in {shown}");
        assert!(!all_text(&hidden).contains(secret), "{secret} is in {hidden}");
    }
    hidden.to_string()
}

fn trimming() -> Backend {
    changing(|_, outcome| replaced(outcome, " x\"", "\""))
}

#[test]
fn a_secret_that_differs_is_outlined_and_other_values_are_shown() {
    let text = veiled(with_credentials(), &trimming(), &["hunter2", "opensesame", "abcdefghij"]);
    for part in [
        r#"state["db"]["Password"] of session "s" has changed"#,
        "[REDACTED: 9 characters; character 8 is U+0020]",
        "[REDACTED: 7 characters, and no more]",
        "\"Paris x\"",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn a_secret_stays_hidden_when_it_is_cut_moved_quoted_or_expected() {
    veiled(key_in_a_long_text(), &trimming(), &["hunter2"]);
    let moving = changing(|_, outcome| replaced(outcome, "Paris", "opensesame"));
    veiled(with_credentials(), &moving, &["opensesame"]);
    let losing = changing(|_, outcome| replaced(outcome, "\"db\":", "\"other\":"));
    veiled(with_credentials(), &losing, &["hunter2"]);
    for backend in [quoting(), panicking()] {
        let text = veiled(with_credentials(), &backend, &["opensesame", "abcdefghij"]);
        assert!(text.contains("my key is [REDACTED]"), "{text}");
    }
    veiled(expects_a_password(), &trimming(), &["abc", "abd"]);
}

#[cfg(feature = "transcripts")]
#[test]
fn a_transcript_shows_where_and_how_it_differs_without_its_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chat.jsonl");
    let input = json!({ "Marigold": "Larkspur x", "pin": 4711471 });
    let tool = json!([{ "type": "tool_use", "id": "t", "name": "ask", "input": input }]);
    let lines = [("user", json!("Foxglove x")), ("assistant", tool)].map(|(role, content)| {
        let message = json!({ "role": role, "content": content });
        json!({ "type": role, "sessionId": "s", "uuid": role, "message": message }).to_string()
            + "\n"
    });
    std::fs::write(&path, lines.concat()).unwrap();
    let case = || replay_runtime::import::load(&path).unwrap().cases.remove(0);

    let text = veiled(case(), &trimming(), &["Foxglove", "Marigold", "Larkspur"]);
    for part in ["events[0].parts[0].text", "character 9 is U+0020", "chat.jsonl:1"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    veiled(case(), &changing(|_, it| replaced(it, "4711471", "4711472")), &["471147"]);
    let losing = changing(|_, mut outcome| {
        if let replay_runtime::contract::Outcome::Session(Some(session)) = &mut outcome {
            session.events.clear();
        }
        outcome
    });
    veiled(case(), &losing, &["Foxglove"]);
    veiled(case(), &quoting(), &["Foxglove", "Marigold"]);
    veiled(case(), &panicking(), &["Foxglove"]);
}
