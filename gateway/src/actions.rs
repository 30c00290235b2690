//! A player's unanswered actions, kept so that they can be sent again to whichever zone has them.

use crate::limits::{ACTION_BURST_S, QUEUED_ACTION_BYTES, QUEUED_ACTIONS};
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
    /// Actions that the rate has yet to make up for.
    spent: u32,
}

impl Actions {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.queue.len() >= QUEUED_ACTIONS || self.bytes >= QUEUED_ACTION_BYTES
    }

    /// Returns an asset that must be checked before the action can go.
    pub fn push(&mut self, id: u64, act: Act) -> Option<AssetId> {
        let unchecked = if let Act::InstanceAsset { asset, .. } = act { Some(asset) } else { None };
        let bytes = bytes(&act);
        self.bytes += bytes;
        self.queue.push_back(Queued { id, act, bytes, unchecked, is_paid: false });
        unchecked
    }

    pub fn checked(&mut self, asset: AssetId, refusal: Option<String>) {
        for queued in self.queue.iter_mut().filter(|queued| queued.unchecked == Some(asset)) {
            queued.unchecked = None;
            if let Some(reason) = &refusal {
                queued.act = Act::Refuse(reason.clone());
            }
        }
    }

    /// The next action that may go to the zone.
    pub fn next_to_send(&mut self, per_s: u32) -> Option<(u64, Act)> {
        let next = self.queue.get_mut(self.sent).filter(|queued| queued.unchecked.is_none());
        let next = next.filter(|_| self.sent < ACTIONS_IN_FLIGHT)?;
        if !next.is_paid {
            if self.spent >= per_s.saturating_mul(ACTION_BURST_S) {
                return None;
            }
            (next.is_paid, self.spent) = (true, self.spent + 1);
        }
        self.sent += 1;
        Some((next.id, next.act.clone()))
    }

    /// Call once a second.
    pub fn second(&mut self, per_s: u32) {
        self.spent = self.spent.saturating_sub(per_s);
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

    #[test]
    fn actions_past_the_rate_wait_and_one_sent_again_is_free() {
        let mut actions = Actions::default();
        (1..=30).for_each(|id| _ = actions.push(id, Act::LeaveMatch));
        let last_sent =
            |it: &mut Actions| std::iter::from_fn(|| it.next_to_send(2)).last().unwrap().0;
        assert_eq!(last_sent(&mut actions), 20);
        actions.send_again();
        assert_eq!(last_sent(&mut actions), 20);
        actions.second(2);
        assert_eq!(last_sent(&mut actions), 22);
    }
}
