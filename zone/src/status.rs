//! What a zone says of itself.

use crate::Zone;
use everzone_protocol::request::Status;
use std::{collections::VecDeque, time::Duration};

/// What the actors have measured, since a zone reads no clock and no file.
#[derive(Default)]
pub(crate) struct Measures {
    /// What each tick of the last second took.
    ticks_ms: VecDeque<f64>,
    busy: Duration,
    slow_ticks: u64,
    pub disk_free_bytes: Option<u64>,
    pub commit: Duration,
    pub journal_bytes: u64,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

impl Zone {
    pub(crate) fn note_tick_time(&mut self, took: Duration) {
        let hz = self.hz() as usize;
        self.measures.busy += took;
        self.measures.slow_ticks += u64::from(took * hz as u32 > Duration::from_secs(1));
        self.measures.ticks_ms.truncate(hz - 1);
        self.measures.ticks_ms.push_front(milliseconds(took));
    }

    pub fn status(&self) -> Status {
        let (world, backlogged) = (&self.world, self.gate.is_backlogged(self.hz()));
        let neighbours = world.plan().map.zones().filter(|&zone| zone != self.id());
        let Measures { ticks_ms, busy, slow_ticks, disk_free_bytes, commit, journal_bytes } =
            &self.measures;
        let waited = Duration::from_millis(self.gate.ticks_behind() * 1000 / self.hz());
        let state = match (self.mail.is_stale(), backlogged) {
            (true, _) => "stale",
            (_, true) => "backlogged",
            _ => "running",
        };
        Status {
            state: state.into(),
            outage: None,
            tick: world.tick(),
            restarts: self.scribe.clock().restarts,
            static_entities: world.static_count(),
            dynamic_entities: world.dynamic_count(),
            slots: world.plan().slots.total,
            players: self.seats.online.len(),
            loaded_chunks: world.loaded_chunks().len(),
            scheduled_updates: world.timer_count(),
            deltas_per_tick: world.log().deltas(),
            bytes_per_tick: world.log().bytes(),
            tick_ms: ticks_ms.iter().sum::<f64>() / ticks_ms.len().max(1) as f64,
            slowest_tick_ms: ticks_ms.iter().copied().fold(0.0, f64::max),
            busy_ms: milliseconds(*busy),
            slow_ticks: *slow_ticks,
            disk_free_bytes: *disk_free_bytes,
            journal_lag_ms: milliseconds(waited.max(*commit)),
            journal_bytes: *journal_bytes,
            journal_backlog: self.gate.backlog() as u64,
            mail_backlog: self.mail.backlog(),
            quarantined: world.quarantined().collect(),
            broken_slices: world
                .broken_slices()
                .iter()
                .map(|(&id, it)| (id, it.to_string()))
                .collect(),
            recording: self.recording_status(),
            problems: neighbours.filter_map(|zone| self.mail.problem(zone)).collect(),
        }
    }
}
