//! Where entities are kept: live ones in slots with a grid over them, and saved ones aside.

use crate::{Account, Author, ChunkPos, Contents, Entity, EntityId, Transform, ZoneId, ZoneMap};
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// A live entity's place in its zone. It is reused, so it is never part of the state.
pub type Slot = u32;

/// The budget for dynamic entities. A bone takes a slot too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots {
    pub total: u32,
    /// The part that only players may take, so that litter cannot lock them out.
    pub for_players: u32,
}

struct Live {
    entity: Entity,
    /// It stands on another zone's ground.
    abroad: bool,
}

pub(crate) struct Store {
    zone: ZoneId,
    map: ZoneMap,
    slots: Vec<Option<Live>>,
    free: Vec<Slot>,
    /// Static entities are indexed apart, so that their number does not slow the rest.
    index: [FxHashMap<EntityId, Slot>; 2],
    /// The live entity that is being updated, which is found without the index.
    pub subject: Option<(EntityId, Slot)>,
    grid: FxHashMap<ChunkPos, Vec<Slot>>,
    /// Offline players, and arrivals that wait for a slot.
    pub saved: BTreeMap<EntityId, Entity>,
    /// Of their contents.
    pub saved_bytes: usize,
    pub dynamic: BTreeMap<EntityId, Slot>,
    pub active: BTreeMap<EntityId, Slot>,
    /// `active` as a list, until it changes.
    roll: Option<Arc<[(EntityId, Slot)]>>,
    /// Entities, live or saved, that are past the margin and due to cross.
    pub strays: BTreeSet<EntityId>,
    pub statics: u32,
    /// Slots taken by players, and by everything else.
    pub taken: [u32; 2],
    /// Slots taken by what each player has spawned, and how many of those are instances of assets.
    pub spawned: BTreeMap<Account, u32>,
    pub instances: u32,
}

impl Store {
    pub fn new(zone: ZoneId, map: ZoneMap) -> Self {
        Self {
            zone,
            map,
            slots: Vec::new(),
            free: Vec::new(),
            index: Default::default(),
            subject: None,
            grid: FxHashMap::default(),
            saved: BTreeMap::new(),
            saved_bytes: 0,
            dynamic: BTreeMap::new(),
            active: BTreeMap::new(),
            roll: None,
            strays: BTreeSet::new(),
            statics: 0,
            taken: [0; 2],
            spawned: BTreeMap::new(),
            instances: 0,
        }
    }

    #[inline]
    pub fn slot(&self, id: EntityId) -> Option<Slot> {
        match self.subject {
            Some((subject, slot)) if subject == id => Some(slot),
            _ => self.index[usize::from(id.is_static())].get(&id).copied(),
        }
    }

    #[inline]
    pub fn at(&self, slot: Slot) -> Option<&Entity> {
        Some(&self.slots.get(slot as usize)?.as_ref()?.entity)
    }

    #[inline]
    pub fn live(&self, id: EntityId) -> Option<&Entity> {
        self.at(self.slot(id)?)
    }

    #[inline]
    pub fn any(&self, id: EntityId) -> Option<&Entity> {
        self.live(id).or_else(|| self.saved.get(&id))
    }

    pub fn any_mut(&mut self, id: EntityId) -> &mut Entity {
        let entity = match self.slot(id) {
            Some(slot) => self.slots[slot as usize].as_mut().map(|live| &mut live.entity),
            None => self.saved.get_mut(&id),
        };
        entity.expect("the log names only entities that are here")
    }

    /// The active entities as they are now, in id order.
    pub fn roll(&mut self) -> Arc<[(EntityId, Slot)]> {
        let list = || self.active.iter().map(|(&id, &slot)| (id, slot)).collect();
        self.roll.get_or_insert_with(list).clone()
    }

    pub fn all(&self) -> impl Iterator<Item = &Entity> {
        self.slots.iter().flatten().map(|live| &live.entity).chain(self.saved.values())
    }

    pub fn in_cell(&self, cell: ChunkPos) -> impl Iterator<Item = (Slot, &Entity)> {
        let slots = self.grid.get(&cell).into_iter().flatten();
        slots.filter_map(|&slot| Some((slot, self.at(slot)?)))
    }

    pub fn room(&self, budget: Slots) -> [u32; 2] {
        let [players, others] = self.taken;
        let free = budget.total.saturating_sub(players + others);
        [free, free.min(budget.total.saturating_sub(budget.for_players + others))]
    }

    /// Notes whether an entity that now stands at `to` is a stray; returns whether it is abroad.
    fn place(&mut self, id: EntityId, to: Transform) -> bool {
        let abroad = self.map.owner(to.position.chunk()) != self.zone;
        if abroad && !self.map.keeps(self.zone, to.position) {
            self.strays.insert(id);
        } else {
            self.strays.remove(&id);
        }
        abroad
    }

