//! Nothing that is written during a pause is kept anywhere.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::rig::{Rig, gap};
use crate::written::{lines, said, write};

#[track_caller]
fn check(rig: &Rig, heard: &[&str]) {
    assert_eq!(rig.heard(), heard);
    assert!(!rig.all_kept().contains("SECRET"));
}

#[test]
fn lines_that_straddle_an_edge_stay_out() {
    for is_following in [true, false] {
        let (rig, line) = (Rig::new(), said("SECRET"));
        let append = |text: &str| {
            rig.append(text);
            is_following.then(|| rig.pass());
        };
        append(&said("before"));
        append(&line[..5]);
        rig.pause();
        append(&format!("{}{line}{}", &line[5..], &line[..5]));
        rig.resume();
        append(&format!("{}{}", &line[5..], said("after")));
        rig.pass();
        check(&rig, &["before", "[paused]", "after"]);
        let event = &rig.events()[1];
        assert_eq!(gap(event)["records"], 2);
        assert_eq!(event.extensions["source"]["bytes"], 2 * line.len());
    }
}

#[test]
fn what_was_complete_before_is_captured_during_the_pause() {
    let rig = Rig::new();
    rig.append(said("a") + said("b").trim_end());
    rig.pause();
    rig.pause();
    rig.append("\n".to_owned() + &said("SECRET"));
    write(&rig.root, "new.jsonl", said("SECRET").replace("\"s\"", "\"SECRET\""));
    assert!(rig.pass().is_paused);
    check(&rig, &["a", "b"]);
    rig.resume();
    rig.pass();
    // The new file's gap is in a session named after the file.
    check(&rig, &["[paused]", "a", "b", "[paused]"]);
}

#[test]
fn a_later_message_may_repeat_paused_text() {
    let rig = Rig::new();
    rig.pause();
    rig.append(said("yes"));
    rig.resume();
    rig.append(said("yes"));
    rig.pass();
    assert_eq!(rig.heard(), ["[paused]", "yes"]);
}

fn after_a_pause() -> Rig {
    let rig = Rig::new();
    rig.append(said("first"));
    rig.pause();
    rig.append(said("SECRET"));
    rig.resume();
    rig
}

#[test]
fn a_pause_binds_other_captures_and_follows_a_moved_file() {
    let mut rig = after_a_pause();
    rig.start_at(&rig.file).pass().unwrap();
    check(&rig, &["first", "[paused]"]);
    rig.replace_store();
    fs::rename(&rig.file, rig.root.join("archived.jsonl")).unwrap();
    rig.pass();
    check(&rig, &["first", "[paused]"]);
}

#[test]
fn paused_lines_stay_out_when_a_rewrite_moves_them() {
    let rig = after_a_pause();
    rig.pass();
    let edited = said("SECRET").replacen('{', "{ \"cwd\": \"/\", ", 1);
    fs::write(&rig.file, edited + &said("new")).unwrap();
    rig.pass();
    check(&rig, &["first", "[paused]", "[rewritten]", "[withheld]", "new"]);

    let (rig, line) = (Rig::new(), said("SECRET"));
    rig.append(said("first"));
    rig.pause();
    rig.append(&line[..line.len() - 9]);
    rig.resume();
    fs::write(&rig.file, line + &said("new")).unwrap();
    rig.pass();
    check(&rig, &["[paused]", "[withheld]", "new"]);
}

#[test]
fn a_file_that_is_rewritten_during_a_pause_is_paused_whole() {
    let rig = Rig::new();
    rig.append(said("a"));
    rig.pass();
    rig.append(said("unread"));
    rig.pause();
    fs::write(&rig.file, said("SECRET").repeat(3)).unwrap();
    rig.pass();
    rig.resume();
    rig.append(said("b"));
    rig.pass();
    check(&rig, &["a", "[rewritten]", "[paused]", "b"]);
}

#[test]
fn a_conversation_that_straddles_an_edge_stays_out_whole() {
    let chat = |text: &str| {
        let message = json!({ "role": "user", "content": text });
        lines(&[json!({ "messages": [message, message], "note": text })])
    };
    let (rig, line) = (Rig::new(), chat("SECRET"));
    rig.append(chat("a"));
    rig.pause();
    rig.append(&line[..20]);
    rig.resume();
    rig.append(line[20..].to_owned() + &chat("b"));
    rig.pass();
    check(&rig, &["a", "a", "[paused]", "b", "b"]);
}

#[test]
fn a_document_that_is_saved_during_a_pause_loses_only_what_it_gained() {
    let (rig, mut messages) = (Rig::new(), Vec::new());
    let mut save = |text: &str| {
        messages.push(json!({ "role": "user", "content": text }));
        write(
            &rig.root,
            "chat.json",
            format!("{:#}", json!({ "messages": messages, "title": text })),
        );
    };
    save("before");
    rig.pause();
    save("SECRET");
    rig.resume();
    rig.pass();
    save("after");
    rig.pass();
    check(&rig, &["before", "[paused]", "after"]);
}

#[test]
fn a_path_that_would_pause_or_resume_nothing_is_refused() {
    let rig = Rig::new();
    assert!(rig.home.pause(Some(&rig.root.join("typo"))).unwrap_err().contains("no such file"));
    assert!(rig.home.pause(None).unwrap_err().contains("name a path"));
    rig.pass();
    assert_eq!(rig.home.pause(None).unwrap(), [rig.root.display().to_string()]);
    assert!(rig.home.resume(Some(&rig.file)).unwrap_err().contains("whole folder is paused"));
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_paused_under_either_name() {
    let names = ["logs", "logs/s.jsonl", "real", "real/s.jsonl"];
    for (paused, captured) in names.into_iter().flat_map(|a| names.map(|b| (a, b))) {
        let rig = Rig::new();
        let at = |name| rig.folder.path().join(name);
        let real = write(&at("real"), "s.jsonl", said("before"));
        std::os::unix::fs::symlink(real, &rig.file).unwrap();
        let pass = || rig.start_at(&at(captured)).pass().unwrap();
        rig.home.pause(Some(&at(paused))).unwrap();
        rig.append(said("SECRET"));
        pass();
        check(&rig, &["before"]);
        rig.home.resume(Some(&at(paused))).unwrap();
        rig.append(said("after"));
        pass();
        check(&rig, &["before", "[paused]", "after"]);
    }
}
