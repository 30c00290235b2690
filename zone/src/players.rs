//! Each tick's turn for each player: their actions in order, then their input.

use crate::{
    Zone,
    limits::{ACTIONS_PER_TICK, DETOURS, ERRAND_S},
    seats::SeatId,
};
use everzone_protocol::{
    limits::{ACTIONS_IN_FLIGHT, REASON_BYTES},
    link::{Act, Answer, PlayerNews},
    play::{Encoding, ServerMessage},
    pose,
    view::ContentsView,
};
use everzone_world::{
    AssetId, Audience, Entity, EntityId, Fault, Name, Outcome, Position, Slots, Spawn, Tick, Unit,
};

/// Ticks between checks that the ground around a player is at hand.
const LOOK_AHEAD_TICKS: u64 = 8;
/// How far out of its centre cell a player goes before their view follows, so that it cannot flap.
const VIEW_SLACK_M: i32 = 2;

impl Zone {
    pub(crate) fn hold_input(&mut self, seat_id: SeatId, seq: u32, json: &str) {
        let Some(seat) = self.seats.seats.get_mut(&seat_id) else { return };
        match self.rules.read_input(json) {
            Ok(input) => (seat.input, seat.fresh_seq) = (Some(input), Some(seq)),
            Err(fault) => self.tell_now(seat_id, None, clip(fault.to_string())),
        }
    }

    pub(crate) fn hold_pose(&mut self, seat: SeatId, data: &[u8]) {
        let Some(seat) = self.seats.seats.get_mut(&seat) else { return };
        let (held, is_fresh) = seat.pose.get_or_insert_default();
        // The gateway has checked it.
        if let Some(pose) = pose::apply(held, data) {
            (**held, *is_fresh) = (pose, true);
        }
    }

    pub(crate) fn queue_action(&mut self, seat_id: SeatId, id: u64, act: Act) {
        let busy = self.refusal();
        let Some(seat) = self.seats.seats.get_mut(&seat_id) else { return };
        let full = seat.actions.len() >= ACTIONS_IN_FLIGHT;
        match busy.or(full.then_some("too many actions are waiting")) {
            Some(why) => self.tell_now(seat_id, Some(id), format!("{why}; send it again later")),
            None => seat.actions.push_back((id, act)),
        }
    }

    /// Players take their turns in id order.
    pub(crate) fn play(&mut self) {
        let (grace, time) = (self.settings.logout_grace_s * self.hz(), self.world.time());
        let first_grace = grace.max(ERRAND_S * self.hz());
        let is_paused = self.paused_at().is_some();
        let mut turns = Vec::with_capacity(self.seats.online.len());
        for (&player, online) in &mut self.seats.online {
            online.seat.take_if(|seat| !self.seats.seats.contains_key(seat));
            online.idle += u64::from(online.seat.is_none());
            let grace = if online.was_seated { grace } else { first_grace };
            if online.seat.is_some() || online.idle > grace && !is_paused {
                turns.push((player, online.seat));
            }
        }
        for (player, seat) in turns {
            let Some(seat) = seat else {
                self.log_out(player);
                continue;
            };
            self.world.set_muted(self.seats.seats.get(&seat).is_some_and(|it| it.is_muted));
            for _ in 0..ACTIONS_PER_TICK {
                if !self.next_action(player, seat) {
                    break;
                }
            }
            if !is_paused && !self.is_passing(player) {
                self.apply_input(player, seat);
                self.apply_pose(player, seat);
            }
            self.world.set_muted(false);
            if (player.0 / 8).wrapping_add(time) % LOOK_AHEAD_TICKS == 0 {
                self.load_around(player);
            }
        }
    }

    /// Returns whether it answered one, so that another may follow.
    fn next_action(&mut self, player: EntityId, seat: SeatId) -> bool {
        let queue = self.seats.seats.get_mut(&seat).map(|seat| &mut seat.actions);
        let Some((id, act)) = queue.and_then(|actions| actions.pop_front()) else { return false };
        let last_id = self.answers.last_id(player);
        let news = if id <= last_id {
            PlayerNews::Answer { id, answer: self.answers.recall(player, id) }
        } else if id > last_id + 1 {
            let reason = format!("action {id} is out of order: the next id is {}", last_id + 1);
            PlayerNews::Error { id: Some(id), reason }
        } else if let Some(answer) = self.attempt(player, id, &act) {
            self.answers.record(player, answer.clone());
            PlayerNews::Answer { id, answer }
        } else {
            // If the player has crossed, the seat is gone, and their gateway sends it again.
            if let Some(seat) = self.seats.seats.get_mut(&seat) {
                seat.actions.push_front((id, act));
            }
            return false;
        };
        self.seats.news.push((seat, news));
        // The next action is for wherever this one has sent the player.
        self.grant_wishes();
        true
    }

    /// None if the action must wait for a chunk, or has taken the player to another zone.
    fn attempt(&mut self, player: EntityId, id: u64, act: &Act) -> Option<Answer> {
        if let Some(Tick(shown)) = self.paused_at().filter(|_| *act != Act::LeaveMatch) {
            return Some(Answer::Refused(format!(
                "the zone is paused at tick {shown} for a rewind"
            )));
        }
        let detours = self.standings.get(&player).map_or(0, |standing| standing.detours);
        let mut outcome = self.run_action(player, id, act, detours == 0);
        if let Err(Fault::Foreign(zone)) = outcome {
            if detours < DETOURS && self.can_take(zone, player) {
                self.make_detour(player, zone);
                return None;
            } else if detours == 0 {
                // It may only have wanted to make sure of a refusal, whose own reason is better.
                outcome = self.run_action(player, id, act, false);
            }
        }
        let answer = match outcome {
            Ok(()) => Answer::Ack(self.world.tick()),
            Err(Fault::Needs(_)) => return None,
            Err(Fault::Foreign(_)) if detours < DETOURS => Answer::Refused(Fault::Wall.to_string()),
            Err(fault @ Fault::Panicked(_)) => {
                self.world.report("action", Some(player.into()), Err(fault));
                Answer::Refused("the game failed on this action, and nothing changed".into())
            }
            Err(fault) => Answer::Refused(clip(fault.to_string())),
        };
        if detours > 0 {
            self.standings.edit(player).detours = 0;
            self.errands.remove(&player);
        }
        Some(answer)
    }

