//! How many mutants the generator catches with no written case.

use replay_runtime::explore::Explorer;
use replay_runtime::mutants::{self, Mutant};

const SCRIPTS: usize = 2000;

/// The script that caught it, and the steps of its reproducer.
fn hunt(mutant: &'static Mutant) -> Option<(usize, Option<usize>)> {
    let specimen = mutant.specimen();
    let is_caught = std::sync::atomic::AtomicBool::new(false);
    let exploration = Explorer::new(&specimen.backend).scripts(SCRIPTS).run_while(|_, found| {
        let catches = specimen.take_fired() && found.iter().any(|diff| mutant.lies_at(&diff.cause));
        is_caught.store(catches, std::sync::atomic::Ordering::SeqCst);
        !catches
    });
    let found = exploration.discoveries.iter().find(|found| mutant.lies_at(&found.diff.cause));
    let found = found.filter(|_| is_caught.into_inner())?;
    Some((exploration.scripts, found.reproducer().map(|reproducer| reproducer.case.step_count())))
}

pub fn run() {
    let all = mutants::all();
    let (mut scripts, mut steps, mut survivors) = (Vec::new(), Vec::new(), Vec::new());
    for mutant in &all {
        match hunt(mutant) {
            Some((script, reproducer)) => {
                scripts.push(script);
                // One that could not be shrunk counts as the longest.
                steps.push(reproducer.unwrap_or(usize::MAX));
            }
            None => survivors.push(mutant.name),
        }
    }
    scripts.sort_unstable();
    steps.sort_unstable();
    let (caught, middle) = (scripts.len(), scripts.len() / 2);
    println!(
        "the generator catches {caught} of {} mutants ({}%; target 90%) within {SCRIPTS} scripts",
        all.len(),
        100 * caught / all.len()
    );
    println!(
        "    median: script {}, and a reproducer of {} steps (target 5)",
        scripts[middle], steps[middle]
    );
    println!(
        "    with no reproducer: {}",
        steps.iter().filter(|steps| **steps == usize::MAX).count()
    );
    println!("    survivors: {}", survivors.join(", "));
}
