//! Finds, spawns, moves and despawns entities.

use super::bodies::FLIGHT;
use crate::{
    Entity, EntityId, Entry, Fault, Outcome, Pose, Position, Presence, Rotation, Spawn, Transform,
    Unit,
    limits::{LIMB_M, UNIT_ENTRIES},
};
use glam::DVec3;

impl Unit<'_> {
    /// A live entity, here or just past the border.
    #[inline]
    pub fn entity(&self, id: EntityId) -> Result<&Entity, Fault> {
        self.spend();
        match self.world.entity(id) {
            Some(entity) => Ok(entity),
            None => self.foreign_entity(id),
        }
    }

    #[cold]
    fn foreign_entity(&self, id: EntityId) -> Result<&Entity, Fault> {
        let (zone, entity) = self.beyond.entity(id).ok_or_else(|| self.not_here(id))?;
        self.consulted.set(Some(zone));
        Ok(entity)
    }

    #[cold]
    fn not_here(&self, id: EntityId) -> Fault {
        match (self.beyond.awaited(id), self.beyond.entity(id)) {
            (Some(cell), _) => self.interrupt(Fault::Needs(cell)),
            (None, Some((zone, _))) => self.interrupt(Fault::Foreign(zone)),
            (None, None) => format!("there is no entity {id} here").into(),
        }
    }

    /// An entity, live or saved, that the unit is about to change.
    #[inline]
    pub(super) fn own_entity(&self, id: EntityId) -> Result<&Entity, Fault> {
        self.world.held(id).ok_or_else(|| self.not_here(id))
    }

    /// Adds an entity, anywhere in the world. A full zone refuses it.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<EntityId, Fault> {
        let entity = spawn.build()?;
        if self.is_walled(&entity, entity.transform.position)? {
            return Err(self.interrupt(Fault::Wall));
        }
        if !self.world.has_room(entity.weight(), false) {
            return Err("this part of the world has no room for more entities".into());
        }
        self.add_entity(entity, Presence::Live)
    }

    /// Slots of this zone that are taken by what the unit's [author](Self::author) has spawned.
    pub fn spawned(&self) -> u32 {
        self.author().and_then(|it| self.world.store.spawned.get(&it).copied()).unwrap_or(0)
    }

    /// Spawns in the zone that owns the position. An action from elsewhere is run again there.
    pub fn spawn_at_owner(&mut self, spawn: Spawn) -> Result<EntityId, Fault> {
        let at = spawn.clone().build()?.transform.position;
        let plan = &self.world.plan;
        plan.map.check(at.block())?;
        match plan.map.owner(at.chunk()) {
            zone if zone == plan.zone => self.spawn(spawn),
            zone => Err(self.interrupt(Fault::Foreign(zone))),
        }
    }

    pub(crate) fn add_entity(
        &mut self,
        mut entity: Entity,
        after: Presence,
    ) -> Result<EntityId, Fault> {
        self.world.plan.map.check(entity.transform.position.block())?;
        let id = EntityId::new(self.world.plan.zone, self.world.serial);
        self.world.serial += u64::from(entity.weight());
        (entity.id, entity.origin) = (id, self.blame.origin);
        self.write(Entry::Entity { entity: Box::new(entity), before: Presence::Nowhere, after })?;
        Ok(id)
    }

    /// Removes an entity, which must hold no items and be no player.
    pub fn despawn(&mut self, id: EntityId) -> Outcome {
        let entity = self.own_entity(id)?;
        if entity.avatar.is_some() {
            return Err("a player cannot be despawned".into());
        }
        if !entity.contents.inventory.is_empty() {
            return Err(format!("entity {id} still holds items").into());
        }
        let (entity, before) = (Box::new(entity.clone()), self.world.presence(id));
        self.write(Entry::Entity { entity, before, after: Presence::Nowhere })
    }

    /// Whether `to` is past the margin, on the ground of a zone that cannot take the entity.
    fn is_walled(&self, entity: &Entity, to: Position) -> Result<bool, Fault> {
        let plan = &self.world.plan;
        plan.map.check(to.block())?;
        let owner = plan.map.owner(to.chunk());
        if owner == plan.zone {
            return Ok(false);
        }
        let presence = self.world.presence(entity.id);
        // An entity that is being spawned has no id yet, which would read as a static one.
        if presence != Presence::Nowhere && entity.id.is_static() {
            return Err(format!("static entity {} cannot move that far", entity.id).into());
        }
        let needs_slot = presence != Presence::Saved;
        Ok(!plan.map.keeps(plan.zone, to)
            && !self.beyond.is_open(owner, needs_slot.then_some(entity)))
    }

    /// Moves and turns an entity. At a zone that is down or full it only turns.
    ///
    /// For a player or an active entity this is motion, of which a crash may lose a second.
    #[inline]
    pub fn move_to(&mut self, id: EntityId, position: DVec3, rotation: Rotation) -> Outcome {
        self.spend();
        let after = Transform::checked(position, rotation)?;
        // The hottest setter. Nearly every move is motion within one cell, which needs no `write`.
        if self.world.plan.map.has_block(after.position.block())
            && self.world.log.entries.len() - self.first_entry < UNIT_ENTRIES
            && let Some((slot, before)) = self.world.store.move_within_cell(id, after)
        {
            if before != after {
                self.world.log.push_motion(id, slot, before, after);
            }
            return Ok(());
        }
        self.move_anywhere(id, after)
    }

    #[cold]
    fn move_anywhere(&mut self, id: EntityId, mut after: Transform) -> Outcome {
        let entity = self.own_entity(id)?;
        if self.is_walled(entity, after.position)? {
            after.position = entity.transform.position;
        }
        let edit = self.world.slot(id).is_none() || !entity.is_mobile();
        match entity.transform {
            before if before == after => Ok(()),
            before => self.write(Entry::Move { id, before, after, edit }),
        }
    }

    /// Moves an entity to anywhere in the world, as an edit.
    pub fn teleport(&mut self, id: EntityId, position: DVec3) -> Outcome {
        let (entity, position) = (self.own_entity(id)?, Position::from_metres(position)?);
        if self.is_walled(entity, position)? {
            return Err(self.interrupt(Fault::Wall));
        }
        let before = entity.transform;
        self.unset(id, FLIGHT)?;
        self.write(Entry::Move { id, before, after: Transform { position, ..before }, edit: true })
    }

    /// Sets all the bones of a humanoid. It refuses a bone further than 4 m along any axis.
    pub fn set_pose(&mut self, id: EntityId, pose: &Pose) -> Outcome {
        let entity = self.own_entity(id)?;
        if entity.bones == 0 || !entity.is_mobile() || self.world.entity(id).is_none() {
            return Err(format!("entity {id} has no bones that can move").into());
        }
        let reach = (LIMB_M * Position::PER_METRE) as u32;
        if pose.0.iter().flat_map(|bone| bone.position.0).any(|axis| axis.unsigned_abs() > reach) {
            return Err(format!("a bone may be at most {LIMB_M} m from its entity").into());
        }
        self.check_budget()?;
        let entity = self.world.store.any_mut(id);
        for (bone, after) in (0..).zip(pose.0) {
            let after = Transform { rotation: after.rotation.wrapped(), ..after };
            let before = entity.bone(bone);
            if before != after {
                entity.set_bone(bone, after);
                self.world.log.push(Entry::Pose { id, bone, before, after });
            }
        }
        Ok(())
    }

    /// Sets a bone's transform, relative to its entity. This is motion.
    pub fn pose(&mut self, id: EntityId, bone: u8, offset: DVec3, rotation: Rotation) -> Outcome {
        let entity = self.own_entity(id)?;
        if bone >= entity.bones || !entity.is_mobile() || self.world.entity(id).is_none() {
            return Err(format!("entity {id} has no bone {bone} that can move").into());
        }
        let after = Transform::checked(offset, rotation)?;
        match entity.bone(bone) {
            before if before == after => Ok(()),
            before => self.write(Entry::Pose { id, bone, before, after }),
        }
    }
}
