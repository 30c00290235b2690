//! The bot for fault drills.

use super::Builder;
use crate::{Action, GIFT, Input};
use everzone_client::{
    Answer, Replica, Welcome,
    bots::{Bot, Decision, Get, Seat},
};
use glam::{DVec2, Vec3Swizzles};

/// Past a zone's margin, so that it crosses by walking as well as by acting over a border.
const ROAM_M: f64 = 16.0;

/// Fetches the town's gift, and then builds and carries items around wherever it is teleported.
pub struct Carrier {
    builder: Builder,
    has_asked_for_gift: bool,
    has_gift: bool,
    was_at: Option<DVec2>,
}

impl Carrier {
    pub fn new(seat: Seat) -> Self {
        let builder = Builder::new(seat);
        Self { builder, has_asked_for_gift: false, has_gift: false, was_at: None }
    }
}

impl Bot for Carrier {
    type Action = Action;
    type Input = Input;

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Action, Input> {
        if !std::mem::replace(&mut self.has_asked_for_gift, true) {
            return Decision { action: Some(Action::GoToTown {}), input: None };
        }
        if let Some(at) = replica.entity(me.entity).map(|seen| seen.entity.position().xz())
            && self.was_at.replace(at).is_none_or(|was| was.distance(at) > 2.0 * ROAM_M)
        {
            self.builder.tether(at, ROAM_M);
        }
        self.builder.decide(me, replica)
    }

    fn answered(&mut self, action: Action, answer: Option<Answer>) {
        match action {
            Action::GoToTown {} => self.has_gift = matches!(answer, Some(Ok(_))),
            action => self.builder.answered(action, answer),
        }
    }

    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        let gifts = if self.has_gift { &GIFT[..] } else { &[] };
        self.builder.ledger().audit(self.builder.name(), gifts, get)
    }
}
