//! Holds each address or player to a rate, by giving it turns.

use crate::limits::ADDRESSES_COUNTED;
use lru::LruCache;
use std::{
    hash::Hash,
    time::{Duration, Instant},
};

pub(crate) struct Pace<K> {
    interval: Duration,
    /// Turns that were not taken are saved up for this long.
    burst: Duration,
    /// When the rate will have made up for all that each has taken.
    even_at: LruCache<K, Instant>,
}

impl<K: Hash + Eq> Pace<K> {
    pub fn new(per_s: u32, burst: Duration) -> Self {
        let interval = Duration::from_secs(1) / per_s;
        Self { interval, burst, even_at: LruCache::sparse(ADDRESSES_COUNTED) }
    }

    /// How far off its next turn is.
    pub fn wait(&self, key: &K, now: Instant) -> Duration {
        let owed = self.even_at.peek(key).map_or(Duration::ZERO, |&it| it.duration_since(now));
        (owed + self.interval).saturating_sub(self.burst)
    }

    pub fn take(&mut self, key: K, turns: u32, now: Instant) {
        let even_at = self.even_at.get_or_insert_mut(key, || now);
        *even_at = now.max(*even_at) + turns * self.interval;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_are_saved_up_to_the_burst_and_the_rest_wait() {
        let (second, start) = (Duration::from_secs(1), Instant::now());
        let mut pace = Pace::new(1, 2 * second);
        let mut take = |key, turns, s| {
            let wait = pace.wait(&key, start + s * second);
            pace.take(key, turns, start + s * second);
            wait.as_secs()
        };
        assert_eq!([1; 4].map(|turns| take('a', turns, 0)), [0, 0, 1, 2]);
        assert_eq!([take('b', 1, 0), take('a', 1, 1)], [0, 2]);
        assert_eq!([9, 1].map(|turns| take('a', turns, 99)), [0, 8]);
    }
}
