//! A length of time, as people type it.

use std::time::Duration;

/// Reads the likes of `2h 30m`. It takes at most 12 digits in all: with more, `humantime` can be
/// brought to the very end of a `Duration`, where it panics.
pub fn duration(text: &str) -> Option<Duration> {
    let is_short = text.bytes().filter(u8::is_ascii_digit).count() <= 12;
    is_short.then(|| humantime::parse_duration(text).ok())?
}
