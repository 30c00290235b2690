//! Remembers the hooks that never returned, so that a restart does not run into them again.
//!
//! They are shunned until the zone next stops cleanly, as it would for a mended game.

use everzone_world::{Suspect, ZoneId};
use std::{
    fs,
    path::{Path, PathBuf},
};

fn path(data: &Path, zone: ZoneId) -> PathBuf {
    data.join(format!("stalls_{zone}.txt"))
}

pub(super) fn read(data: &Path, zone: ZoneId) -> Vec<Suspect> {
    let text = fs::read_to_string(path(data, zone)).unwrap_or_default();
    text.lines().filter_map(|line| line.parse().ok()).collect()
}

pub(super) fn add(data: &Path, zone: ZoneId, suspect: Suspect) {
    let lines: Vec<_> = read(data, zone).into_iter().chain([suspect]).map(Suspect::line).collect();
    if let Err(error) = fs::write(path(data, zone), lines.join("\n")) {
        tracing::warn!(zone = zone.0, "cannot note the hook that stalled: {error}");
    }
}

pub(super) fn forget(data: &Path, zone: ZoneId) {
    _ = fs::remove_file(path(data, zone));
}
