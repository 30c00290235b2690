//! Reads and sets blocks and block entities.

use crate::{
    Audience, BlockPos, Chunk, Contents, Entry, Fault, Name, Outcome, Task, Unit, ZoneId,
    limits::BLOCK_KINDS,
};

/// Who holds a block.
pub(super) enum Ground<'a> {
    Here(&'a Chunk),
    There(ZoneId),
}

impl Unit<'_> {
    #[inline]
    pub(super) fn ground(&self, at: BlockPos) -> Result<Ground<'_>, Fault> {
        self.spend();
        let plan = &self.world.plan;
        plan.map.check(at)?;
        if let Some(chunk) = self.world.chunk(at.chunk()) {
            return Ok(Ground::Here(chunk));
        }
        match plan.map.owner(at.chunk()) {
            zone if zone == plan.zone => Err(self.interrupt(Fault::Needs(at.chunk()))),
            zone => Ok(Ground::There(zone)),
        }
    }

    /// The chunk of a block that the unit is about to change.
    pub(super) fn own_chunk(&self, at: BlockPos) -> Result<&Chunk, Fault> {
        match self.ground(at)? {
            Ground::Here(chunk) => Ok(chunk),
            Ground::There(zone) => Err(self.interrupt(Fault::Foreign(zone))),
        }
    }

    fn consult<T>(&self, zone: ZoneId, read: Result<T, Fault>) -> Result<T, Fault> {
        self.consulted.set(Some(zone));
        read.map_err(|fault| self.interrupt(fault))
    }

    /// Past the border, it reads the slightly stale copy of the neighbour.
    pub fn block(&self, at: BlockPos) -> Result<Name, Fault> {
        match self.ground(at)? {
            Ground::Here(chunk) => Ok(chunk.blocks.get(at.index())),
            Ground::There(zone) => self.consult(zone, self.beyond.block(at)),
        }
    }

    /// A block's fields and items, if it has any. Past a border, only the public ones.
    pub fn block_entity(&self, at: BlockPos) -> Result<Option<&Contents>, Fault> {
        match self.ground(at)? {
            Ground::Here(chunk) => Ok(chunk.block_entities.get(&at)),
            Ground::There(zone) => self.consult(zone, self.beyond.block_entity(at)),
        }
    }

    /// Replaces a block, and removes its block entity, which must hold no items.
    ///
    /// An action moves to the zone that has the block, and so does an entity's own hook for its first
    /// block. Otherwise one past a border is set a moment later, whatever is there by then.
    pub fn set_block(&mut self, at: BlockPos, block: Name) -> Outcome {
        let follower = self.follower.take();
        if let (Ground::There(zone), false) = (self.ground(at)?, self.follows_target)
            && !follower.is_some_and(|id| self.world.can_follow(id, zone))
        {
            return self.post(zone, 0, Task::Write { at, block });
        }
        let chunk = self.own_chunk(at)?;
        let (before, natural) = (chunk.blocks.get(at.index()), chunk.blocks.natural(at.index()));
        if before == block {
            return Ok(());
        }
        if !chunk.blocks.has_room_for(block) {
            return Err(format!("a chunk holds at most {BLOCK_KINDS} kinds of block").into());
        }
        if let Some(contents) = chunk.block_entities.get(&at) {
            if !contents.inventory.is_empty() {
                return Err(format!("the block at {at} still holds items").into());
            }
            let contents = Box::new(contents.clone());
            self.write(Entry::BlockEntity { at, contents, added: false })?;
        }
        let natural = [before == natural, block == natural];
        self.write(Entry::Block { at, before, after: block, natural })
    }

    /// Lets the block at `at` hold fields and items. `inventory` says who sees the items.
    pub fn add_block_entity(&mut self, at: BlockPos, inventory: Audience) -> Outcome {
        if self.own_chunk(at)?.block_entities.contains_key(&at) {
            return Err(format!("the block at {at} already has a block entity").into());
        }
        let contents = Box::new(Contents { inventory_audience: inventory, ..Contents::default() });
        self.write(Entry::BlockEntity { at, contents, added: true })
    }
}
