use std::fs;

use replay_runtime::flight::{self, Checked, Component, Kind, Note, Recorder};

/// A whole log of four rows.
fn log() -> String {
    let folder = tempfile::tempdir().unwrap();
    let recorder = Recorder::create(folder.path()).unwrap();
    for agent in ["zoë", "max"] {
        let note = Note::new(Component::Harness, Kind::Marker, "ready");
        recorder.log("entry").agent(agent).record(note);
    }
    recorder.finish().unwrap();
    fs::read_to_string(recorder.path()).unwrap()
}

fn validate(bytes: impl AsRef<[u8]>) -> Result<Checked, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    flight::validate(&file)
}

#[test]
fn a_log_that_is_cut_at_any_byte_is_read_up_to_its_last_whole_row() {
    let log = log();
    let ends: Vec<usize> = log.match_indices('\n').map(|(end, _)| end).collect();
    for length in ends[0]..=log.len() {
        let checked = validate(&log.as_bytes()[..length]).unwrap();
        let rows = ends.iter().filter(|end| **end <= length).count() as u64;
        let is_torn = !ends.contains(&length) && !ends.contains(&(length - 1));
        let torn_line = is_torn.then_some(rows + 1);
        assert_eq!(checked, Checked { rows, is_whole: rows == 4, torn_line });
    }
}

#[test]
fn the_first_bad_line_is_named() {
    let log = log();
    for (from, to, message) in [
        ("event.v1", "event.v2", "`schema` is \"replay.flight.event.v2\""),
        ("\"seq\":3", "\"seq\":2", "`seq` is 2, and must be 3"),
        ("\"seq\":3", "\"seq\":4", "`seq` is 4, and must be 3"),
        ("\"run_id\":\"", "\"run_id\":\"other", "`run_id` is \"other"),
        ("\"entry\"", "\"\"", "`correlation_id` is empty"),
        ("\"max\"", "\" \"", "`agent` is empty"),
        ("\"agent\":\"max\",", "", "missing field `agent`"),
        ("\"harness\"", "\"kitchen\"", "unknown variant `kitchen`"),
        ("\"redacted_keys\":0}", "", "EOF while parsing"),
    ] {
        let mut lines: Vec<String> = log.lines().map(str::to_owned).collect();
        lines[2] = lines[2].replace(from, to);
        lines[3] = "nonsense".to_owned();
        let refusal = validate(lines.join("\n")).unwrap_err();
        assert!(refusal.contains(&format!(":3: {message}")), "{refusal}");
    }
    assert!(validate("").unwrap_err().contains("no whole row"));
}

#[test]
fn a_log_that_an_editor_saved_is_the_same_log() {
    let log = log();
    let saved = format!("\u{feff}{}\r\n", log.replace('\n', "\r\n"));
    assert_eq!(validate(saved), validate(log));
}

#[test]
fn recorders_share_a_folder_and_threads_share_a_recorder() {
    let folder = tempfile::tempdir().unwrap();
    let recorders = [(); 2].map(|()| Recorder::create(folder.path()).unwrap());
    std::thread::scope(|scope| {
        for recorder in recorders.iter().cycle().take(8) {
            let (log, note) =
                (recorder.log("e"), || Note::new(Component::Harness, Kind::Hook, "h"));
            scope.spawn(move || (0..100).for_each(|_| log.record(note())));
        }
    });
    for recorder in &recorders {
        assert_eq!(flight::validate(recorder.path()).unwrap().rows, 401);
    }
}
