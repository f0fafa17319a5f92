//! What users are told when a store cannot be opened.

use std::net::TcpListener;
use std::process::Stdio;

use replay_runtime::backends;

use crate::{Run, appended, block_on, create, required_server_urls, succeed, this_test};

fn failure(url: &str) -> String {
    if let Err(message) = backends::from_url(url) {
        return message;
    }
    let run = Run::at(url);
    block_on(run.backend.provider.connect(&run.entry())).err().expect("it must not open").message
}

#[test]
fn a_mistyped_url_is_explained_and_not_quoted() {
    let mistakes = [
        ("postgres://me:hunter2/x@127.0.0.1/db", "write @ as %40"),
        ("postgres://me:a@hunter2@127.0.0.1/db", "write @ as %40"),
        ("mysql://me:1#hunter2@127.0.0.1/db", "write @ as %40"),
        ("redis://me:hunter2", "port"),
        ("postgress://me:hunter2@127.0.0.1/db", "postgres://"),
        ("host=127.0.0.1 password=hunter2", "or a URL"),
        ("sqlite:", "names no file"),
        ("sqlite:///tmp/a.db", "ambiguous"),
        ("sqlite:~/a.db", "shell"),
    ];
    for (url, cause) in mistakes {
        let message = backends::from_url(url).unwrap_err();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{url}: {message}");
    }
}

#[test]
fn a_server_that_is_silent_or_not_built_in_is_a_failure() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let check = |(name, built)| {
        let message = failure(&format!("{name}://me:hunter2@{address}/0"));
        let cause = if built { "no answer".to_owned() } else { format!("feature `{name}`") };
        assert!(message.contains(&cause) && message.contains(&address), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    };
    let servers = [
        ("postgres", cfg!(feature = "postgres")),
        ("redis", cfg!(feature = "redis")),
        ("mysql", cfg!(feature = "mysql")),
    ];
    std::thread::scope(|scope| servers.map(|server| drop(scope.spawn(move || check(server)))));
}

#[test]
#[ignore = "needs tests/with-servers"]
fn a_wrong_password_is_named_as_the_cause_and_not_shown() {
    for url in required_server_urls() {
        let message = failure(&url.replacen('@', "hunter2@", 1)).to_lowercase();
        assert!(message.contains("password") && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_namespace_that_is_not_a_runs_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let run = Run::at(&format!("sqlite:{}", dir.path().join("app.db").display()));
    for namespace in ["replay_kept", "orders", "replay_0123456789ab_1'--", "replay_0123456789aé_1"]
    {
        let mut setup = run.entry();
        setup.namespace = namespace.to_owned();
        let error = block_on(run.backend.provider.remove(&setup)).unwrap_err();
        assert!(error.message.contains("namespace"), "{error}");
    }
}

/// Trust is set for a whole process, so the test runs a copy of itself that trusts the authority.
#[test]
#[ignore = "needs tests/with-servers"]
fn tls_works_with_a_trusted_certificate_and_only_then() {
    let (Ok(urls), Ok(ca)) =
        (std::env::var("REPLAY_TEST_TLS_URLS"), std::env::var("REPLAY_TEST_CA"))
    else {
        panic!("this needs tests/with-servers");
    };
    let works = |url: &str| {
        let run = Run::at(url);
        let store = run.connect(&run.entry());
        succeed(&*store, &create());
        assert_eq!(appended(&*store), [""; 0]);
    };
    let refused = |url: &str| assert!(failure(url).contains("certificate"), "{}", failure(url));
    if std::env::var("SSL_CERT_FILE").is_ok_and(|trusted| trusted == ca) {
        urls.split(' ').for_each(works);
        return urls.replace("127.0.0.1", "localhost").split(' ').for_each(refused);
    }
    urls.split(' ').for_each(refused);
    // By default, libpq's clients accept any certificate.
    works(urls.split_once('?').unwrap().0);
    let mut copy = this_test();
    assert!(copy.env("SSL_CERT_FILE", ca).stdout(Stdio::null()).status().unwrap().success());
}