    fn count_spawned(&mut self, entity: &Entity, sign: i32) {
        let (Author::Player(account), None) = (entity.origin.author, &entity.avatar) else {
            return;
        };
        let slots = self.spawned.entry(account).or_default();
        *slots = slots.strict_add_signed(sign * entity.weight() as i32);
        if *slots == 0 {
            self.spawned.remove(&account);
        }
        if entity.kind == Entity::INSTANCE {
            self.instances = self.instances.strict_add_signed(sign);
        }
    }

    pub fn insert(&mut self, entity: Entity) {
        let id = entity.id;
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as Slot - 1
        });
        let index = &mut self.index[usize::from(id.is_static())];
        assert!(index.insert(id, slot).is_none(), "entity {id} is here twice");
        self.grid.entry(entity.transform.position.chunk()).or_default().push(slot);
        if id.is_static() {
            self.statics += 1;
        } else {
            self.dynamic.insert(id, slot);
            self.taken[usize::from(entity.avatar.is_none())] += entity.weight();
            self.count_spawned(&entity, 1);
        }
        if entity.active {
            self.active.insert(id, slot);
            self.roll = None;
        }
        let abroad = self.place(id, entity.transform);
        self.slots[slot as usize] = Some(Live { entity, abroad });
    }

    pub fn remove(&mut self, id: EntityId) {
        self.subject = None;
        let index = &mut self.index[usize::from(id.is_static())];
        let slot = index.remove(&id).expect("the log removes only live entities");
        let entity = self.slots[slot as usize].take().expect("an indexed slot is full").entity;
        self.leave_cell(slot, entity.transform.position.chunk());
        self.free.push(slot);
        if self.dynamic.remove(&id).is_some() {
            self.taken[usize::from(entity.avatar.is_none())] -= entity.weight();
            self.count_spawned(&entity, -1);
        } else {
            self.statics -= 1;
        }
        if self.active.remove(&id).is_some() {
            self.roll = None;
        }
        self.strays.remove(&id);
    }

    pub fn change_contents(&mut self, id: EntityId, change: impl FnOnce(&mut Contents)) {
        if let Some(live) = self.slot(id).and_then(|slot| self.slots[slot as usize].as_mut()) {
            return change(&mut live.entity.contents);
        }
        let contents = &mut self.any_mut(id).contents;
        let before = contents.bytes();
        change(contents);
        self.saved_bytes = contents.bytes() + self.saved_bytes - before;
    }

    pub fn save(&mut self, entity: Entity) {
        self.place(entity.id, entity.transform);
        self.saved_bytes += entity.contents.bytes();
        self.saved.insert(entity.id, entity);
    }

    pub fn unsave(&mut self, id: EntityId) {
        let entity = self.saved.remove(&id).expect("the log removes only saved entities");
        self.saved_bytes -= entity.contents.bytes();
        self.strays.remove(&id);
    }

    fn leave_cell(&mut self, slot: Slot, cell: ChunkPos) {
        let slots = self.grid.get_mut(&cell).expect("a live entity is in the grid");
        let place = slots.iter().position(|&other| other == slot);
        slots.swap_remove(place.expect("a live entity is in its cell"));
        if slots.is_empty() {
            self.grid.remove(&cell);
        }
    }

    /// Moves a mobile entity, if it stays in one cell of this zone's ground.
    /// Returns its slot and where it was.
    #[inline(always)]
    pub fn move_within_cell(&mut self, id: EntityId, to: Transform) -> Option<(Slot, Transform)> {
        let slot = self.slot(id)?;
        let Live { entity, abroad } = self.slots[slot as usize].as_mut()?;
        let stays = !*abroad && entity.transform.position.chunk() == to.position.chunk();
        (stays && entity.is_mobile()).then(|| (slot, std::mem::replace(&mut entity.transform, to)))
    }

    pub fn set_transform(&mut self, id: EntityId, slot: Option<Slot>, to: Transform) {
        let Some(slot) = slot else {
            self.any_mut(id).transform = to;
            self.place(id, to);
            return;
        };
        let abroad = self.place(id, to);
        let live = self.slots[slot as usize].as_mut().expect("an indexed slot is full");
        let cells = [live.entity.transform, to].map(|transform| transform.position.chunk());
        (live.entity.transform, live.abroad) = (to, abroad);
        if cells[0] != cells[1] {
            self.leave_cell(slot, cells[0]);
            self.grid.entry(cells[1]).or_default().push(slot);
        }
    }
}
