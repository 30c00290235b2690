//! What the server has promised a bot.

use crate::{
    Action,
    names::{AIR, CHEST},
};
use everzone_client::bots::Get;
use everzone_world::{BlockPos, Name};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The sum of a bot's acknowledged actions, to audit the world against. No count is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    /// The block expected at each position that it edited: air, where it broke one.
    pub blocks: BTreeMap<BlockPos, Name>,
    /// Its score, summed over all zones.
    pub placements: u64,
    /// The change in its inventory, leaving out what an operator gave it.
    pub inventory: BTreeMap<Name, i64>,
    /// What each of its standing chests holds.
    pub chests: BTreeMap<BlockPos, BTreeMap<Name, i64>>,
    /// Actions that were never answered. The rest is exact only if there are none.
    pub in_doubt: Vec<Action>,
}

fn add(inventory: &mut BTreeMap<Name, i64>, item: Name, change: i64) {
    *inventory.entry(item).or_default() += change;
    inventory.retain(|_, count| *count != 0);
}

impl Ledger {
    /// Enters an action that was acknowledged.
    pub fn record(&mut self, action: &Action) {
        match *action {
            Action::Place { at, block } => {
                self.blocks.insert(at, block);
                self.placements += 1;
                if block == CHEST {
                    self.chests.insert(at, BTreeMap::new());
                }
            }
            Action::Break { at } => {
                self.blocks.insert(at, AIR);
                self.chests.remove(&at);
            }
            Action::Put { at, item, count } => self.store(at, item, count as i64),
            Action::Take { at, item, count } => self.store(at, item, -(count as i64)),
            Action::Pickup { item, count } => add(&mut self.inventory, item, count as i64),
            Action::Drop { item, count } | Action::Eat { item, count } => {
                add(&mut self.inventory, item, -(count as i64));
            }
            Action::Say { .. } | Action::Ignite { .. } | Action::GoToTown {} => {}
            Action::StartMatch { .. } | Action::JoinMatch { .. } => {}
        }
    }

    /// Each way in which the world differs for this player, who was also given `gifts`.
    pub fn audit(
        &self,
        player: &str,
        gifts: &[(Name, u64)],
        get: Get,
    ) -> Result<Vec<String>, String> {
        let mut differences = Vec::new();
        let mut compare = |what: String, found: &Value, promised: Value| {
            if *found != promised {
                differences.push(format!("{what} is {found}, and should be {promised}"));
            }
        };
        for (at @ BlockPos([x, y, z]), block) in &self.blocks {
            let found = get(&format!("/api/blocks?x={x}&y={y}&z={z}"))?;
            compare(format!("block {at}"), &found["block"], json!(block));
            if let Some(items) = self.chests.get(at) {
                compare(format!("chest {at}"), &found["inventory"], json!(items));
            }
        }

        let mut held = self.inventory.clone();
        gifts.iter().for_each(|&(item, count)| add(&mut held, item, count as i64));
        let found = get(&format!("/api/players/{player}"))?;
        compare(format!("inventory of {player}"), &found["inventory"], json!(held));

        let mut score = 0;
        for zone in get("/api/world")?["zones"].as_array().into_iter().flatten() {
            let slices = get(&format!("/api/zones/{}/slices", zone["id"]))?;
            score += slices["match-score"]["scores"][player].as_u64().unwrap_or(0);
        }
        compare(format!("score of {player}"), &json!(score), json!(self.placements));
        Ok(differences)
    }

    fn store(&mut self, at: BlockPos, item: Name, change: i64) {
        add(self.chests.entry(at).or_default(), item, change);
        add(&mut self.inventory, item, -change);
    }
}
