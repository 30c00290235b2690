//! What a zone says of itself.

use crate::Zone;
use everzone_protocol::request::Status;

impl Zone {
    pub fn status(&self) -> Status {
        let (world, backlogged) = (&self.world, self.gate.is_backlogged(self.hz()));
        let neighbours = world.plan().map.zones().filter(|&zone| zone != self.id());
        Status {
            state: if backlogged { "backlogged" } else { "running" }.into(),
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
