//! Timing and printing, shared by all benchmarks.

use std::time::{Duration, Instant};

pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    let result = std::hint::black_box(work());
    let elapsed = started.elapsed();
    drop(result);
    elapsed
}

/// Takes both measurements in turn, so that drift hits them alike, and prints the ratio of their medians.
pub fn ratio(
    label: &str,
    at_most: f64,
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut baseline: impl FnMut() -> Duration,
) {
    let (mut a, mut b): (Vec<_>, Vec<_>) = (0..rounds).map(|_| (ours(), baseline())).unzip();
    a.sort();
    b.sort();
    let (a, b) = (a[rounds / 2], b[rounds / 2]);
    let times = format!("{a:.2?} against {b:.2?}");
    print(label, a.as_secs_f64() / b.as_secs_f64(), at_most, &times);
}

pub fn print(label: &str, ratio: f64, at_most: f64, figures: &str) {
    let mark = if ratio <= at_most { "" } else { "  MISSED" };
    println!("{label:<68} {ratio:>6.2}  (target {at_most}; {figures}){mark}");
}
