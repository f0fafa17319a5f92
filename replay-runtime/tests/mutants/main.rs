//! The mutants measure what they claim to. That each is caught is the `mutant::` entries' job.

use replay_cases::{connections, delete, memory, recovery, state, summaries, tracks};
use replay_runtime::mutants::{self, Mutant};
use replay_runtime::{Case, Entry, Mode};

fn named(name: &str) -> &'static Mutant {
    mutants::all().into_iter().find(|mutant| mutant.name == name).unwrap()
}

/// Cases with every kind of write, and with no `parallel` block and no cancel.
fn serial_cases() -> [Case; 7] {
    [
        connections::no_lost_state(),
        delete::reused_id_has_no_state(),
        memory::lifecycle(),
        recovery::resent_delta(),
        state::set_overwrite_delete_clear(),
        summaries::create_and_update(),
        tracks::append_order(),
    ]
}

fn assert_hidden(mutant: &'static Mutant, modes: &[Mode]) {
    let specimen = mutant.specimen();
    for (case, mode) in modes.iter().flat_map(|mode| serial_cases().map(|case| (case, *mode))) {
        Entry::new(case, &specimen.backend).mode(mode).run().assert_passed();
        assert!(!specimen.take_fired(), "{} fired in {mode}", mutant.name);
    }
}

#[test]
fn a_race_shows_in_no_serial_case() {
    let races: Vec<_> =
        mutants::all().into_iter().filter(|m| m.subject() == "concurrency").collect();
    assert!(!races.is_empty());
    for mutant in races {
        assert_hidden(mutant, &[Mode::Clean, Mode::FailAfter, Mode::TwoHandles]);
    }
}

#[test]
fn a_torn_write_shows_only_when_it_is_cut() {
    for name in ["append_torn", "delete_torn", "summary_replacement_torn"] {
        assert_hidden(named(name), &[Mode::Clean, Mode::FailBefore, Mode::FailAfter, Mode::Reopen]);
    }
}

#[test]
fn a_place_is_an_operation_a_kind_and_a_whole_path() {
    let mutant = named("event_dropped");
    assert!(mutant.lies_at("mutant/get_session/missing/events[*]"));
    for elsewhere in [
        "mutant/get_context/missing/events[*]",
        "mutant/get_session/extra/events[*]",
        "mutant/get_session/missing/events[*].parts[*]",
        "mutant/get_session/missing",
    ] {
        assert!(!mutant.lies_at(elsewhere), "{elsewhere}");
    }
}

#[test]
fn no_two_mutants_share_a_name() {
    assert!(mutants::all().is_sorted_by(|a, b| a.name < b.name));
}
