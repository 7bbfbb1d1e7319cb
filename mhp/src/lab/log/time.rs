//! Unix time as text.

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

fn date(mut days: u64) -> (u64, u64, u64) {
    let (mut year, mut month) = (1970u64, 1);
    loop {
        let is_leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = match month {
            2 => 28 + u64::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            return (year, month, days + 1);
        }
        days -= length;
        (year, month) = (year + month / 12, month % 12 + 1);
    }
}