    fn run_action(&mut self, player: EntityId, id: u64, act: &Act, first_try: bool) -> Outcome {
        let mut blame = self.blame_player(player, "action");
        blame.origin.action = id;
        let key = player.0 ^ id.rotate_right(16);
        let Slots { total, for_players } = self.world.plan().slots;
        // However many players join in, the game keeps half of what is not for players.
        let is_littered = 2 * self.world.instance_count() >= total.saturating_sub(for_players);
        let carry_out = |unit: &mut Unit| match act {
            Act::Game(json) => self.rules.action(unit, player, json),
            Act::LeaveMatch => unit.leave_match(player),
            Act::Refuse(reason) => Err(reason.as_str().into()),
            Act::InstanceAsset { asset, position } => {
                unit.cause(Name::new("instance_asset"));
                unit.spawn_at_owner(instance(*asset, *position))?;
                if is_littered {
                    return Err("this part of the world has no room for more instances".into());
                }
                self.rules.allow_instance(unit, player, *asset, position.metres())
            }
        };
        let most = self.settings.spawns_per_player.unwrap_or(u32::MAX);
        self.world.act(&self.strip, blame, key, first_try, |unit| {
            let before = unit.spawned();
            carry_out(unit)?;
            if unit.spawned() > before.max(most) {
                return Err(format!(
                    "one player may spawn {most} entities in this part of the world"
                )
                .into());
            }
            Ok(())
        })
    }

    fn apply_input(&mut self, player: EntityId, seat_id: SeatId) {
        const INPUT: Name = Name::new("input");
        let Some(seat) = self.seats.seats.get_mut(&seat_id) else { return };
        let (Some(input), Some(entity)) = (&seat.input, self.world.entity(player)) else { return };
        let blame = entity.origin.by(INPUT);
        match self
            .world
            .run(&self.strip, blame, !player.0, |unit| self.rules.input(unit, player, input))
        {
            Err(Fault::Needs(_)) => return,
            // Held, it would fail again every tick.
            Err(fault @ (Fault::Panicked(_) | Fault::Foreign(_))) => {
                let has_failed = self.world.follow_or_report("input", player, Err(fault));
                seat.input.take_if(|_| has_failed);
            }
            // Only once, since a player can cause it at will.
            Err(fault @ Fault::Refused(_)) if !std::mem::replace(&mut seat.was_refused, true) => {
                self.world.report("input", Some(player.into()), Err(fault));
            }
            Ok(()) | Err(_) => {}
        }
        let applied = seat.fresh_seq.take().map(|seq| (seat_id, PlayerNews::InputApplied(seq)));
        self.seats.news.extend(applied);
    }

    fn apply_pose(&mut self, player: EntityId, seat_id: SeatId) {
        const POSE: Name = Name::new("pose");
        let held = self.seats.seats.get_mut(&seat_id).and_then(|seat| seat.pose.as_mut());
        let (Some((pose, is_fresh @ true)), Some(entity)) = (held, self.world.entity(player))
        else {
            return;
        };
        let (blame, key) = (entity.origin.by(POSE), player.0.rotate_left(1));
        let outcome =
            self.world.run(&self.strip, blame, key, |unit| self.rules.pose(unit, player, pose));
        *is_fresh = matches!(outcome, Err(Fault::Needs(_)));
        match outcome {
            Err(Fault::Refused(reason)) => self.tell_now(seat_id, None, clip(reason)),
            outcome => _ = self.world.report("pose", Some(player.into()), outcome),
        }
    }

    /// Adds each player's private state and view centre, where they changed, to the tick's news.
    pub(crate) fn tell_players(&mut self) {
        for player in self.replication.take_private() {
            let (Some(seat), Some(entity)) = (self.seats.seat_of(player), self.find_held(player))
            else {
                continue;
            };
            let you = ServerMessage::You(ContentsView::of(&entity.contents, Audience::Owner));
            self.seats.news.push((seat, PlayerNews::Message(Encoding::Cbor.encode(&you).into())));
        }
        for (&player, online) in &self.seats.online {
            let (Some(seat_id), Some(entity)) = (online.seat, self.find_held(player)) else {
                continue;
            };
            let at = entity.transform.position.block();
            let [low, high] =
                [-VIEW_SLACK_M, VIEW_SLACK_M].map(|by| at.offset([by, 0, by]).chunk());
            if let Some(seat) = self.seats.seats.get_mut(&seat_id)
                && !low.through(high).any(|cell| Some(cell) == seat.shown_cell)
            {
                seat.shown_cell = Some(at.chunk());
                self.seats.news.push((seat_id, PlayerNews::At(at.chunk())));
            }
        }
    }
}

pub(crate) fn instance(asset: AssetId, position: Position) -> Spawn {
    Spawn::new(Entity::INSTANCE, position.metres()).asset(asset)
}

fn clip(mut reason: String) -> String {
    reason.truncate(reason.floor_char_boundary(REASON_BYTES));
    reason
}
