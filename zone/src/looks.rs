//! Shows a zone from above, and lists its players. Each answer has a bounded cost.

use crate::{
    Zone,
    limits::{LOOK_BLOCKS, LOOK_ENTITIES, LOOK_SCENERY},
};
use everzone_journal::Built;
use everzone_protocol::look::{Figure, Layer, Look, Roll, Seen};
use everzone_world::{Account, ChunkPos, Entity, EntityId, World};

/// What the world shows of a look. The journal has yet to fill in the chunks that are not loaded.
#[derive(Clone, Default)]
pub(crate) struct Glimpse {
    seen: Seen,
    /// Their places in `seen`.
    unloaded: Vec<usize>,
}

impl Glimpse {
    pub fn of(world: &World, Look(layer, [first, last]): Look) -> Self {
        let cells = first.through(last);
        match layer {
            Layer::Blocks(skipped) => {
                let (map, zone) = (&world.plan().map, world.plan().zone);
                let own = cells.filter(|&at| map.has_chunk(at) && map.owner(at) == zone);
                Self::of_blocks(world, own.skip(skipped))
            }
            Layer::Scenery => {
                let all = cells.flat_map(|cell| world.in_cell(cell)).map(|(_, entity)| entity);
                Self::of_entities(all.filter(|it| it.id.is_static()), LOOK_SCENERY)
            }
            Layer::Entities => {
                let is_within = |entity: &&Entity| {
                    let ChunkPos(at) = entity.transform.position.chunk();
                    (0..2).all(|axis| (first.0[axis]..=last.0[axis]).contains(&at[axis]))
                };
                let within = world.dynamic_entities().map(|(_, entity)| entity).filter(is_within);
                let (players, rest): (Vec<_>, Vec<_>) = within.partition(|it| it.avatar.is_some());
                Self::of_entities(players.into_iter().chain(rest), LOOK_ENTITIES)
            }
        }
    }

    fn of_blocks(world: &World, mut chunks: impl Iterator<Item = ChunkPos>) -> Self {
        let (mut glimpse, mut blocks) = (Self::default(), 0);
        while blocks < LOOK_BLOCKS
            && let Some(at) = chunks.next()
        {
            let chunk = world.peek_chunk(at);
            let built = Vec::from_iter(chunk.iter().flat_map(|chunk| chunk.blocks.built()));
            blocks += built.len();
            glimpse.unloaded.extend(chunk.is_none().then_some(glimpse.seen.chunks.len()));
            glimpse.seen.chunks.push((at, built));
        }
        glimpse.seen.has_more = chunks.next().is_some();
        glimpse
    }

    fn of_entities<'a>(mut entities: impl Iterator<Item = &'a Entity>, limit: usize) -> Self {
        let figure = |entity: &Entity| Figure {
            id: entity.id,
            kind: entity.kind,
            position: entity.transform.position,
            player: entity.player(),
            asset: entity.asset.clone(),
        };
        let figures = entities.by_ref().take(limit).map(figure).collect();
        let seen = Seen { figures, has_more: entities.next().is_some(), ..Seen::default() };
        Self { seen, ..Self::default() }
    }

    pub fn unloaded(&self) -> Vec<ChunkPos> {
        self.unloaded.iter().map(|&nth| self.seen.chunks[nth].0).collect()
    }

    /// It ends where the journal's answer does.
    pub fn complete(mut self, stored: Vec<Built>) -> Seen {
        if let Some(&unread) = self.unloaded.get(stored.len()) {
            self.seen.chunks.truncate(unread);
            self.seen.has_more = true;
        }
        for (nth, built) in self.unloaded.into_iter().zip(stored) {
            self.seen.chunks[nth].1 = built;
        }
        self.seen
    }
}

impl Zone {
    pub(crate) fn call_roll(&self, roll: Roll) -> Vec<(Account, EntityId)> {
        let Roll { prefix, after, online, limit } = roll;
        let has_prefix = |(account, _): &(Account, _)| {
            prefix.is_none_or(|it| account.name().as_str().starts_with(it.name().as_str()))
        };
        let is_new = |(account, _): &(Account, _)| Some(*account) > after;
        if online {
            let named = |&id| Some((self.find_held(id)?.avatar.as_ref()?.account, id));
            let all = self.seats.online.keys().filter_map(named);
            let mut found = Vec::from_iter(all.filter(has_prefix).filter(is_new));
            found.sort_unstable();
            found.truncate(limit);
            return found;
        }
        let from = match prefix.max(after) {
            Some(from) => self.accounts.range(from..),
            None => self.accounts.range(..),
        };
        let all = from.map(|(&account, known)| (account, known.player));
        all.take_while(has_prefix).filter(is_new).take(limit).collect()
    }
}
