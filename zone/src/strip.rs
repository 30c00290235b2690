//! A zone's copy of the cells just past its border, fed by its neighbours' replication.

use everzone_protocol::{
    Piece, Replica, Watchers,
    link::{Frame, ToZone},
    play::{Encoding, ServerMessage},
    view::Change,
};
use everzone_world::{
    Beyond, BlockPos, ChunkPos, Contents, Entity, EntityId, Fault, Name, Outcome, ZoneId, ZoneMap,
};
use rustc_hash::FxHashMap;
use std::cell::Cell;

#[derive(Default)]
struct Neighbour {
    up: bool,
    takes_mail: bool,
    /// Free slots, for a player and for anything else, less what we have sent it since.
    room: [u32; 2],
    watchers: Watchers<()>,
}

pub(crate) struct Strip {
    zone: ZoneId,
    map: ZoneMap,
    neighbours: Vec<Neighbour>,
    replica: Replica,
    /// Each copied cell, and the seconds since it was last read.
    unused_s: FxHashMap<ChunkPos, Cell<u64>>,
}

impl Strip {
    pub fn new(zone: ZoneId, map: ZoneMap) -> Self {
        let neighbours = map.zones().map(|_| Neighbour::default()).collect();
        Self { zone, map, neighbours, replica: Replica::default(), unused_s: FxHashMap::default() }
    }

    fn other_holders(&self, cell: ChunkPos) -> impl Iterator<Item = ZoneId> + use<> {
        let here = self.zone;
        self.map.holders(cell).into_iter().filter(move |&zone| zone != here)
    }

    /// Returns whether the cell is being copied.
    fn touch(&self, cell: ChunkPos) -> bool {
        self.unused_s.get(&cell).map(Cell::take).is_some()
    }

    /// Starts copying what other zones hold in a cell.
    pub fn want(&mut self, cell: ChunkPos) {
        if !self.touch(cell) {
            self.unused_s.insert(cell, Cell::new(0));
            self.replica.watch(cell);
            for zone in self.other_holders(cell) {
                self.neighbours[zone.index()].watchers.watch(cell, ());
            }
        }
    }

    /// Call once a second.
    pub fn drop_unused(&mut self, after_s: u64) {
        self.replica.expire();
        let stale =
            self.unused_s.extract_if(|_, unused| unused.replace(unused.get() + 1) >= after_s);
        for (cell, _) in stale.collect::<Vec<_>>() {
            self.replica.forget(cell);
            for zone in self.other_holders(cell) {
                self.neighbours[zone.index()].watchers.unwatch(cell, ());
            }
        }
    }

    pub fn set_state(&mut self, zone: ZoneId, up: bool, takes_mail: bool) {
        let neighbour = &mut self.neighbours[zone.index()];
        (neighbour.up, neighbour.takes_mail) = (up, takes_mail);
    }

    /// The copy is kept meanwhile: stale ground is better to stand on than none.
    pub fn link_lost(&mut self, zone: ZoneId) {
        self.neighbours[zone.index()].watchers.reset();
    }

    pub fn take_request(&mut self, zone: ZoneId) -> Option<ToZone> {
        self.neighbours[zone.index()].watchers.take_request()
    }

    pub fn receive(&mut self, zone: ZoneId, frame: &Frame) {
        let neighbour = &mut self.neighbours[zone.index()];
        neighbour.room = frame.room;
        neighbour.watchers.deliver(frame, |piece, viewers| {
            let applied: Outcome = match piece {
                _ if viewers.is_empty() => Ok(()),
                Piece::Motion(section) => self.replica.apply_motion(section),
                Piece::Changes(cbor) | Piece::Whole(cbor) => Encoding::Cbor
                    .decode(cbor)
                    .map_err(Fault::from)
                    .and_then(|message| self.replica.apply(&message)),
            };
            if let Err(fault) = applied {
                tracing::error!("zone {zone} sent a cell that cannot be read: {fault}");
            }
        });
    }

    /// Counts an entity that we have sent against its new zone's room, until that zone next speaks.
    pub fn reserve(&mut self, zone: ZoneId, entity: &Entity, live: bool) {
        let weight = if live { entity.weight() } else { 0 };
        let room = &mut self.neighbours[zone.index()].room;
        *room = room.map(|free| free.saturating_sub(weight));
    }

    /// Drops the copy of an entity that has arrived here.
    pub fn forget_entity(&mut self, zone: ZoneId, entity: &Entity) {
        let leave = Change::Leave { id: entity.id, crossings: entity.crossings + 1, to: None };
        let cell = entity.transform.position.chunk();
        _ = self.replica.apply(&ServerMessage::Changes { zone, cell, changes: vec![leave] });
    }
}

impl Beyond for Strip {
    fn is_open(&self, zone: ZoneId, entity: Option<&Entity>) -> bool {
        let Neighbour { up, takes_mail, room, .. } = self.neighbours[zone.index()];
        let fits = |entity: &Entity| entity.weight() <= room[usize::from(entity.avatar.is_none())];
        up && takes_mail && entity.is_none_or(fits)
    }

    fn takes_mail(&self, zone: ZoneId) -> bool {
        self.neighbours[zone.index()].takes_mail
    }

    fn block(&self, at: BlockPos) -> Result<Name, Fault> {
        self.touch(at.chunk());
        self.replica.block(at).ok_or_else(|| {
            let up = self.neighbours[self.map.owner(at.chunk()).index()].up;
            if up { Fault::Needs(at.chunk()) } else { Fault::Wall }
        })
    }

    fn block_entity(&self, at: BlockPos) -> Result<Option<&Contents>, Fault> {
        self.block(at).map(|_| self.replica.block_entity(at))
    }

    fn entity(&self, id: EntityId) -> Option<(ZoneId, &Entity)> {
        self.replica.entity(id).map(|seen| (seen.zone, &seen.entity))
    }

    fn in_cell(&self, cell: ChunkPos) -> Result<Vec<&Entity>, Fault> {
        self.touch(cell);
        let mut holders = self.other_holders(cell).map(|zone| &self.neighbours[zone.index()]);
        if holders.any(|holder| holder.up && !holder.watchers.holds(cell, ())) {
            return Err(Fault::Needs(cell));
        }
        Ok(self.replica.in_cell(cell).map(|seen| &seen.entity).collect())
    }
}
