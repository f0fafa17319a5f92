//! Stores that users keep.

use std::path::Path;
use std::process::Stdio;
use std::sync::Barrier;
use std::time::Duration;

use replay_runtime::backends::{self, KeptStore};
use replay_runtime::contract::{ErrorKind, Event, Op, SessionKey};

use crate::{append, appended, block_on, call, chat, create, server_urls, succeed, this_test};

fn url(path: &Path) -> String {
    format!("sqlite:{}", path.display())
}

fn open(url: &str) -> KeptStore {
    block_on(backends::open(url)).unwrap()
}

#[test]
fn a_batch_goes_on_past_what_is_refused_and_is_there_on_reopening() {
    let dir = tempfile::tempdir().unwrap();
    let other = SessionKey::new("another\0app", "user", "chat");
    let clash = Event { id: "a".into(), ..Event::user("different") };
    let batch = [
        (append("early"), Some(ErrorKind::NotFound)),
        (create(), None),
        (append("a"), None),
        (Op::CreateSession { session: other.clone(), state: Default::default() }, None),
        (create(), Some(ErrorKind::AlreadyExists)),
        (append("a"), None),
        (Op::AppendEvent { session: chat(), event: clash }, Some(ErrorKind::Conflict)),
        (append(""), Some(ErrorKind::Invalid)),
        (append("b"), None),
    ];
    let (ops, expected): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    for url in server_urls().into_iter().chain([url(&dir.path().join("kept.db"))]) {
        let outcomes = block_on(open(&url).perform(&ops)).unwrap();
        let kinds: Vec<_> = outcomes.iter().map(|o| o.error().map(|error| error.kind)).collect();
        assert_eq!(kinds, expected);

        let store = block_on(backends::open_existing(&url)).unwrap();
        succeed(&*store.connection(), &append("c"));
        assert_eq!(appended(&*store.connection()), ["a", "b", "c"]);
        assert_eq!(block_on(store.session_keys()).unwrap(), [other.clone(), chat()]);

        #[cfg(feature = "transcripts")]
        assert_dumps_a_long_session(&url, &other);

        let keys = ["user:a", "user:b", "user:c"].map(str::to_owned).into();
        let tidy = [
            Op::DeleteState { session: chat(), keys },
            Op::DeleteSession { session: chat() },
            Op::DeleteSession { session: other.clone() },
        ];
        block_on(store.perform(&tidy)).unwrap();
        assert_eq!(block_on(store.session_keys()).unwrap(), []);
    }
}

/// Each event is sent twice, which leaves gaps in how a SQL store numbers them.
#[cfg(feature = "transcripts")]
fn assert_dumps_a_long_session(url: &str, first: &SessionKey) {
    let events = (0..1100).map(|number| Event { id: number.to_string(), ..Event::user("hi") });
    let appends = events.clone().map(|event| Op::AppendEvent { session: first.clone(), event });
    let twice: Vec<_> = appends.flat_map(|op| [op.clone(), op]).collect();
    block_on(open(url).perform(&twice)).unwrap();
    let mut dumped = Vec::new();
    replay_runtime::capture::dump(url, &mut dumped).unwrap();
    let sessions = serde_json::Deserializer::from_slice(&dumped).into_iter();
    let sessions: Vec<replay_runtime::contract::Session> = sessions.map(Result::unwrap).collect();
    assert!(sessions[0].events.iter().cloned().eq(events));
    assert_eq!(sessions[1].events.len(), 3);
}

#[test]
fn a_batch_that_the_database_fails_leaves_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("kept.db");
    let store = open(&url(&path));
    succeed(&*store.connection(), &create());
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON replay_kept_state WHEN new.name = 'b' \
                BEGIN SELECT RAISE(FAIL, 'disk on fire'); END";
    rusqlite::Connection::open(&path).unwrap().execute_batch(trap).unwrap();
    let error = block_on(store.perform(&[append("a"), append("b")])).unwrap_err();
    assert!(error.message.contains("disk on fire"), "{error}");
    assert_eq!(appended(&*store.connection()), [""; 0]);
}

#[test]
fn many_may_create_one_file_at_once() {
    let dir = tempfile::tempdir().unwrap();
    let (url, start) = (url(&dir.path().join("kept.db")), Barrier::new(8));
    let join = |thread: u8| {
        start.wait();
        block_on(open(&url).perform(&[create(), append(&thread.to_string())])).unwrap();
    };
    std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || join(thread)))));
    assert_eq!(appended(&*open(&url).connection()).len(), 8);
}

#[test]
fn a_process_may_be_killed_while_it_creates_the_store() {
    const VARIABLE: &str = "REPLAY_TEST_DOOMED_STORE";
    if let Ok(url) = std::env::var(VARIABLE) {
        return drop(block_on(open(&url).perform(&[create(), append("a"), append("b")])));
    }
    let dir = tempfile::tempdir().unwrap();
    for round in 0..30 {
        let path = dir.path().join(round.to_string());
        let mut child =
            this_test().env(VARIABLE, url(&path)).stdout(Stdio::null()).spawn().unwrap();
        // Each round lets the child get further past the moment at which the file appears.
        while !path.exists() && child.try_wait().unwrap().is_none() {}
        std::thread::sleep(Duration::from_micros(round * round * 10));
        child.kill().and_then(|()| child.wait()).unwrap();

        let store = open(&url(&path)).connection();
        let survived = call(&*store, &create()).error().is_some();
        assert_eq!(appended(&*store), if survived { &["a", "b"][..] } else { &[] });
    }
}

#[cfg(unix)]
#[test]
fn the_file_and_its_logs_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let dir = tempfile::tempdir().unwrap();
    let store = open(&url(&dir.path().join("kept.db")));
    succeed(&*store.connection(), &create());
    let files = dir.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap());
    let modes: Vec<_> = files.map(|file| file.permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 3]);
}

#[test]
fn what_is_not_a_store_of_this_format_is_refused_and_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let [newer, notes, foreign, missing] =
        ["newer.db", "notes.txt", "foreign.db", "missing.db"].map(|name| dir.path().join(name));
    let edit = |path, sql| rusqlite::Connection::open(path).unwrap().execute_batch(sql).unwrap();
    drop(open(&url(&newer)));
    edit(&newer, "UPDATE replay_kept_format SET version = 2");
    edit(&foreign, "CREATE TABLE orders (id)");
    std::fs::write(&notes, "buy milk\n").unwrap();
    let refusals = [
        (&newer, true, "format 2"),
        (&notes, true, "not a database"),
        (&foreign, false, "stored nothing"),
        (&missing, false, "os error 2"),
    ];
    for (path, may_create, cause) in refusals {
        let before = std::fs::read(path).ok();
        let opened = match may_create {
            true => block_on(backends::open(&url(path))),
            false => block_on(backends::open_existing(&url(path))),
        };
        let message = opened.err().unwrap().message;
        assert!(message.contains(cause) && message.contains(&url(path)), "{message}");
        assert_eq!(std::fs::read(path).ok(), before);
    }
}
