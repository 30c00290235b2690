//! A bot of any game, behind one type.

use super::{Bot, Decision, Get};
use crate::{Answer, Event, Replica, Welcome};
use serde::Serialize;
use serde_json::Value;
use std::collections::VecDeque;

/// Any bot, with its actions and inputs as JSON. It lets one run mix bots of several types.
pub struct AnyBot(Box<dyn Hidden>);

impl AnyBot {
    /// Hides the bot's type.
    pub fn new(bot: impl Bot) -> Self {
        Self(Box::new((bot, VecDeque::new())))
    }
}

/// A [`Bot`] with no associated types.
trait Hidden: Send {
    fn name(&self) -> Option<String>;
    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Value, Value>;
    fn answered(&mut self, answer: Option<Answer>);
    fn heard(&mut self, event: &Event);
    fn audit(&self, get: Get) -> Result<Vec<String>, String>;
}

fn json(value: impl Serialize) -> Value {
    serde_json::to_value(value).expect("a bot's actions and inputs can be written as JSON")
}

/// A bot, and its actions that have no answer yet.
impl<B: Bot> Hidden for (B, VecDeque<B::Action>) {
    fn name(&self) -> Option<String> {
        self.0.name()
    }

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Value, Value> {
        let Decision { action, input } = self.0.decide(me, replica);
        let decision = Decision { action: action.as_ref().map(json), input: input.map(json) };
        self.1.extend(action);
        decision
    }

    fn answered(&mut self, answer: Option<Answer>) {
        self.0.answered(self.1.pop_front().expect("every answer has its action"), answer);
    }

    fn heard(&mut self, event: &Event) {
        self.0.heard(event);
    }

    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        self.0.audit(get)
    }
}

impl Bot for AnyBot {
    type Action = Value;
    type Input = Value;

    fn name(&self) -> Option<String> {
        self.0.name()
    }

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Value, Value> {
        self.0.decide(me, replica)
    }

    fn answered(&mut self, _: Value, answer: Option<Answer>) {
        self.0.answered(answer);
    }

    fn heard(&mut self, event: &Event) {
        self.0.heard(event);
    }

    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        self.0.audit(get)
    }
}
