//! Unix time and ISO 8601 dates.

/// A year, and one of its months from 1.
type Month = (u64, u64);

const FIRST_MONTH: Month = (1970, 1);

/// Such as `2026-09-12T08:30:00.250Z`.
pub(crate) fn timestamp(unix_s: f64) -> String {
    const DAY_MS: u64 = 86_400_000;
    // The last millisecond of the year 9999.
    let ms = ((unix_s * 1000.0).round() as u64).min(253_402_300_799_999);
    let (year, month, day) = date(ms / DAY_MS);
    let (s, ms) = (ms % DAY_MS / 1000, ms % 1000);
    let (hour, minute, second) = (s / 3600, s / 60 % 60, s % 60);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z")
}

/// The day of a date, which a time may follow.
pub(crate) fn days_since_epoch(text: &str) -> Option<i64> {
    let date = text.trim().split(['T', ' ']).next()?;
    let parts: Option<Vec<u64>> = date.split('-').map(|part| part.parse().ok()).collect();
    let [year @ 1970..=9999, month @ 1..=12, day] = parts?[..] else {
        return None;
    };
    let earlier = months().take_while(|it| *it != (year, month));
    let days: u64 = earlier.map(length).sum();
    (1..=length((year, month)))
        .contains(&day)
        .then(|| (days + day - 1).cast_signed())
}

fn date(mut days: u64) -> (u64, u64, u64) {
    let mut month = FIRST_MONTH;
    while let Some(left) = days.checked_sub(length(month)) {
        (days, month) = (left, next(month));
    }
    (month.0, month.1, days + 1)
}

fn months() -> impl Iterator<Item = Month> {
    std::iter::successors(Some(FIRST_MONTH), |month| Some(next(*month)))
}

fn next((year, month): Month) -> Month {
    (year + month / 12, month % 12 + 1)
}

fn length((year, month): Month) -> u64 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => 28 + u64::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
