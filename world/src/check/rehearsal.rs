//! A zone's tick without the zone: the same units, in the same order, with the same keys.

use super::turn::{Turn, load, patiently};
use crate::{
    Account, Alone, Avatar, Blame, Digest, EntityId, Fault, HeldInput, Name, Origin, Outcome, Plan,
    Presence, Stored, Unit, Wish, World, limits::BONES,
};
use std::{collections::BTreeMap, rc::Rc};

/// What reaches a tick from outside.
pub(super) enum Cue {
    Join(Account, Name),
    Leave(EntityId),
    Act(EntityId, String),
    Input(EntityId, Rc<HeldInput>),
    Arrange(Rc<dyn Fn(&mut Unit) -> Outcome>),
}

pub(super) struct Played {
    /// One for each cue.
    pub answers: Vec<Outcome>,
    pub turns: Vec<Turn>,
    pub digest: Digest,
}

#[derive(Clone)]
struct Seat {
    account: Account,
    last_action: u64,
    input: Option<Rc<HeldInput>>,
}

/// What a zone keeps beside its world.
#[derive(Clone, Default)]
pub(super) struct Plumbing {
    seats: BTreeMap<EntityId, Seat>,
    started: bool,
    is_ending: bool,
    is_over: bool,
}

pub(super) struct Rehearsal {
    pub world: World,
    pub failures: Vec<String>,
    pub plumbing: Plumbing,
    /// Of the running tick.
    pub turns: Vec<Turn>,
}

impl Rehearsal {
    pub fn new(plan: Plan) -> Self {
        let mut world = World::new(plan, Stored::default());
        world.match_room.free = usize::MAX;
        Self::of(world, Plumbing::default())
    }

    pub fn of(world: World, plumbing: Plumbing) -> Self {
        Self { world, plumbing, failures: Vec::new(), turns: Vec::new() }
    }

    pub fn player(&self, account: Account) -> Option<EntityId> {
        self.plumbing.seats.iter().find(|(_, seat)| seat.account == account).map(|(&id, _)| id)
    }

    pub fn is_over(&self) -> bool {
        self.plumbing.is_over
    }

    pub fn tick(&mut self, cues: &[Cue]) -> Played {
        let mut answers = vec![Err("the player is not here".into()); cues.len()];
        if self.is_over() {
            self.world.begin_still_tick();
            answers.fill(Err("the match is over".into()));
        } else {
            self.world.begin_tick();
            self.play(cues, &mut answers);
        }
        let sealed = self.turn("the capture of slices".into(), |world| {
            world.seal();
            let broken = world.broken_slices().first_key_value();
            broken.map_or(Ok(()), |(id, fault)| Err(format!("slice {id}: {fault}").into()))
        });
        self.failures.extend(sealed.err().map(|fault| fault.to_string()));
        let (turns, digest) = (std::mem::take(&mut self.turns), self.world.census().digest());
        Played { answers, turns, digest }
    }

    fn play(&mut self, cues: &[Cue], answers: &mut [Outcome]) {
        self.world.take_wanted().into_iter().for_each(|at| _ = load(&mut self.world, at));
        if !std::mem::replace(&mut self.plumbing.started, true) {
            self.zone_hook("start", |rules, unit| rules.start(unit));
        }
        for (cue, answer) in cues.iter().zip(&mut *answers) {
            if let Cue::Arrange(change) = cue {
                let blame = Blame::world("arrange");
                *answer = self.run("the arrangement".into(), blame, 0, |_, unit| change(unit));
            }
        }
        for (cue, answer) in cues.iter().zip(&mut *answers) {
            if let Cue::Join(account, name) = *cue {
                *answer = self.join(Avatar { account, name });
            }
        }
        for player in self.plumbing.seats.keys().copied().collect::<Vec<_>>() {
            for (cue, answer) in cues.iter().zip(&mut *answers) {
                match cue {
                    _ if self.world.entity(player).is_none() => break,
                    Cue::Act(by, json) if *by == player => *answer = self.act(player, json),
                    Cue::Input(by, input) if *by == player => {
                        self.seat(player).input = Some(input.clone())
                    }
                    Cue::Leave(by) if *by == player => {
                        *answer = self.leave(player, Presence::Saved)
                    }
                    _ => {}
                }
            }
            self.apply_input(player);
        }
        self.zone_hook("tick", |rules, unit| rules.tick(unit));
        self.run_all("a scheduled update or message", |world| _ = world.run_timers(&Alone));
        self.run_all("an entity's update", |world| world.update_entities(&Alone));
        self.grant_wishes();
        if self.plumbing.is_ending {
            self.zone_hook("finish", |rules, unit| rules.finish(unit));
            let players: Vec<_> = self.plumbing.seats.keys().copied().collect();
            players.into_iter().for_each(|player| _ = self.leave(player, Presence::Nowhere));
            self.plumbing.is_over = true;
            self.world.take_wishes();
        }
    }

