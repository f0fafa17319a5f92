//! Each store gives the reference's outcomes.

use std::collections::BTreeMap;
use std::sync::Barrier;
use std::time::Duration;

use pretty_assertions::assert_eq;
use replay_runtime::contract::{Clock, Event, Op, Outcome, Subject, Timestamp};
use serde_json::{Value, json};

use crate::operations::Operations;
use crate::{Run, append, appended, block_on, call, chat, create, required_server_urls, succeed};

#[test]
fn random_operations_give_the_outcomes_of_the_reference() {
    let reference = Run::at("inmemory");
    for run in Run::on_every_store() {
        (0..28).for_each(|seed| compare(&reference, &run, seed));
    }
}

fn compare(reference: &Run, run: &Run, seed: u64) {
    let mut setup = run.entry();
    setup.clock = Clock::injected(Timestamp::from_nanos(1 << 60));
    setup.ttl = seed.is_multiple_of(3).then_some(Duration::from_nanos(4));
    let (model, stores) = (reference.connect(&setup), [run.connect(&setup), run.connect(&setup)]);
    let mut operations = Operations::new(seed);
    // The store's memory ids, by their owner and the reference's.
    let mut ids = BTreeMap::<(Subject, String), String>::new();
    for step in 0..300 {
        setup.clock.advance(Duration::from_nanos(u64::from(step % 5 == 0)));
        let mut op = operations.next(&ids.keys().map(|(_, id)| id.clone()).collect::<Vec<_>>());
        let owner = op.subject();
        let key = |id: &String| (owner.clone(), id.clone());
        let mut expected = call(&*model, &op);
        if let Op::UpdateMemory { id, .. } | Op::DeleteMemory { id, .. } = &mut op {
            *id = ids.get(&key(id)).unwrap_or(id).clone();
        }
        let actual = call(&*stores[step % 2], &op);
        match (&mut expected, &actual) {
            (Outcome::Error(expected), Outcome::Error(actual)) => {
                expected.message = actual.message.clone();
            }
            (Outcome::MemoryId(id), Outcome::MemoryId(actual)) => {
                assert!(ids.contains_key(&key(id)) || !ids.values().any(|used| used == actual));
                *id = ids.entry(key(id)).or_insert(actual.clone()).clone();
            }
            (Outcome::Memories(memories), _) => {
                memories.iter_mut().for_each(|memory| memory.id = ids[&key(&memory.id)].clone());
            }
            _ => {}
        }
        assert_eq!(expected, actual, "{}, seed {seed}, step {step}: {op:?}", run.backend.name);
    }
    block_on(run.backend.provider.remove(&setup)).unwrap();
}

#[test]
fn large_deep_and_wide_values_come_back() {
    let deep = (0..150).fold(Value::Null, |inner, _| json!([inner]));
    let mut event = Event { id: "large".into(), ..Event::user("\0é".repeat(1 << 19)) };
    event.state_delta.insert("deep".into(), deep);
    event.state_delta.extend((0..10_000).map(|key| (key.to_string(), key.into())));
    for run in Run::on_every_store() {
        let setup = run.entry();
        let store = run.connect(&setup);
        succeed(&*store, &create());
        succeed(&*store, &Op::AppendEvent { session: chat(), event: event.clone() });
        let Outcome::Session(Some(session)) = call(&*store, &Op::get(chat())) else { panic!() };
        assert!(session.events == [event.clone()] && session.state == event.state_delta);
    }
}

#[test]
#[ignore = "needs tests/with-servers"]
fn a_value_over_the_limit_of_mysql_is_refused_with_the_cause() {
    for run in
        required_server_urls().iter().filter(|url| url.starts_with("mysql")).map(|url| Run::at(url))
    {
        let store = run.connect(&run.entry());
        succeed(&*store, &create());
        let values = [("a".into(), json!(1)), ("b".into(), json!("x".repeat(16 << 20)))];
        let outcome =
            call(&*store, &Op::SetState { session: chat(), values: values.into_iter().collect() });
        assert!(outcome.error().unwrap().message.contains("max_allowed_packet"), "{outcome:?}");
        assert_eq!(appended(&*store), [""; 0]);
    }
}

#[test]
fn threads_that_race_from_the_first_open_lose_nothing() {
    for run in Run::on_every_store() {
        let (setup, start) = (run.entry(), Barrier::new(16));
        let race = |thread| {
            start.wait();
            let store = run.connect(&setup);
            let created = call(&*store, &create()).error().is_none();
            for index in 0..5 {
                succeed(&*store, &append(&format!("{thread}-{index}")));
                succeed(&*store, &append(&format!("everyone-{index}")));
                appended(&*store);
            }
            created
        };
        let creators = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || race(thread))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).filter(|won| *won).count()
        });
        assert_eq!(creators, 1, "{}", run.backend.name);
        assert_eq!(appended(&*run.connect(&setup)).len(), 17 * 5, "{}", run.backend.name);
    }
}
