//! Matches as a game sees them: the arena that one is played in, and the calls that run it.

use crate::{
    Account, Avatar, Data, Entity, EntityId, Fault, Game, Name, Origin, Outcome, Plan, Random,
    Rules, Slice, To, Unit, World, ZoneId, ZoneMap,
    limits::{CHUNK_M, ITEM_COUNT, OPTIONS_BYTES, WORLD_M},
    run::contain,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, sync::Arc};

/// The rules and ground of one match.
pub struct Arena {
    rules: Arc<dyn Rules>,
    size_m: u32,
}

impl Arena {
    /// `game` may be of another type than the open world's. `size_m` is a multiple of 16.
    pub fn new(game: impl Game, size_m: u32) -> Self {
        Self { rules: Arc::new(game), size_m }
    }
}

/// What a match was made with.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a>(&'a str);

impl Options<'_> {
    /// As the type that the game gives them. An error refuses the match.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, Fault> {
        crate::rules::read("set of options", self.0)
    }
}

impl Plan {
    /// The plan of a match that this zone makes. `options` is JSON.
    pub fn of_match(&self, zone: ZoneId, options: &str) -> Result<Self, Fault> {
        if options.len() > OPTIONS_BYTES {
            return Err(format!("a match's options are at most {OPTIONS_BYTES} bytes").into());
        }
        let Arena { rules, size_m } = contain(|| self.rules.arena(Options(options)))?;
        if !(1..=WORLD_M).contains(&size_m) || size_m % CHUNK_M as u32 != 0 {
            let reason = format!("an arena's size is a multiple of {CHUNK_M} up to {WORLD_M}");
            return Err(format!("{reason}, not {size_m}").into());
        }
        let map = ZoneMap::solo(size_m, zone);
        Ok(Self { rules, zone, map, static_entities: 0, ..self.clone() })
    }
}

/// What a finished unit has asked of its zone.
#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    StartMatch {
        id: ZoneId,
        host: Option<Account>,
        options: String,
    },
    EnterMatch {
        player: EntityId,
        id: ZoneId,
    },
    LeaveMatch {
        player: EntityId,
    },
    EndMatch,
    ShowSlice(Name),
    /// The entity's `hook` must change something that a neighbour has, so the entity should go there.
    Follow {
        id: EntityId,
        to: ZoneId,
        hook: &'static str,
    },
    Tell {
        to: To,
        name: Name,
        data: Data,
    },
}

/// The matches that a zone may still make.
#[derive(Clone, Copy, Debug)]
pub struct MatchRoom {
    pub next: ZoneId,
    pub free: usize,
}

/// What each player is to be sent when the match ends. As a slice, it goes back with a rewind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewards(pub BTreeMap<EntityId, BTreeMap<Name, u64>>);

impl Slice for Rewards {
    const ID: Name = Name::new("rewards");
}

impl World {
    pub fn take_wishes(&mut self) -> Vec<Wish> {
        std::mem::take(&mut self.wishes)
    }

    pub fn set_match_room(&mut self, room: MatchRoom) {
        self.match_room = room;
    }

    /// A fresh avatar for a player who enters this match. It has the id of the one that waits.
    pub fn stand_in(&self, id: EntityId, avatar: Avatar) -> Result<Entity, Fault> {
        let mut random = Random::keyed([self.plan.seed, self.plan.zone.0.into(), id.0]);
        let entity = contain(|| self.plan.rules.avatar(avatar.name, &mut random).build())?;
        self.plan.map.check(entity.transform.position.block())?;
        let (origin, avatar) = (Origin::player(avatar.account, 0), Some(Box::new(avatar)));
        Ok(Entity { id, origin, avatar, transient: false, ..entity })
    }
}

impl Unit<'_> {
    /// Makes a match from [`Game::arena`], with nobody in it yet. One with a host is recorded,
    /// and the host may rewind it.
    pub fn start_match(
        &mut self,
        host: Option<Account>,
        options: &impl Serialize,
    ) -> Result<ZoneId, Fault> {
        self.check_match(false)?;
        let MatchRoom { next, free } = self.world.match_room;
        let wishes = self.world.wishes.iter();
        let made = wishes.filter(|wish| matches!(wish, Wish::StartMatch { .. })).count();
        let id = (0..made).fold(next, |id, _| id.next_match());
        if made >= free || id.0 > ZoneId::LAST_MATCH {
            return Err("this zone cannot start another match now".into());
        }
        let options = serde_json::to_string(options).map_err(|error| error.to_string())?;
        self.world.plan.of_match(id, &options)?;
        self.wish(Wish::StartMatch { id, host, options }).map(|()| id)
    }

    /// Takes a player, from anywhere in the open world, into a match. Nothing comes of it if the
    /// match is over or they are in one already.
    pub fn enter_match(&mut self, player: EntityId, id: ZoneId) -> Outcome {
        self.check_match(false)?;
        let is_match = (ZoneId::FIRST_MATCH..=ZoneId::LAST_MATCH).contains(&id.0);
        if !is_match || !self.world.plan.map.has_zone(id.maker()) {
            return Err(format!("there is no match {id}").into());
        }
        self.wish(Wish::EnterMatch { player, id })
    }

    /// Sends a player of this match back to their avatar in the open world.
    pub fn leave_match(&mut self, player: EntityId) -> Outcome {
        self.check_match(true)?;
        self.wish(Wish::LeaveMatch { player })
    }

    /// Ends this match: [`Game::finish`] runs, and the players and their rewards go home.
    pub fn end_match(&mut self) -> Outcome {
        self.check_match(true)?;
        self.wish(Wish::EndMatch)
    }

    /// Has items minted for a player's avatar in the open world when this match ends.
    pub fn reward(&mut self, player: EntityId, item: Name, count: u64) -> Outcome {
        self.check_match(true)?;
        let Rewards(rewards) = self.slice_mut()?;
        let owed = rewards.get(&player).and_then(|items| items.get(&item)).unwrap_or(&0);
        let sum = owed.checked_add(count).filter(|&sum| count > 0 && sum <= ITEM_COUNT);
        let sum = sum.ok_or_else(|| format!("a reward is from 1 to {ITEM_COUNT} {item}"))?;
        rewards.entry(player).or_default().insert(item, sum);
        Ok(())
    }

    fn check_match(&self, wanted: bool) -> Outcome {
        match (self.world.plan.zone.is_match(), wanted) {
            (true, false) => Err("that cannot be done in a match".into()),
            (false, true) => Err("that can be done only in a match".into()),
            _ => Ok(()),
        }
    }
}
