//! The manual's commands and files. Its Rust is in doctests and in `scratch`.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)).unwrap()
}

fn blocks(name: &str, language: &str) -> Vec<String> {
    let inside = |rest: &str| rest.split_once("```").unwrap().0.to_owned();
    page(name).split(&format!("```{language}\n")).skip(1).map(inside).collect()
}

/// Runs a line in a shell whose home and current folder is `home`, and gives its output.
#[track_caller]
fn shell(home: &TempDir, line: &str) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_replay")).parent().unwrap();
    let output = Command::new("/bin/sh")
        .args(["-c", line])
        .current_dir(home)
        .env_clear()
        .envs([("HOME", home.path()), ("PATH", programs)])
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_case_file_and_the_configuration_work() {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("case.json"), &blocks("docs/case-files.md", "json")[0]).unwrap();
    fs::write(home.path().join("replay.toml"), &blocks("docs/running.md", "toml")[0]).unwrap();
    let output = shell(&home, "replay run --backend sqlite --case case.json ::clean");
    assert!(output.starts_with("1 passed"), "{output}");
}

#[test]
fn every_replay_command_succeeds() {
    let home = TempDir::new().unwrap();
    let project = home.path().join(".claude/projects/my-project");
    fs::create_dir_all(&project).unwrap();
    let record =
        json!({ "type": "user", "sessionId": "s", "uuid": "u", "message": { "content": "Hi" } });
    fs::write(project.join("s.jsonl"), format!("{record}\n")).unwrap();
    let chat = json!({ "role": "user", "content": "Hi" });
    fs::write(home.path().join("chat.jsonl"), format!("{chat}\n")).unwrap();
    let earlier = "replay run --backend sqlite single_turn --record target/flight --report";
    shell(&home, &format!("{earlier} out.json && {earlier} target/all.json"));
    fs::create_dir(home.path().join("shards")).unwrap();
    fs::rename(home.path().join("target/all.json"), home.path().join("shards/1.json")).unwrap();

    // The adapter's page has `tests/installs`, which installs the kit first.
    let pages = ["capture", "ci", "explore", "flight-log", "report", "transcripts"];
    for name in pages.map(|name| format!("docs/{name}.md")) {
        let commands = blocks(&name, "sh").concat();
        let lines: Vec<_> = commands.lines().filter(|line| line.starts_with("replay ")).collect();
        assert!(!lines.is_empty(), "{name}");
        for line in lines {
            // So that each ends, and soon.
            shell(&home, &line.replace(" --follow", "").replace("--scripts 10000", "--scripts 10"));
        }
    }
}
