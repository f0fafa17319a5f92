//! Editing one case in a user's crate, and running it.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::measure::{ratio, time};

const MAIN: &str = "fn main() -> std::process::ExitCode {
    replay_runtime::Runner::new().backend(replay_runtime::backends::sqlite()).run()
}";

/// A case of 20 steps.
fn case(number: usize, text: &str) -> String {
    let turn = |turn: usize| {
        format!(
            r#"chat.user("{text} {number}.{turn}", state: {{ "turn": {turn} }});
            let call = chat.tool_call("weather", {{ "city": "Paris", "days": [1, {number}] }});
            chat.tool_result(call, {{ "celsius": 21.5 }});
            chat.assistant("Mild and dry.", tag: "answer");"#
        )
    };
    let turns: String = (0..4).map(turn).collect();
    format!(
        r#"case case_{number} {{
            let chat = session("s", state: {{ "locale": "en" }});
            {turns}
            expect chat.events.len() == 16;
            expect chat.state["turn"] == 3;
            expect chat.events[3].tag == "answer";
        }}
        "#
    )
}

/// Gives a function that adds `text` to the first case, and times `cargo test` on it.
fn crate_of(cases: usize, text: &'static str) -> impl FnMut() -> Duration {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (folder, runtime) = (TempDir::new().unwrap(), root.join("replay-runtime"));
    let manifest = format!(
        "[package]\nname = \"cases-{cases}\"\nedition = \"2024\"\n\
         [dev-dependencies]\nreplay-runtime.path = {runtime:?}\n\
         [[test]]\nname = \"replay\"\npath = \"test.rs\"\nharness = false\n"
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let others: String = (1..cases).map(|number| case(number, "Question")).collect();
    let mut edits = 0;
    let mut edit_and_run = move || {
        edits += 1;
        let edited = case(0, &text.repeat(edits));
        let source = format!("replay_runtime::replay_case! {{\n{edited}{others}}}\n{MAIN}");
        fs::write(folder.path().join("test.rs"), source).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["test", "--offline", "--", "case_0::"]).current_dir(folder.path());
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("edit-loop"));
        time(|| {
            let output = cargo.output().unwrap();
            let has_run = String::from_utf8_lossy(&output.stdout).contains("case_0::clean");
            assert!(output.status.success() && has_run, "{output:?}");
        })
    };
    edit_and_run();
    edit_and_run
}

pub fn run() {
    // A new line moves every later case, whose line numbers are compiled in.
    for (edit, text) in [("changing a line of", "more "), ("adding lines to", "more\n")] {
        let label = format!("{edit} the first of 200 cases / the only one");
        ratio(&label, 2.0, 5, crate_of(200, text), crate_of(1, text));
    }
}
