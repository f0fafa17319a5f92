//! Ratios measured within one run: `cargo bench -p replay-cli [-- FILTER]`.

mod command;
mod comparison;
mod conversations;
mod edit_loop;
mod engine;
mod evidence;
mod footprint;
mod measure;
mod mutants;
mod protocol;
mod servers;
mod sizes;
mod transcripts;

/// Each prints its own lines.
const BENCHMARKS: &[(&str, fn())] = &[
    ("overhead", engine::overhead),
    ("growth", engine::growth),
    ("parallel", engine::parallel),
    ("comparison", comparison::run),
    ("command", command::run),
    ("footprint", footprint::run),
    ("edit", edit_loop::run),
    ("host", engine::host),
    ("protocol", protocol::run),
    ("transcripts", transcripts::run),
    ("servers", servers::run),
    ("evidence", evidence::run),
    ("mutants", mutants::run),
];

fn main() {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in BENCHMARKS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            run();
        }
    }
}
