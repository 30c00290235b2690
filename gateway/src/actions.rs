//! A player's unanswered actions, kept so that they can be sent again to whichever zone has them.

use crate::limits::{QUEUED_ACTION_BYTES, QUEUED_ACTIONS};
use everzone_protocol::{limits::ACTIONS_IN_FLIGHT, link::Act};
use everzone_world::{AssetId, Position};
use serde::Deserialize;
use serde_json::Value;
use std::collections::VecDeque;

/// Tells the engine's own actions from the game's.
pub(crate) fn read(action: Value) -> Act {
    #[derive(Deserialize)]
    struct InstanceAsset {
        asset: String,
        position: [f64; 3],
    }
    match action["type"].as_str() {
        Some("instance_asset") => {}
        Some("leave_match") => return Act::LeaveMatch,
        _ => return Act::Game(action.to_string().into()),
    }
    let read = || -> Result<Act, String> {
        let InstanceAsset { asset, position } =
            serde_json::from_value(action).map_err(|error| error.to_string())?;
        let position = Position::from_metres(position).map_err(|fault| fault.to_string())?;
        Ok(Act::InstanceAsset { asset: asset.parse()?, position })
    };
    read().unwrap_or_else(|cause| Act::Refuse(format!("instance_asset: {cause}")))
}

struct Queued {
    id: u64,
    act: Act,
    /// What it was charged, whatever it has since been replaced by.
    bytes: usize,
    /// It, and so everything behind it, waits to hear that this asset exists.
    unchecked: Option<AssetId>,
    /// It has been counted against the player's rate.
    is_paid: bool,
}

fn bytes(act: &Act) -> usize {
    match act {
        Act::Game(json) => json.len(),
        Act::Refuse(reason) => reason.len(),
        Act::InstanceAsset { .. } | Act::LeaveMatch => 0,
    }
}

#[derive(Default)]
pub(crate) struct Actions {
    queue: VecDeque<Queued>,
    bytes: usize,
    /// How many at the front the present zone has been sent.
    sent: usize,
    /// A zone has been asked about an asset, and has not answered.
    is_checking: bool,
}

pub(crate) enum Next {
    Send(u64, Act),
    /// Find out whether it exists, and tell [`Actions::checked`].
    Check(AssetId),
}

impl Actions {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.queue.len() >= QUEUED_ACTIONS || self.bytes >= QUEUED_ACTION_BYTES
    }

    pub fn push(&mut self, id: u64, act: Act) {
        let unchecked = if let Act::InstanceAsset { asset, .. } = act { Some(asset) } else { None };
        let bytes = bytes(&act);
        self.bytes += bytes;
        self.queue.push_back(Queued { id, act, bytes, unchecked, is_paid: false });
    }

    pub fn checked(&mut self, asset: AssetId, refusal: Option<String>) {
        self.is_checking = false;
        for queued in self.queue.iter_mut().filter(|queued| queued.unchecked == Some(asset)) {
            queued.unchecked = None;
            if let Some(reason) = &refusal {
                queued.act = Act::Refuse(reason.clone());
            }
        }
    }

    /// `pay` says whether the player's rate allows one more action, of so many bytes.
    pub fn next(&mut self, pay: impl FnOnce(usize) -> bool) -> Option<Next> {
        let next = self.queue.get_mut(self.sent).filter(|_| self.sent < ACTIONS_IN_FLIGHT)?;
        next.is_paid = next.is_paid || pay(next.bytes);
        match next.unchecked {
            _ if !next.is_paid => None,
            Some(_) if self.is_checking => None,
            Some(asset) => {
                self.is_checking = true;
                Some(Next::Check(asset))
            }
            None => {
                self.sent += 1;
                Some(Next::Send(next.id, next.act.clone()))
            }
        }
    }

    pub fn answered(&mut self, id: u64) {
        let index = self.queue.iter().take(self.sent).position(|queued| queued.id == id);
        if let Some(queued) = index.and_then(|index| self.queue.remove(index)) {
            self.bytes -= queued.bytes;
            self.sent -= 1;
        }
    }

    pub fn send_again(&mut self) {
        self.sent = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is done with so many turns: an id that is sent, or 0 for a check.
    fn steps(actions: &mut Actions, mut turns: u32) -> Vec<u64> {
        let mut pay = |_| turns.checked_sub(1).inspect(|&left| turns = left).is_some();
        let id = |next| if let Next::Send(id, _) = next { id } else { 0 };
        std::iter::from_fn(|| actions.next(&mut pay)).map(id).collect()
    }

    #[test]
    fn actions_past_the_rate_wait_and_one_sent_again_is_free() {
        let mut actions = Actions::default();
        (1..=9).for_each(|id| actions.push(id, Act::LeaveMatch));
        assert_eq!(steps(&mut actions, 2), [1, 2]);
        actions.send_again();
        assert_eq!(steps(&mut actions, 1), [1, 2, 3]);
    }

    #[test]
    fn assets_are_checked_one_at_a_time_and_within_the_rate() {
        let (mut actions, assets) = (Actions::default(), [[1], [2]].map(|it| AssetId::of(&it)));
        let position = Position::from_metres([0.0; 3]).unwrap();
        for (id, asset) in (1..).zip(assets) {
            actions.push(id, Act::InstanceAsset { asset, position });
        }
        assert_eq!(steps(&mut actions, 9), [0]);
        actions.checked(assets[0], None);
        assert_eq!(steps(&mut actions, 0), [1]);
        assert_eq!(steps(&mut actions, 1), [0]);
    }
}
