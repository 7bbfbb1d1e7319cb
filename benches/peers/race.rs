//! Timing contenders in turn, so that they share the machine's moods, and printing the rows.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};

/// One round: the seconds that one call took, on average.
pub type Round<'a> = &'a mut dyn FnMut() -> Result<f64>;

pub fn time<T>(count: usize, mut call: impl FnMut(usize) -> Result<T>) -> Result<f64> {
    let began = Instant::now();
    for index in 0..count {
        std::hint::black_box(call(index)?);
    }
    Ok(began.elapsed().as_secs_f64() / count as f64)
}

/// Each contender's median round.
pub fn medians<const N: usize>(rounds: usize, mut contenders: [Round; N]) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (round, times) in contenders.iter_mut().zip(&mut times) {
            times.push(round()?);
        }
    }
    Ok(times.map(|mut times| percentile(&mut times, 50)))
}

pub fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

/// Ours against Python `openmhp`.
pub fn race(case: &str, goal: &str, rounds: usize, ours: Round, theirs: Round) -> Result<()> {
    let [ours, theirs] = medians(rounds, [ours, theirs])?;
    print_lead(case, ours, ("openmhp", theirs), goal);
    Ok(())
}

pub fn print_header(suite: &str) {
    println!("\n### {suite}\n\n| Case | mhp | Beside | Ratio | Goal |\n|---|---|---|---|---|");
}

/// How many times as fast as a peer ours is.
pub fn print_lead(case: &str, ours: f64, (peer, theirs): (&str, f64), goal: &str) {
    let beside = format!("{peer} {}", duration(theirs));
    print_row([case, &duration(ours), &beside, &lead(theirs / ours), goal]);
}

/// How many times as long as a floor ours takes.
pub fn print_cost(case: &str, ours: f64, (floor, least): (&str, f64), goal: &str) {
    let (beside, ratio) = (format!("{floor} {}", duration(least)), ours / least);
    print_row([
        case,
        &duration(ours),
        &beside,
        &format!("{ratio:.2}x as long"),
        goal,
    ]);
}

pub fn print_figure(case: &str, figure: &str, goal: &str) {
    print_row([case, figure, "", "", goal]);
}

pub fn print_row(cells: [&str; 5]) {
    println!("| {} |", cells.join(" | "));
}

pub fn lead(ratio: f64) -> String {
    format!("{ratio:.*}x", usize::from(ratio < 20.0))
}

pub fn duration(seconds: f64) -> String {
    let (amount, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
    format!("{amount:.decimals$} {unit}")
}

/// A size from Linux's account of a process, such as `VmRSS`.
pub fn mebibytes(process: &str, key: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(key));
    let kibibytes = line
        .context("no such size")?
        .trim_matches([':', '\t', ' ', 'k', 'B']);
    Ok(kibibytes.parse::<f64>()? / 1024.0)
}

/// How far `work` raises this process's memory, at its peak.
pub fn peak_rise(work: impl FnOnce() -> Result<()>) -> Result<String> {
    fs::write("/proc/self/clear_refs", "5")?;
    let before = mebibytes("self", "VmHWM")?;
    work()?;
    Ok(format!("+{:.1} MiB", mebibytes("self", "VmHWM")? - before))
}
