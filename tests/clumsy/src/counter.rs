//! A bot that has the game count its actions, which the game does in a static.

use crate::Deed;
use everzone::client::{
    Answer, Replica, Welcome,
    bots::{Bot, Decision, Get, Seat},
};

pub struct Counter {
    name: String,
    acks: u32,
}

impl Counter {
    pub fn new(seat: Seat) -> Self {
        Self { name: seat.name, acks: 0 }
    }
}

impl Bot for Counter {
    type Action = Deed;
    type Input = Deed;

    fn decide(&mut self, _: &Welcome, _: &Replica) -> Decision<Deed, Deed> {
        Decision { action: Some(Deed::CountInMemory), input: None }
    }

    fn answered(&mut self, _: Deed, answer: Option<Answer>) {
        self.acks += u32::from(matches!(answer, Some(Ok(_))));
    }

    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        let count = &get(&format!("/api/players/{}", self.name))?["fields"]["pokes"];
        Ok(Vec::from_iter((*count != self.acks).then(|| format!("the count is {count}"))))
    }
}
