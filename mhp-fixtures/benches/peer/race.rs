//! Timing two contenders in turn, so that they share the machine's moods.

use std::time::Instant;

use anyhow::Result;

/// One round: the seconds that one call took, on average.
pub type Round<'a> = &'a mut dyn FnMut() -> Result<f64>;

pub fn time<T>(count: usize, mut call: impl FnMut(usize) -> Result<T>) -> Result<f64> {
    let began = Instant::now();
    for index in 0..count {
        std::hint::black_box(call(index)?);
    }
    Ok(began.elapsed().as_secs_f64() / count as f64)
}

pub fn print_header() {
    println!("| Case | mhp | Against | Ratio | Goal |\n|---|---|---|---|---|");
}

/// Prints the medians, and how many times as fast ours is.
pub fn race(case: &str, goal: &str, rounds: usize, ours: Round, theirs: Round) -> Result<()> {
    let pairs = (0..rounds).map(|_| Ok((ours()?, theirs()?)));
    let (ours, theirs) = pairs.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let (ours, theirs) = (median(ours), median(theirs));
    print_row(
        case,
        &duration(ours),
        &duration(theirs),
        theirs / ours,
        goal,
    );
    Ok(())
}

pub fn print_row(case: &str, ours: &str, theirs: &str, ratio: f64, goal: &str) {
    println!("| {case} | {ours} | {theirs} | {ratio:.1}x | {goal} |");
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
