//! An action takes effect once and in order, wherever its player goes, and has one answer.

use everzone_client::Answer;
use everzone_protocol::limits::ANSWERS_KEPT;
use everzone_world::{EntityId, Tick};
use std::collections::BTreeMap;

/// By player and id: the tick in which an action took effect, and its first answer heard.
#[derive(Clone, Default)]
pub(super) struct Actions {
    applied: BTreeMap<(EntityId, u64), Tick>,
    answers: BTreeMap<(EntityId, u64), Answer>,
}

impl Actions {
    pub fn apply(&mut self, player: EntityId, id: u64, tick: Tick) {
        if let Some(((_, later), _)) = self.applied.range((player, id)..=(player, u64::MAX)).next()
        {
            panic!("P4: action {id} of player {player} takes effect after action {later} did");
        }
        if let Some(answer) = self.answers.get(&(player, id)) {
            panic!("P4: action {id} of player {player} takes effect after the answer {answer:?}");
        }
        self.applied.insert((player, id), tick);
    }

    /// `is_marked` is false for an action that the engine carries out without the game.
    pub fn check_answer(&mut self, player: EntityId, id: u64, answer: Answer, is_marked: bool) {
        let much_later = (player, id + ANSWERS_KEPT)..=(player, u64::MAX);
        if answer.is_err() && self.answers.range(much_later).next().is_some() {
            // It has expired.
            return;
        }
        let what = || format!("action {id} of player {player} is answered {answer:?}");
        let first = self.answers.entry((player, id)).or_insert_with(|| answer.clone());
        assert!(*first == answer, "P4: {}, after {first:?}", what());
        match (self.applied.get(&(player, id)), &answer) {
            (None, Ok(_)) => assert!(!is_marked, "P3: {}, and is not committed", what()),
            (applied, _) => {
                assert!(applied == answer.as_ref().ok(), "P4: {}, and ran in {applied:?}", what());
            }
        }
    }
}
