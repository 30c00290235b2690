//! A zone's copy of the cells just past its border, fed by its neighbours' replication.

use everzone_protocol::{
    Piece, Replica, Seen, Watchers,
    link::{Frame, ToZone},
    play::{Encoding, ServerMessage},
    view::{Change, EntityView},
};
use everzone_world::{
    Beyond, BlockPos, ChunkPos, Contents, Entity, EntityId, Fault, Name, Outcome, Slot, ZoneId,
    ZoneMap,
};
use rustc_hash::FxHashMap;
use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

#[derive(Default)]
struct Neighbour {
    up: bool,
    takes_mail: bool,
    /// If for a rewind, it has no room either, so only a new player's saved avatar may go there.
    walled: bool,
    crowded: bool,
    /// Free slots, for a player and for anything else.
    room: [u32; 2],
    /// Slots that what we have sent it will take.
    promised: u32,
    watchers: Watchers<()>,
}

impl Neighbour {
    fn room(&self) -> [u32; 2] {
        self.room.map(|free| free.saturating_sub(self.promised))
    }
}

pub(crate) struct Strip {
    zone: ZoneId,
    map: ZoneMap,
    neighbours: FxHashMap<ZoneId, Neighbour>,
    replica: Replica,
    /// Each copied cell, and the seconds since it was last read.
    unused_s: FxHashMap<ChunkPos, Cell<u64>>,
    /// Cells around a recent crossing that have been asked for, and have not come yet.
    awaited: BTreeSet<ChunkPos>,
    /// Cells that this tick's queries lacked. One query may lack many.
    pub missed: RefCell<BTreeSet<ChunkPos>>,
    /// Recent arrivals' crossing counts, and the seconds since. Older news of them may still come.
    arrivals: FxHashMap<EntityId, (u32, u64)>,
}

impl Strip {
    pub fn new(zone: ZoneId, map: ZoneMap) -> Self {
        let neighbours = map.zones().map(|zone| (zone, Neighbour::default())).collect();
        let (replica, unused_s, awaited, missed, arrivals) = Default::default();
        Self { zone, map, neighbours, replica, unused_s, awaited, missed, arrivals }
    }

    fn neighbour(&mut self, zone: ZoneId) -> &mut Neighbour {
        self.neighbours.get_mut(&zone).expect("it is on the map")
    }

    fn other_holders(&self, cell: ChunkPos) -> impl Iterator<Item = ZoneId> + use<> {
        let here = self.zone;
        self.map.holders(cell).into_iter().filter(move |&zone| zone != here)
    }

    /// Returns whether the cell is being copied.
    fn touch(&self, cell: ChunkPos) -> bool {
        self.unused_s.get(&cell).map(Cell::take).is_some()
    }

    /// Whether every zone that is up has sent what it holds in a cell.
    fn has(&self, cell: ChunkPos) -> bool {
        let mut holders = self.other_holders(cell).map(|zone| &self.neighbours[&zone]);
        holders.all(|holder| !holder.up || holder.watchers.holds(cell, ()))
    }

    /// Starts copying what other zones hold in a cell.
    pub fn want(&mut self, cell: ChunkPos) {
        if !self.touch(cell) {
            self.unused_s.insert(cell, Cell::new(0));
            self.replica.watch(cell);
            for zone in self.other_holders(cell) {
                self.neighbour(zone).watchers.watch(cell, ());
            }
        }
    }

    /// Call once a second.
    pub fn drop_unused(&mut self, after_s: u64) {
        self.replica.expire();
        self.arrivals.retain(|_, (_, age_s)| {
            *age_s += 1;
            *age_s < after_s
        });
        let stale =
            self.unused_s.extract_if(|_, unused| unused.replace(unused.get() + 1) >= after_s);
        for (cell, _) in stale.collect::<Vec<_>>() {
            self.replica.forget(cell);
            self.awaited.remove(&cell);
            for zone in self.other_holders(cell) {
                self.neighbour(zone).watchers.unwatch(cell, ());
            }
        }
    }

    pub fn set_state(&mut self, zone: ZoneId, up: bool, takes_mail: bool, promised: u32) {
        let neighbour = self.neighbour(zone);
        (neighbour.up, neighbour.takes_mail, neighbour.promised) = (up, takes_mail, promised);
    }

    /// The copy is kept meanwhile: stale ground is better to stand on than none.
    pub fn link_lost(&mut self, zone: ZoneId) {
        self.neighbours.entry(zone).and_modify(|it| it.watchers.reset());
    }

    pub fn take_request(&mut self, zone: ZoneId) -> Option<ToZone> {
        self.neighbours.get_mut(&zone)?.watchers.take_request()
    }

