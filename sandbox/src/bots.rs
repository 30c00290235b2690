//! The sandbox's simulated players.

mod builder;
mod ledger;
mod resident;
mod route;

pub use builder::Builder;
pub use ledger::Ledger;
pub use resident::Resident;

use crate::{Action, Input};
use everzone_client::{
    Answer, Replica, Welcome,
    bots::{Bot, Decision, Seat},
};

/// Whichever bot suits a seat.
pub enum SandboxBot {
    /// For `everzone bots`.
    Load(Builder),
    /// For `everzone up --bots`.
    Resident(Resident),
}

impl SandboxBot {
    pub fn new(seat: Seat) -> Self {
        match seat.is_resident {
            true => Self::Resident(Resident::new(&seat)),
            false => Self::Load(Builder::new(seat).anywhere()),
        }
    }
}

impl Bot for SandboxBot {
    type Action = Action;
    type Input = Input;

    fn name(&self) -> Option<String> {
        match self {
            Self::Load(_) => None,
            Self::Resident(bot) => bot.name(),
        }
    }

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Action, Input> {
        match self {
            Self::Load(bot) => bot.decide(me, replica),
            Self::Resident(bot) => bot.decide(me, replica),
        }
    }

    fn answered(&mut self, action: Action, answer: Option<Answer>) {
        if let Self::Load(bot) = self {
            bot.answered(action, answer);
        }
    }
}
