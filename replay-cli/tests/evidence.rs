//! Reports and flight logs, as the `replay` command writes, merges and checks them.

use std::fs;
use std::path::Path;
use std::process::Command;

use replay_runtime::evidence::Report;
use serde_json::{Value, json};

const PLANTED: &str = "Zq7plantedvalue";

struct Folder(tempfile::TempDir);

impl Folder {
    /// With the case `c.json`, which says `text` in the session `session`.
    fn with_case(session: &str, text: &str) -> Self {
        let event = json!({ "parts": [{ "text": text }] });
        let steps = json!([
            { "create_session": { "session": session } },
            { "append_event": { "session": session, "event": event } },
        ]);
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("c.json", json!({ "schema": "replay.case.v1", "name": "c", "steps": steps }));
        let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/evidence/faulty.py");
        let runs_it = format!("import runpy; runpy.run_path({store:?})");
        folder.write("faulty.py", runs_it);
        folder
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.0.path().join(name), text.to_string()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Runs `replay` with `NAME=value` words as its variables, and gives all that it printed.
    #[track_caller]
    fn replay(&self, line: &str, code: i32) -> String {
        let words = shlex::split(line).unwrap();
        let (variables, arguments) =
            words.split_at(words.iter().position(|word| !word.contains('=')).unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
        command.env_remove("NEXTEST").env_remove("NEXTEST_TEST_NAME");
        command.envs(variables.iter().filter_map(|word| word.split_once('=')));
        let output = command.args(arguments).current_dir(&self.0).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}\n{text}");
        text
    }

    /// The flight log in `flight`, and its summary.
    fn flight(&self) -> (String, String) {
        let file = fs::read_dir(self.0.path().join("flight")).unwrap().next().unwrap().unwrap();
        let name = file.file_name().into_string().unwrap();
        let run = name.split('.').next().unwrap();
        (
            self.read(&format!("flight/{run}.jsonl")),
            self.read(&format!("flight/{run}.summary.json")),
        )
    }
}

const FAULTY: &str = "run --adapter 'faulty=python3 faulty.py' --case c.json";

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn an_adapters_secrets_stay_out_and_its_exit_is_a_row() {
    let folder = Folder::with_case("exit", "hi");
    let adapter = format!("--adapter 'faulty=python3 faulty.py --api-key {PLANTED}1'");
    let run = format!("STORE_TOKEN={PLANTED}2 run {adapter} --case c.json ::clean");
    let printed = folder.replay(&format!("{run} --report r.json --record flight"), 1);
    assert_has(&printed, &["giving up with [REDACTED]", "faulty.py --api-key [REDACTED]"]);
    let (log, summary) = folder.flight();
    for text in [&printed, &folder.read("r.json"), &log, &summary] {
        assert!(!text.contains(PLANTED), "{text}");
    }
    assert_has(&log, &[r#""component":"adapter","kind":"process_exit""#, r#""exit_code":3"#]);
    assert_has(&folder.replay("validate flight", 0), &["a flight log of", "a summary of"]);
    let revealed = folder.replay(&format!("{run} --reveal"), 1);
    assert_has(&revealed, &[&format!("{PLANTED}1"), &format!("{PLANTED}2")]);
}

#[cfg(unix)]
#[test]
fn a_summary_quotes_only_the_safe_words_of_a_command_and_a_crash_is_a_row() {
    let folder = Folder::with_case(PLANTED, PLANTED);
    let adapter =
        format!("--adapter 'faulty=python3 faulty.py {PLANTED} -p{PLANTED} --db={PLANTED}'");
    folder.replay(
        &format!("run {adapter} --crash --case c.json --record flight --seed 7 ::crash"),
        0,
    );
    let (log, summary) = folder.flight();
    assert!(!log.contains(PLANTED) && !summary.contains(PLANTED), "{log}{summary}");
    assert_has(
        &log,
        &[r#""kind":"fault","name":"crash""#, r#""signal":9"#, r#""status":"passed""#],
    );
    let command = "faulty.py [REDACTED] [REDACTED] --db=[REDACTED]' --case c.json --seed 7 ::crash";
    assert_has(&summary, &[command]);
}

#[cfg(unix)]
#[test]
fn the_log_of_a_killed_run_is_valid() {
    use replay_runtime::process::Probe;

    let folder = Folder::with_case("hang", "hi");
    let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
    let line = format!("{FAULTY} --record flight --report r.json --timeout 10m ::clean");
    let run =
        Probe::spawn(command.args(shlex::split(&line).unwrap()).current_dir(&folder.0)).unwrap();
    let has_opened = || {
        let log = fs::read_dir(folder.0.path().join("flight")).ok()?.next()?.ok()?;
        fs::read_to_string(log.path()).ok()?.contains(r#""name":"open""#).then_some(())
    };
    while has_opened().is_none() {
        assert!(
            run.wait_for_exit(std::time::Duration::from_millis(20)).is_err(),
            "{}",
            run.stderr()
        );
    }
    run.kill().unwrap();
    assert_has(&folder.replay("validate flight", 0), &["3 rows, of a run that has not finished"]);
    assert_has(&folder.replay("report r.json --out r.html", 2), &["r.json: is empty"]);
}

#[test]
fn a_transcripts_text_stays_out_of_the_terminal_the_report_and_a_captures_log() {
    let folder = Folder::with_case("s", "hi");
    let message = json!({ "role": "user", "content": format!("{PLANTED} ") });
    folder.write(
        "t.jsonl",
        json!({ "type": "user", "sessionId": "s", "uuid": "u", "message": message }),
    );
    let run = FAULTY.replace("c.json", "t.jsonl ::clean --report r.json");
    let printed = folder.replay(&run, 1);
    assert_has(&printed, &["events[0].parts[0].text", "character 16 is U+0020", "// t.jsonl:1"]);
    assert!(!(printed + &folder.read("r.json")).contains(PLANTED));
    folder.replay("capture t.jsonl --into sqlite:kept.db --state state --record flight", 0);
    let (log, summary) = folder.flight();
    assert_has(&log, &[r#""component":"capture""#, r#""events":1"#]);
    assert!(!(log + &summary).contains(PLANTED));
    assert_has(&folder.replay(&format!("REPLAY_REVEAL=1 {run}"), 1), &[PLANTED, "replay_case!"]);
}

#[test]
fn stored_text_stays_text_in_junit_and_on_the_terminal() {
    let text = "<a>]]>&\u{0}\u{1b}[2J\u{ffff}";
    let folder = Folder::with_case("s", &format!("{text} "));
    let printed = folder.replay(&format!("{FAULTY} ::clean --backend inmemory --report r.xml"), 1);
    assert!(!printed.contains(['\u{0}', '\u{1b}']));
    let reader = "import xml.etree.ElementTree as xml; root = xml.parse('r.xml').getroot(); \
                  print(root.get('tests'), root.get('failures'), root.find('.//failure').text)";
    let read =
        Command::new("python3").args(["-c", reader]).current_dir(&folder.0).output().unwrap();
    let parts =
        ["2 1 c.json", r#""<a>]]>&\0\u{1b}[2J\u{ffff} ""#, "replay_case!", "rerun: replay run"];
    assert_has(&String::from_utf8(read.stdout).unwrap(), &parts);
}

/// What nextest does for one process of a run.
fn as_nextest(run: &str, entry: Option<(&str, u32)>) -> String {
    let variables = format!("NEXTEST=1 NEXTEST_RUN_ID={run} REPLAY_REPORT=r.json");
    match entry {
        None => format!("{variables} {FAULTY} --list --format terse"),
        Some((name, attempt)) => format!(
            "{variables} NEXTEST_TEST_NAME={name} NEXTEST_ATTEMPT={attempt} {FAULTY} --exact {name}"
        ),
    }
}

fn timeless(path: &Path) -> Report {
    let mut report = Report { generated_at: Default::default(), ..Report::read(path).unwrap() };
    for entry in &mut report.entries {
        entry.duration_ms = 0.0;
        entry.timeline.iter_mut().for_each(|call| (call.start_ms, call.duration_ms) = (0.0, 0.0));
    }
    for row in &mut report.latency {
        (row.total_ms, row.p50_ms, row.p95_ms, row.max_ms) = (0.0, 0.0, 0.0, 0.0);
        row.histogram_ms = vec![(0.0, row.histogram_ms.iter().map(|(_, calls)| calls).sum())];
    }
    report
}

#[test]
fn three_shards_of_a_failing_run_merge_into_the_report_of_one_run() {
    let folder = Folder::with_case("s", "hi ");
    folder.replay(&format!("{FAULTY} --report one.json"), 1);
    let one = folder.json("one.json");
    let entries = one["entries"].as_array().unwrap().iter().rev();
    for (entry, shard) in entries.zip(["a", "b", "c"].iter().cycle()) {
        folder.replay(&as_nextest(shard, Some((entry["name"].as_str().unwrap(), 1))), 1);
    }
    assert_has(&folder.replay("report r.json --out m.json", 1), &["list of entries (plan-*.json)"]);
    for shard in ["a", "b", "c"] {
        folder.replay(&as_nextest(shard, None), 0);
    }
    folder.replay("report r.json.parts --out m.json", 1);
    let [one, merged] = ["one.json", "m.json"].map(|name| timeless(&folder.0.path().join(name)));
    assert_eq!(one.findings.len(), 2);
    assert_eq!(merged, one);
}

#[test]
fn a_merge_keeps_every_attempt_and_names_missing_and_repeated_entries() {
    let (folder, name) = (Folder::with_case("s", "hi"), "faulty::c::clean");
    folder.write("r.json", "an earlier run's report");
    folder.replay(&as_nextest("a", None), 0);
    folder.replay(&as_nextest("a", Some((name, 2))), 0);
    let printed = folder.replay("report r.json --out m.json --out m.xml", 1);
    assert_has(&printed, &["missing: ", "faulty::c::reopen", "1 passed, 0 failed"]);
    assert_eq!(folder.json("m.json")["status"], "interrupted");
    assert_has(&folder.read("m.xml"), &["the entry did not run"]);

    folder.write("c.json", folder.read("c.json").replace("hi", "hi "));
    folder.replay(&as_nextest("a", Some((name, 1))), 1);
    assert!(!folder.replay("report r.json --out m.json", 1).contains("repeated"));
    let entry = &folder.json("m.json")["entries"][0];
    let statuses =
        [&entry["status"], &entry["attempts"][0]["status"], &entry["attempts"][1]["status"]];
    assert_eq!(statuses, ["failed", "failed", "passed"]);

    folder.replay(&as_nextest("b", Some((name, 1))), 1);
    assert_has(
        &folder.replay("report r.json --out m.json", 1),
        &["repeated: 1 entry\n    faulty::c::clean"],
    );
}

#[test]
fn what_is_no_report_of_this_run_is_refused_and_nothing_is_written() {
    let folder = Folder::with_case("s", "hi");
    folder.replay("run --backend inmemory --case c.json --report a.json", 0);
    folder.replay("run --backend inmemory --case c.json --report b.json --seed 1", 0);
    folder.replay("report a.json --out a.html", 0);
    let good = folder.read("a.json");
    folder.write("saved.json", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    assert_has(&folder.replay("validate saved.json", 0), &["is a report: 5 passed"]);
    folder.write("cut.json", &good[..good.len() / 2]);
    folder.write("later.json", good.replace("report.v1", "report.v2"));
    folder.write("edited.json", good.replace("\"passed\": 5", "\"passed\": 6"));
    for (files, cause) in [
        ("a.json b.json", "the seeds 0 and 1"),
        ("a.html", "only a JSON report"),
        ("c.json", "`schema` is \"replay.case.v1\""),
        ("cut.json", "EOF while parsing"),
        ("later.json", "`schema` is \"replay.report.v2\""),
        ("edited.json", "`totals` does not count"),
    ] {
        assert_has(&folder.replay(&format!("report {files} --out out.json"), 2), &[cause]);
    }
    assert_has(&folder.replay("validate cut.json", 2), &["EOF while parsing"]);
    assert!(!folder.0.path().join("out.json").exists());
}
