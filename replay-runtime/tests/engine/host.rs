use std::sync::{Barrier, Mutex, mpsc};
use std::time::Duration;

use replay_runtime::contract::{ErrorKind, Event, Memory, Op, Page, SessionKey, UserKey, Window};
use replay_runtime::{DiffKind, Host, backends};

use crate::stores::{editing, layered};

#[tokio::test]
async fn sessions_and_connections_give_typed_results_and_a_timeline() {
    let host = Host::open(&backends::inmemory()).await.unwrap();
    let (chat, other) = (host.session("s").await.unwrap(), host.session("t").await.unwrap());
    let second = host.connection("second").await.unwrap();
    let sent = chat.append(Event::user("hi")).await.unwrap();
    assert_eq!(chat.via(&second).get().await.unwrap().value.unwrap().events, [sent.value]);
    assert_eq!(other.create(Default::default()).await.unwrap_err().kind, ErrorKind::AlreadyExists);
    let memory = Memory { text: "tea".into(), ..Memory::default() };
    second.add_memory(UserKey::new("app", "user"), memory).await.unwrap();

    let snapshot = host.snapshot().await.unwrap();
    assert_eq!((snapshot.sessions.len(), snapshot.memories[0].text.as_str()), (2, "tea"));
    let timeline = host.timeline();
    let read = timeline.iter().find(|moment| moment.operation == "get_session").unwrap();
    assert_eq!(read.branch.as_deref(), Some("second"));
    host.verify().await.assert_passed();
}

#[tokio::test]
async fn joined_calls_overlap_and_are_checked_for_a_serial_order() {
    let meeting = Barrier::new(2);
    let store = layered(move |inner, op| {
        if matches!(op, Op::AppendEvent { .. }) {
            meeting.wait();
        }
        inner(op)
    });
    let host = Host::open(&store).await.unwrap();
    let chat = host.session("s").await.unwrap();
    let write = async |text: &str| {
        for _ in 0..10 {
            chat.append(Event::user(text)).await.unwrap();
        }
    };
    tokio::join!(write("a"), write("b"));
    assert_eq!(host.snapshot().await.unwrap().sessions[0].events.len(), 20);
    host.verify().await.assert_passed();
}

#[tokio::test]
async fn a_read_after_joined_writes_must_show_them_all() {
    let meeting = Barrier::new(2);
    let store = layered(move |inner, op| {
        if matches!(op, Op::AppendEvent { .. }) {
            meeting.wait();
        }
        match op {
            // As if only the first append had happened.
            Op::GetSession { session, window } if window.recent.is_some() => {
                let page = Some(Page { offset: 0, limit: 1 });
                inner(&Op::GetSession {
                    session: session.clone(),
                    window: Window { page, ..*window },
                })
            }
            _ => inner(op),
        }
    });
    // Which of the two the store takes first varies, and a check that ignores time passes one way.
    for _ in 0..20 {
        let mut store = store.clone();
        store.profile.unsupported_fields.push("updated_at".parse().unwrap());
        let host = Host::open(&store).await.unwrap().step_timeout(Duration::MAX);
        let chat = host.session("s").await.unwrap();
        let (a, b) = tokio::join!(chat.append(Event::user("a")), chat.append(Event::user("b")));
        a.and(b).unwrap();
        let window = Window { recent: Some(9), ..Window::default() };
        let session = SessionKey::new("app", "user", "s");
        host.main().call(Op::GetSession { session, window }).await.unwrap();
        assert_eq!(host.verify().await.failures().next().unwrap().kind, DiffKind::Missing);
    }
}

#[tokio::test]
async fn verify_finds_a_lost_event_and_refuses_an_idle_host() {
    let host = Host::open(&editing(|session| session.events.clear())).await.unwrap();
    host.session("s").await.unwrap().append(Event::user("hi")).await.unwrap();
    assert_eq!(host.verify().await.diffs[0].path, "events[0]");
    let idle = Host::open(&backends::inmemory()).await.unwrap();
    assert_eq!(idle.verify().await.diffs[0].kind, DiffKind::Inconclusive);
}

#[tokio::test]
async fn a_call_that_blocks_times_out_with_its_line() {
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let store = layered(move |inner, op| {
        if matches!(op, Op::DeleteSession { .. }) {
            held.lock().unwrap().recv().ok();
        }
        inner(op)
    });
    let host = Host::open(&store).await.unwrap();
    let chat = host.session("s").await.unwrap();
    let host = host.step_timeout(Duration::from_millis(200));
    let (error, line) = (chat.delete().await.unwrap_err(), line!());
    assert!(
        error
            .message
            .ends_with(&format!("host.rs:{line}: delete_session did not return within 200ms")),
        "{error}"
    );
    drop(release);
    assert_eq!(host.verify().await.diffs[0].kind, DiffKind::Hang);
}

#[tokio::test]
async fn time_passes_without_sleeping() {
    let host = Host::open_with_ttl(&backends::inmemory(), Duration::from_secs(3600)).await.unwrap();
    let chat = host.session("s").await.unwrap();
    host.wait(Duration::from_secs(3601)).await.unwrap();
    assert_eq!(chat.get().await.unwrap().value, None);
    host.verify().await.assert_passed();
}
