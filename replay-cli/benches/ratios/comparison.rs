//! Comparing two sessions of 100,000 events.

use replay_runtime::contract::{Event, Op, Outcome, Session, SessionKey};

use crate::measure::{ratio, time};

const EVENTS: usize = 100_000;

fn session(edit: impl Fn(&mut Vec<Event>)) -> Outcome {
    let event = |n| Event {
        id: format!("e{n:08}"),
        ..Event::user(format!("Message {n} about the weather in Paris"))
    };
    let mut events = (0..EVENTS).map(event).collect();
    edit(&mut events);
    Outcome::Session(Some(Session { events, ..Session::default() }))
}

pub fn run() {
    let (op, baseline, equal) = (Op::get(SessionKey::default()), session(|_| {}), session(|_| {}));
    let compare = |actual: &Outcome, differs: bool| {
        time(|| assert_eq!(replay_runtime::__differs(&op, &baseline, actual), differs))
    };
    ratio(
        "comparing equal sessions / plain ==",
        2.0,
        21,
        || compare(&equal, false),
        || time(|| baseline == equal),
    );
    let scattered = |events: &mut Vec<Event>| {
        events.iter_mut().step_by(200).for_each(|event| event.tag = "changed".to_owned());
        let mut places = 0..;
        events.retain(|_| places.next().is_some_and(|place| place % 200 != 77));
    };
    let edited = [
        ("one lost event", session(|events| drop(events.remove(EVENTS / 2)))),
        ("1,000 scattered differences", session(scattered)),
        ("all events reversed", session(|events| events.reverse())),
    ];
    for (what, actual) in &edited {
        ratio(
            &format!("{what} / the equal case"),
            10.0,
            11,
            || compare(actual, true),
            || compare(&equal, false),
        );
    }
}