    fn seat(&mut self, player: EntityId) -> &mut Seat {
        self.plumbing.seats.get_mut(&player).expect("a player who has joined has a seat")
    }

    fn join(&mut self, avatar: Avatar) -> Outcome {
        let (account, zone) = (avatar.account, self.world.plan.zone);
        let (blame, mut known) =
            (Origin::player(account, 0).by(Name::new("join")), self.player(account));
        if known.is_none_or(|player| self.world.held(player).is_none()) {
            let serial = self.plumbing.seats.len() as u64 * (u64::from(BONES) + 1);
            self.turn(format!("{account}'s avatar"), |world| {
                if zone.is_match() {
                    let id = known.unwrap_or(EntityId::new(zone.maker(), serial));
                    world.admit(Box::new(world.stand_in(id, avatar)?), zone.maker(), false, blame);
                    known = Some(id);
                } else {
                    known = Some(world.create_player(&Alone, account, avatar.name)?);
                }
                Ok(())
            })?;
        }
        let player = known.filter(|&id| self.world.entity(id).is_none());
        let player = player.ok_or("the player is online already")?;
        self.plumbing.seats.entry(player).or_insert(Seat { account, last_action: 0, input: None });
        self.world.relocate(player, Presence::Live, blame);
        self.load_around(player);
        self.hook(format!("{account}'s join"), blame, player.0, |rules, unit| {
            rules.join(unit, player)
        })
    }

    fn leave(&mut self, player: EntityId, after: Presence) -> Outcome {
        let Some(origin) = self.world.held(player).map(|it| it.origin) else { return Ok(()) };
        let (blame, mut outcome) = (origin.by(Name::new("leave")), Ok(()));
        if self.world.entity(player).is_some() {
            let unit = format!("{}'s leave", self.seat(player).account);
            outcome = self.hook(unit, blame, player.0, |rules, unit| rules.leave(unit, player));
        }
        self.world.relocate(player, after, blame);
        self.seat(player).input = None;
        outcome
    }

    fn act(&mut self, player: EntityId, json: &str) -> Outcome {
        let seat = self.seat(player);
        seat.last_action += 1;
        let (account, id, rules) = (seat.account, seat.last_action, self.world.plan.rules.clone());
        let blame = Origin::player(account, id).by(Name::new("action"));
        let key = player.0 ^ id.rotate_right(16);
        let outcome = self.turn(format!("{account}'s action {json}"), |world| {
            patiently(world, |world| {
                world.act(&Alone, blame, key, false, |unit| rules.action(unit, player, json))
            })
        });
        self.grant_wishes();
        outcome
    }

    fn apply_input(&mut self, player: EntityId) {
        self.load_around(player);
        let Seat { account, input, .. } = self.seat(player).clone();
        let Some(input) = input else { return };
        let (unit, blame) =
            (format!("{account}'s input"), Origin::player(account, 0).by(Name::new("input")));
        let outcome =
            self.run(unit, blame, !player.0, |rules, unit| rules.input(unit, player, &input));
        if let Err(fault @ Fault::Panicked(_)) = outcome {
            self.failures.push(format!("{account}'s input: {fault}"));
            self.seat(player).input = None;
        }
    }

    fn load_around(&mut self, player: EntityId) {
        let centre = self.world.entity(player).map(|entity| entity.transform.position.chunk());
        centre.into_iter().flat_map(|it| it.around(1)).for_each(|at| _ = load(&mut self.world, at));
    }

    fn grant_wishes(&mut self) {
        while let wishes = self.world.take_wishes()
            && !wishes.is_empty()
        {
            wishes.into_iter().for_each(|wish| match wish {
                Wish::StartMatch { id, .. } => self.world.match_room.next = id.next_match(),
                Wish::LeaveMatch { player } if self.plumbing.seats.contains_key(&player) => {
                    _ = self.leave(player, Presence::Nowhere)
                }
                Wish::EndMatch => self.plumbing.is_ending = true,
                Wish::LeaveMatch { .. } | Wish::EnterMatch { .. } => {}
                Wish::ShowSlice(_) | Wish::Tell { .. } | Wish::Follow { .. } => {}
            });
        }
    }
}
