//! A bot for `wolves bots` and `wolves chaos`.

use crate::{Action, WOLF};
use everzone::{
    DVec2, Random,
    client::{
        Replica, Welcome,
        bots::{Bot, Decision, Seat},
    },
};

/// Runs about, and throws stones at the nearest wolf.
pub(super) struct Runner(Random);

impl Runner {
    pub fn new(seat: Seat) -> Self {
        Self(Random::keyed([seat.seed]))
    }
}

impl Bot for Runner {
    type Action = Action;
    type Input = [f64; 2];

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Action, [f64; 2]> {
        let action = replica.entity(me.entity).and_then(|me| {
            let wolves = replica.entities().filter(|it| it.entity.kind == WOLF);
            let wolves = wolves.map(|it| it.entity.position());
            let wolf = wolves.min_by_key(|it| it.distance(me.entity.position()) as u32)?;
            Some(Action::Throw { toward: [wolf.x, wolf.z] })
        });
        let way = DVec2::from_angle(self.0.fraction() * std::f64::consts::TAU);
        Decision { action, input: (self.0.below(8) == 0).then_some(way.into()) }
    }
}
