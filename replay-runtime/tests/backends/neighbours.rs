//! Runs share a database with each other and with its owner's data.

use std::io::{BufRead, BufReader};
use std::process::{ExitCode, Stdio};

use clap::Parser;
use replay_cases as _;
use replay_runtime::contract::{Op, Outcome, Setup};
use replay_runtime::{Flags, Runner, backends};

use crate::operations::Operations;
use crate::owner::Owner;
use crate::{Run, append, appended, block_on, call, chat, create, server_urls, succeed, this_test};

fn shared_databases(dir: &tempfile::TempDir) -> Vec<String> {
    let file = format!("sqlite:{}", dir.path().join("app.db").display());
    server_urls().into_iter().chain([file]).collect()
}

#[test]
fn a_run_leaves_foreign_data_alone_and_nothing_of_its_own() {
    let dir = tempfile::tempdir().unwrap();
    for url in shared_databases(&dir) {
        let (owner, run) = (Owner(&url), Run::at(&url));
        let name = run.name.clone();
        let near_misses = [format!("{name}0_format"), format!("{name}_notes")];
        let common = ["sessions", "events", "replay_sessions", "replay_format"].map(str::to_owned);
        let foreign = [&common[..], &near_misses].concat();
        foreign.iter().for_each(|name| owner.plant(name));

        for seed in 0..2 {
            let (setup, mut operations) = (run.entry(), Operations::new(seed));
            let store = run.connect(&setup);
            (0..300).for_each(|_| drop(call(&*store, &operations.next(&[]))));
            // The second entry is left for the end of the run, as one that hangs is.
            if seed == 0 {
                block_on(run.backend.provider.remove(&setup)).unwrap();
            }
        }
        let ours = || {
            let names = owner.names().into_iter();
            names.filter(|found| found.contains(&name) && !foreign.contains(found)).count()
        };
        assert_ne!(ours(), 0);
        drop(run);
        assert_eq!(ours(), 0, "{:?}", owner.names());
        foreign.iter().for_each(|name| owner.harvest(name));
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_standard_suite_does_the_same() {
    // The runner takes over signals and output, so it gets a process of its own.
    if let Ok(url) = std::env::var("REPLAY_TEST_SUITE_AT") {
        eprintln!("{}", Setup::default().namespace.rsplit_once('_').unwrap().0);
        let runner = Runner::new().backend(backends::from_url(&url).unwrap());
        let code = runner.run_as_command(Flags::parse_from(["replay", "::clean"]));
        return assert_eq!(code, ExitCode::SUCCESS);
    }
    let dir = tempfile::tempdir().unwrap();
    for url in shared_databases(&dir) {
        let (owner, foreign) =
            (Owner(&url), ["memories", "tracks", "replay_events", "replay_1_state"]);
        foreign.iter().for_each(|name| owner.plant(name));
        let output = this_test().env("REPLAY_TEST_SUITE_AT", &url).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let run = str::from_utf8(&output.stderr).unwrap().lines().next().unwrap();
        assert!(run.starts_with("replay_"), "{run}");
        assert_eq!(owner.names().iter().find(|name| name.contains(run)), None);
        foreign.iter().for_each(|name| owner.harvest(name));
    }
}

#[test]
fn entries_and_runs_neither_see_nor_remove_each_other() {
    let dir = tempfile::tempdir().unwrap();
    for url in shared_databases(&dir) {
        let (run, other_run) = (Run::at(&url), Run::at(&url));
        let setups = [run.entry(), run.entry(), other_run.entry()];
        let stores =
            [run.connect(&setups[0]), run.connect(&setups[1]), other_run.connect(&setups[2])];
        for (index, store) in stores.iter().enumerate() {
            succeed(&**store, &create());
            succeed(&**store, &append(&index.to_string()));
        }
        // A second process of the same run, as the `crash` mode has, ends first.
        let helper = Run { name: run.name.clone(), backend: backends::from_url(&url).unwrap() };
        assert_eq!(appended(&*helper.connect(&setups[0])), ["0"]);
        drop(helper);

        block_on(run.backend.provider.remove(&setups[0])).unwrap();
        assert_eq!(call(&*stores[0], &Op::get(chat())), Outcome::Session(None));
        assert_eq!(appended(&*stores[1]), ["1"]);
        drop(run);
        assert_eq!(appended(&*stores[2]), ["2"]);
    }
}

#[test]
fn what_a_killed_run_left_is_listed_and_removed_and_nothing_else_is() {
    if let Ok(url) = std::env::var("REPLAY_TEST_DOOMED_RUN") {
        let run = Run::at(&url);
        succeed(&*run.connect(&run.entry()), &create());
        eprintln!("{}", run.name);
        return drop(std::io::stdin().read_line(&mut String::new()));
    }
    let dir = tempfile::tempdir().unwrap();
    for url in shared_databases(&dir) {
        let (owner, live) = (Owner(&url), Run::at(&url));
        let store = live.connect(&live.entry());
        succeed(&*store, &create());
        block_on(backends::open(&url)).unwrap();
        owner.plant("replay_cafe_format");

        let mut doomed = this_test();
        doomed.env("REPLAY_TEST_DOOMED_RUN", &url).stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut doomed = doomed.stdout(Stdio::null()).spawn().unwrap();
        let name = BufReader::new(doomed.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let is_listed = || block_on(backends::leftovers(&url)).unwrap().contains(&name);
        assert!(!is_listed());
        doomed.kill().and_then(|()| doomed.wait()).unwrap();
        // The server sees the closed socket a moment later.
        assert!((0..5000).any(|_| is_listed()), "{name}");

        assert!(block_on(backends::remove_leftovers(&url)).unwrap().contains(&name));
        assert!(!owner.names().iter().any(|found| found.contains(&name)));
        assert_eq!(appended(&*store), [""; 0]);
        block_on(backends::open_existing(&url)).unwrap();
        owner.harvest("replay_cafe_format");
    }
}
