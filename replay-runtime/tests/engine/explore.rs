use replay_runtime::explore::Explorer;
use replay_runtime::{Case, Entry, backends};

use crate::stores::editing;

#[test]
fn a_seed_stands_for_its_scripts_and_each_has_a_json_form() {
    let explorer = |seed| Explorer::new(&backends::inmemory()).seed(seed);
    for number in 1..100 {
        let (case, mode) = explorer(3).script(number);
        assert_eq!((case.clone(), mode), explorer(3).script(number));
        assert_ne!(case, explorer(4).script(number).0);
        assert_eq!(Case::from_json("script.json", &case.to_json().unwrap()).unwrap(), case);
    }
}

#[test]
fn two_bugs_are_two_discoveries_with_small_reproducers() {
    let store = editing(|session| {
        session.events.iter_mut().for_each(|event| event.tag.clear());
        session.tracks.values_mut().for_each(|track| track.truncate(1));
    });
    let found = Explorer::new(&store).scripts(150).threads(2).run().discoveries;
    let causes: Vec<&str> = found.iter().map(|found| found.diff.cause.as_str()).collect();
    assert_eq!(
        causes,
        ["wrong/get_session/changed/events[*].tag", "wrong/get_session/missing/tracks[*]"]
    );
    for (found, steps) in found.iter().zip([2, 3]) {
        let reproducer = found.reproducer().unwrap();
        assert_eq!(reproducer.case.step_count(), steps, "{}", reproducer.to_rust().unwrap());
        assert_eq!(Entry::new(reproducer.case, &store).run().diffs[0].cause, found.diff.cause);
    }
    let source = found[0].reproducer().unwrap().to_rust().unwrap();
    assert!(
        source.contains("let s1 = session(\"s\");") && source.contains("tag: \"x\""),
        "{source}"
    );
}
