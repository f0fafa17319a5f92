//! Capturing files that grow, break and change.

use std::fs;
use std::sync::Barrier;

use pretty_assertions::assert_eq;
use replay_runtime::backends::inmemory;
use replay_runtime::capture::Destination;
use replay_runtime::contract::dialect::SameEventId;
use replay_runtime::contract::{Profile, Setup};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::rig::{Failure, Rig};
use crate::written::{lines, said, write};

#[test]
fn a_line_is_stored_once_it_is_whole_wherever_it_was_cut() {
    let (rig, text) = (Rig::new(), said("a€") + &said("b"));
    let mut capture = rig.start();
    for byte in text.bytes() {
        rig.append([byte]);
        assert!(capture.pass().unwrap().unrecognised.is_empty());
    }
    assert_eq!(rig.heard(), ["a€", "b"]);
    let (event, offset) = (&rig.events()[1], said("a€").len());
    let source =
        json!({ "file": rig.file, "line": 2, "offset": offset, "bytes": said("b").len() - 1 });
    assert_eq!(event.extensions["source"], source);
    assert!(event.id.starts_with(&format!("b@{offset}-")), "{}", event.id);
    assert_eq!(rig.pass().parsed, 0);
}

#[test]
fn repeats_orphans_and_compactions_are_all_stored() {
    let rig = Rig::new();
    let summary = json!({ "type": "user", "uuid": "c", "parentUuid": "gone", "isCompactSummary": true,
        "message": { "content": "short" } });
    rig.append(said("a") + &said("a") + "{\"cut\n" + &lines(&[summary]));
    let report = rig.pass();
    assert!(report.is_success());
    assert_eq!(rig.heard(), ["a", "a", "[damaged]", "short"]);
    assert_eq!(rig.events()[3].parent_id, "gone");
    assert_eq!(rig.sessions()[0].summaries[""].text, "short");
    assert_eq!((report.stored, report.gaps[0].source.line), (3, 3));
}

#[test]
fn a_lost_cursor_stores_nothing_twice_and_a_lost_store_is_filled_again() {
    let mut rig = Rig::new();
    rig.append(said("a") + "broken\n" + &said("b"));
    rig.pass();
    let before = rig.events();
    fs::remove_dir_all(rig.folder.path().join("state")).unwrap();
    assert_eq!(rig.pass().parsed, 2);
    assert_eq!(rig.events(), before);
    rig.replace_store();
    rig.pass();
    assert_eq!(rig.events(), before);
}

#[test]
fn a_file_that_shrinks_or_changes_is_read_again() {
    let first = said("a") + &said("b");
    for (second, is_renamed, added) in [
        (said("c"), false, &["[rewritten]", "c"][..]),
        (said("x") + &said("b"), false, &["[rewritten]", "x"]),
        (said("a") + &said("y") + &said("z"), true, &["[rewritten]", "y", "z"]),
        (first.clone() + &said("c"), true, &["c"]),
        (String::new(), false, &["[rewritten]"]),
    ] {
        let rig = Rig::new();
        let mut capture = rig.start();
        rig.append(&first);
        capture.pass().unwrap();
        if is_renamed {
            fs::rename(write(rig.folder.path(), "new", second), &rig.file).unwrap();
        } else {
            fs::write(&rig.file, second).unwrap();
        }
        capture.pass().unwrap();
        rig.pass();
        assert_eq!(rig.heard(), [&["a", "b"], added].concat());
    }
}

#[test]
fn a_file_that_is_compressed_later_is_the_same_source() {
    let rig = Rig::new();
    rig.append(said("a"));
    rig.pass();
    let all = said("a") + &said("b");
    write(&rig.root, "s.jsonl.zst", compress_to_vec(all.as_bytes(), CompressionLevel::Fastest));
    fs::remove_file(&rig.file).unwrap();
    assert_eq!(rig.pass().parsed, 1);
    assert_eq!(rig.heard(), ["a", "b"]);
}

#[test]
fn a_json_document_that_is_saved_again_with_more_messages_adds_only_those() {
    for is_indented in [true, false] {
        let (rig, mut messages) = (Rig::new(), Vec::new());
        for text in ["yes", "no", "yes"] {
            messages.push(json!({ "role": "user", "content": text }));
            let chat = json!({ "messages": messages });
            let text = if is_indented { format!("{chat:#}\n") } else { chat.to_string() };
            for end in [text.len() - 12, text.len()] {
                write(&rig.root, "chat.json", &text[..end]);
                rig.pass();
            }
        }
        assert_eq!(rig.heard(), ["yes", "no", "yes"]);
    }
}

#[test]
fn captures_that_race_keep_the_order() {
    let rig = Rig::new();
    let all: Vec<_> = (0..2500).map(|number| number.to_string()).collect();
    rig.append(all.iter().map(|text| said(text)).collect::<String>());
    // The first two share a cursor, and the third has its own.
    let (sources, barrier) = ([&rig.root, &rig.root, &rig.file], Barrier::new(3));
    std::thread::scope(|scope| {
        for source in sources {
            scope.spawn(|| {
                let mut capture = rig.start_at(source);
                barrier.wait();
                assert!(capture.pass().unwrap().is_success());
            });
        }
    });
    assert!(rig.heard() == all);
}

#[test]
fn a_long_file_is_not_read_past_a_failed_write() {
    let rig = Rig::new();
    let all: Vec<_> = (0..12).map(|number| format!("{number} {}", "x".repeat(500_000))).collect();
    rig.append(all.iter().map(|text| said(text)).collect::<String>());
    rig.fail(|event| event.id.starts_with("6x").then_some(Failure::AfterCommit));
    let mut capture = rig.start();
    assert!(!capture.pass().unwrap().is_success());
    assert!(rig.heard() == all[..7]);
    rig.fail(|_| None);
    assert!(capture.run(|_| {}).unwrap().is_success());
    assert!(rig.heard() == all);
}

#[test]
fn the_status_shows_position_and_lag() {
    let rig = Rig::new();
    rig.append(said("a") + "{\"half");
    write(&rig.root, "server.jsonl", "{\"level\":1}\n");
    let report = rig.pass();
    assert_eq!((report.transcripts, report.unfinished, report.unrecognised.len()), (1, 1, 1));
    rig.append("way");
    let status = rig.home.status(Some(&rig.file)).unwrap().remove(0);
    let progress: Vec<_> = status.transcripts.iter().map(|it| (it.position, it.lag)).collect();
    assert_eq!(progress, [(said("a").len() as u64, 9)]);
}

#[test]
fn a_store_that_cannot_tell_a_repeat_is_refused() {
    let store = pollster::block_on(inmemory().provider.connect(&Setup::default())).unwrap();
    let mut appending = Profile::default();
    appending.dialect.same_event_id = SameEventId::Appended;
    let no_ids = serde_json::from_value(json!({ "unsupported_fields": ["events[*].id"] })).unwrap();
    for profile in [appending, no_ids] {
        let refusal = Destination::connected("plain", profile, store.clone()).err().unwrap();
        assert!(refusal.contains("does not know its events by id"), "{refusal}");
    }
}

#[test]
fn a_cursor_of_another_format_is_refused() {
    let rig = Rig::new();
    rig.pass();
    let (path, text) =
        rig.own_files().into_iter().find(|it| it.0.ends_with("cursor.json")).unwrap();
    fs::write(path, text.replacen("\"format\":1", "\"format\":2", 1)).unwrap();
    assert!(rig.start().pass().unwrap_err().contains("it has format 2"));
}