    pub fn receive(&mut self, zone: ZoneId, frame: &Frame) {
        let Some(neighbour) = self.neighbours.get_mut(&zone) else { return };
        (neighbour.room, neighbour.walled) = (frame.room, frame.walled);
        neighbour.crowded = frame.crowded;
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
        let awaited = std::mem::take(&mut self.awaited).into_iter();
        self.awaited = awaited.filter(|&cell| !self.has(cell)).collect();
    }

    pub fn is_any_crowded(&self) -> bool {
        self.neighbours.values().any(|it| it.crowded)
    }

    /// Whether a zone has room for a thing as well as for a player of this weight.
    pub fn fits_beside(&self, zone: ZoneId, thing: &Entity, player: u32) -> bool {
        let [for_players, for_things] = self.neighbours[&zone].room();
        thing.weight() <= for_things && thing.weight() + player <= for_players
    }

    /// Takes note of a live entity that has been sent to a zone. While it is in the mail it counts
    /// against that zone's room, and stays in sight.
    pub fn see_off(&mut self, zone: ZoneId, entity: &Entity) {
        self.neighbour(zone).promised += entity.weight();
        let (id, crossings, cell) =
            (entity.id, entity.crossings, entity.transform.position.chunk());
        if self.map.holders(cell).contains(&self.zone) {
            self.look_around(cell);
            let enter = Change::Enter(Box::new(EntityView::of(Slot::MAX, entity)));
            let changes = vec![enter, Change::Leave { id, crossings, to: Some(cell) }];
            _ = self.replica.apply(&ServerMessage::Changes { zone, cell, changes });
        }
    }

    /// Takes note of an entity that is arriving here, which outdates every copy of it so far.
    pub fn welcome(&mut self, entity: &Entity) {
        self.arrivals.insert(entity.id, (entity.crossings + 1, 0));
        let cell = entity.transform.position.chunk();
        if self.map.holders(cell).contains(&self.zone) {
            self.look_around(cell);
        }
    }

    fn is_current(&self, seen: &Seen) -> bool {
        let arrival = self.arrivals.get(&seen.entity.id);
        arrival.is_none_or(|&(crossings, _)| crossings <= seen.entity.crossings)
    }

    /// A crossing puts a border between an entity and those near it, which may refer to it.
    fn look_around(&mut self, centre: ChunkPos) {
        for cell in centre.around(1) {
            if self.map.has_chunk(cell) {
                self.want(cell);
                self.awaited.extend((!self.has(cell)).then_some(cell));
            }
        }
    }
}

impl Beyond for Strip {
    fn is_open(&self, zone: ZoneId, entity: Option<&Entity>) -> bool {
        let neighbour @ &Neighbour { up, takes_mail, .. } = &self.neighbours[&zone];
        let room = neighbour.room();
        let fits = |entity: &Entity| entity.weight() <= room[usize::from(entity.avatar.is_none())];
        up && takes_mail && entity.is_none_or(fits)
    }

    fn takes_mail(&self, zone: ZoneId) -> bool {
        self.neighbours[&zone].takes_mail && !self.neighbours[&zone].walled
    }

    fn block(&self, at: BlockPos) -> Result<Name, Fault> {
        self.touch(at.chunk());
        self.replica.block(at).ok_or_else(|| {
            let up = self.neighbours[&self.map.owner(at.chunk())].up;
            if up { Fault::Needs(at.chunk()) } else { Fault::Wall }
        })
    }

    fn block_entity(&self, at: BlockPos) -> Result<Option<&Contents>, Fault> {
        self.block(at).map(|_| self.replica.block_entity(at))
    }

    fn entity(&self, id: EntityId) -> Option<(ZoneId, &Entity)> {
        let seen = self.replica.entity(id).filter(|seen| self.is_current(seen))?;
        self.touch(seen.entity.transform.position.chunk());
        Some((seen.zone, &seen.entity))
    }

    fn awaited(&self, id: EntityId) -> Option<ChunkPos> {
        match self.replica.entity(id).filter(|seen| self.is_current(seen)) {
            Some(seen) => seen.is_leaving().then(|| seen.entity.transform.position.chunk()),
            None => self.awaited.iter().copied().find(|&cell| !self.has(cell)),
        }
    }

    fn in_cell(&self, cell: ChunkPos) -> Result<Vec<&Entity>, Fault> {
        self.touch(cell);
        if !self.has(cell) {
            self.missed.borrow_mut().insert(cell);
            return Err(Fault::Needs(cell));
        }
        Ok(self
            .replica
            .in_cell(cell)
            .filter(|seen| self.is_current(seen))
            .map(|seen| &seen.entity)
            .collect())
    }
}
