//! Damage gives the right events or a located gap, and spoils nothing else.

use pretty_assertions::assert_eq;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::written::{import, lines, replayed, said, texts};

/// The texts of all conversations, and each gap as its line, size and cause.
fn read(bytes: impl AsRef<[u8]>) -> (Vec<String>, Vec<(u32, u64, String)>) {
    let import = import(bytes).unwrap();
    let events: Vec<_> = import.cases.iter().flat_map(|case| replayed(case).events).collect();
    let gaps = import.gaps.into_iter().map(|gap| (gap.location.line, gap.bytes, gap.cause));
    (texts(&events).into_iter().map(str::to_owned).collect(), gaps.collect())
}

#[track_caller]
fn check(bytes: impl AsRef<[u8]>, heard: &[&str], gaps: &[(u32, u64, &str)]) {
    let found = read(bytes);
    assert_eq!(found.0, heard);
    assert_eq!(found.1.iter().map(|it| (it.0, it.1, &it.2[..])).collect::<Vec<_>>(), gaps);
}

#[test]
fn harmless_forms_leave_no_gap() {
    let (a, b) = (said("a"), said("b\u{2028}c"));
    let heard = ["a", "b\u{2028}c"];
    check(format!("\u{feff}{a}\u{feff}{b}"), &heard, &[]);
    check(format!("\n{a} \n{b}").replace('\n', "\r\n"), &heard, &[]);
    check(format!("{}{}", a.trim_end(), b.trim_end()), &heard, &[]);
}

#[test]
fn a_long_line_keeps_the_characters_that_reads_split() {
    let long = "é€😀".repeat(15_000_000 / 9);
    assert!(
        read(said("a") + &said(&long) + &said("b")) == (vec!["a".into(), long, "b".into()], vec![])
    );
}

#[test]
fn half_a_surrogate_pair_is_replaced_and_reported() {
    let line = said("_").replace('_', r"\ud83d \\ud83d \ud83d\ude00 \ude00");
    let gap = (2, 6, "half a surrogate pair, kept as U+FFFD");
    check(said("a") + &line, &["a", "\u{fffd} \\ud83d 😀 \u{fffd}"], &[gap, gap]);
}

#[test]
fn a_record_cut_at_any_byte_loses_only_itself() {
    let chat = |text: &str| {
        lines(&[json!({ "role": "user", "content": [{ "type": "text", "text": text }] })])
    };
    let codex = |text: &str| {
        let item = json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": text }] });
        lines(&[
            json!({ "timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": item }),
        ])
    };
    for line in [&said as &dyn Fn(&str) -> String, &chat, &codex] {
        let [a, b, cut] = ["a", "b", "l{\"ö}st"].map(|text| line(text).into_bytes());
        for length in 1..cut.len() - 1 {
            let cut = &cut[..length];
            for (bytes, place) in [
                ([&a[..], cut, &b].concat(), 2),
                ([&a[..], cut, b"\n", &b].concat(), 2),
                ([&a[..], &b, cut].concat(), 3),
                ([cut, b"\n", &a, &b].concat(), 1),
            ] {
                let shown = String::from_utf8_lossy(&bytes).into_owned();
                let (heard, gaps) = read(bytes);
                assert_eq!(heard, ["a", "b"], "{shown}");
                let gaps: Vec<_> = gaps.iter().map(|gap| (gap.0, gap.1)).collect();
                assert_eq!(gaps, [(place, length as u64)], "{shown}");
            }
        }
    }
}

#[test]
fn zero_bytes_are_a_gap() {
    let zeros = "\0".repeat(4096);
    let gap = |line| (line, 4096, "zero bytes in place of JSON");
    check(
        format!("{zeros}{}{zeros}{}{zeros}", said("a"), said("b")),
        &["a", "b"],
        &[gap(1), gap(2), gap(3)],
    );
}

#[test]
fn a_damaged_document_keeps_its_whole_messages() {
    let messages = ["a", "b", "c"].map(|text| json!({ "role": "user", "content": text }));
    let whole = format!("{:#}", json!({ "messages": messages }));
    let (heard, gaps) = read(&whole[..whole.find("\"c\"").unwrap()]);
    assert_eq!((heard, gaps.len()), (vec!["a".into(), "b".into()], 1));
    let (heard, gaps) = read(whole.replace("\"b\"", "\0\0\0"));
    assert_eq!((heard, gaps.len()), (vec!["a".into(), "c".into()], 1));
}

#[test]
fn what_json_cannot_hold_is_kept_as_text_or_reported() {
    let long = "123456789012345678901234567890";
    let import =
        import(said("a").replacen('{', &format!("{{\"n\":{long},\"x\":1e30,"), 1)).unwrap();
    let record = &replayed(&import.cases[0]).events[0].extensions["record"];
    assert_eq!((&record["n"], &record["x"]), (&json!(long), &json!(1e30)));

    let deep = format!("{{\"x\":{}{}}}\n", "[".repeat(100), "]".repeat(100));
    check(said("a") + &deep, &["a"], &[(2, 206, "it nests more than 90 deep")]);
    check(
        [said("a").as_bytes(), b"{\"x\":\"\xe9\"}"].concat(),
        &["a"],
        &[(2, 9, "it is not UTF-8")],
    );
    check(
        said("a") + &"{\"a\":".repeat(20_000),
        &["a"],
        &[(2, 100_000, "the record is cut short")],
    );
}

#[test]
fn zstandard_is_read_frame_by_frame() {
    let frame = |text: &str| compress_to_vec(said(text).as_bytes(), CompressionLevel::Fastest);
    let whole = [frame("a"), frame("b")].concat();
    check(&whole, &["a", "b"], &[]);
    let (heard, gaps) = read(&whole[..whole.len() - 9]);
    assert_eq!((heard, gaps.len(), gaps[0].0), (vec!["a".into()], 1, 2));
    assert!(gaps[0].2.starts_with("broken Zstandard"), "{gaps:?}");
}

#[test]
fn input_with_no_event_is_an_error() {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", said("a")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, cause) in [
        (&b""[..], "holds no transcript"),
        (b"{\"level\":\"info\"}\n", "no record in a known format"),
        (b"{\"messages\":[]}", "the list has no message"),
        (&utf16, "UTF-16"),
    ] {
        let error = import(bytes).unwrap_err();
        assert!(error.contains("chat.jsonl") && error.contains(cause), "{error}");
    }
}
