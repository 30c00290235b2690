//! A length of time, as people type it.

use std::time::Duration;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadDuration {
    #[error("give a time with its unit, such as 90s or 2h 30m")]
    Unreadable,
    /// It would be read as months, far more than the minutes that were likely meant.
    #[error("M could be minutes or months; write min or months")]
    Ambiguous,
}

/// Reads the likes of `2h 30m`. It takes at most 12 digits in all: with more, `humantime` can be
/// brought to the very end of a `Duration`, where it panics.
pub fn duration(text: &str) -> Result<Duration, BadDuration> {
    let is_short = text.bytes().filter(u8::is_ascii_digit).count() <= 12;
    match is_short.then(|| humantime::parse_duration(text)) {
        Some(Ok(_)) if text.contains('M') => Err(BadDuration::Ambiguous),
        Some(Ok(duration)) => Ok(duration),
        _ => Err(BadDuration::Unreadable),
    }
}
