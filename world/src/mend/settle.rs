//! Decides who pays whom, and which entities go and come back. A dry run ends with this.

use super::{Chore, Claims, Conflict, Sight, Tally, Traces, Trait};
use crate::{Entity, EntityId, Holder, Name, Totals, limits::ITEM_COUNT};
use serde::{Deserialize, Serialize};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

/// What has been recovered from a debtor's deposits that were not themselves undone, so that
/// no later job counts on those goods again.
pub type Seizures = BTreeMap<(EntityId, Name, Holder), i128>;

/// All that a job has found out.
#[derive(Default)]
pub struct Case {
    pub claims: Claims,
    pub traces: Traces,
    /// The holders that exist.
    pub sights: BTreeMap<Holder, Sight>,
    /// For a redo, the undo's changes to traits, each from one value to another.
    pub sets: Vec<(EntityId, [Trait; 2])>,
    /// By the undos in force.
    pub seized: Seizures,
    /// What the job's escrow starts with.
    pub escrow: Totals,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settlement {
    pub takes: Vec<Chore>,
    /// Revivals, traits and removals, which follow the takes.
    pub changes: Vec<Chore>,
    /// In order of priority, for as long as the escrow lasts.
    pub credits: Vec<(Holder, Name, u64)>,
    /// All that is owed, whether or not it can be found.
    pub owed: Totals,
    pub seized: Seizures,
    /// What it leaves alone.
    pub tally: Tally,
}

impl Settlement {
    /// Shares out an escrow.
    pub fn gives(&self, escrow: &mut Totals) -> Vec<Chore> {
        let give = |&(holder, item, count): &(Holder, Name, u64)| {
            let left = escrow.0.get_mut(&item)?;
            let count = (*left).min(count.into());
            *left -= count;
            (count > 0).then_some(Chore::Give(holder, item, count as u64))
        };
        self.credits.iter().filter_map(give).collect()
    }
}

fn clamp(count: i128) -> u64 {
    count.clamp(0, ITEM_COUNT.into()) as u64
}

impl Case {
    /// Every holder whose present state matters.
    pub fn holders(&self) -> BTreeSet<Holder> {
        let Self { claims, traces, .. } = self;
        let entities = claims.spawned.iter().chain(claims.despawned.keys()).chain(&claims.changed);
        let heirs = traces.heirs.values().map(|(_, heir)| heir);
        let mut holders: BTreeSet<Holder> = entities.chain(heirs).map(|&id| id.into()).collect();
        holders.extend(claims.gains.keys().map(|&(holder, _)| holder));
        holders.extend(traces.stashes.keys().map(|&(.., holder)| holder));
        holders.extend(claims.occupied.iter().map(|mend| Holder::from(mend.at)));
        holders
    }

    /// `is_unborn` says whether an entity's own spawn is undone, so that it must not come back.
    pub fn settle(mut self, is_unborn: impl Fn(&Entity) -> bool) -> Settlement {
        let mut settlement = Settlement::default();
        for (at, is_there) in std::mem::take(&mut self.claims.containers) {
            self.sights.remove(&at.into());
            self.sights.extend(is_there.then(|| (at.into(), Sight::default())));
        }
        let mut doomed = self.doom(&mut settlement);
        let mut revived = std::mem::take(&mut self.claims.despawned);
        revived.retain(|&id, entity| !self.sights.contains_key(&id.into()) && !is_unborn(entity));
        self.restore_traits(&doomed, &mut revived, &mut settlement);
        self.sights.extend(revived.keys().map(|&id| (id.into(), Sight::default())));
        settlement.changes.extend(revived.into_values().map(|it| Chore::Revive(it.into())));

        self.forgive_seized(&mut settlement);
        let wanted = self.credit(&doomed, &mut settlement);
        self.collect(wanted, &mut settlement);
        while let Some((subject, chore)) = doomed.pop_first() {
            match self.sights.get(&subject) {
                Some(sight) if sight.contents.inventory.is_empty() => {
                    settlement.changes.push(chore)
                }
                _ => settlement.tally.skip(Conflict { subject, by: None }),
            }
        }
        settlement
    }

    /// The holders that go once they are empty.
    fn doom(&mut self, settlement: &mut Settlement) -> BTreeMap<Holder, Chore> {
        let occupied = std::mem::take(&mut self.claims.occupied).into_iter();
        let mut doomed: BTreeMap<_, _> =
            occupied.map(|it| (it.at.into(), Chore::Clear(it))).collect();
        for &id in self.claims.spawned.iter().filter(|&&id| self.sights.contains_key(&id.into())) {
            let subject = id.into();
            match self.traces.touched.get(&id) {
                Some(&(_, by)) => settlement.tally.skip(Conflict { subject, by: Some(by) }),
                None => _ = doomed.insert(subject, Chore::Remove(id)),
            }
        }
        doomed
    }

    /// A trait takes its newest write that is not undone, or else its oldest value.
    fn restore_traits(
        &mut self,
        doomed: &BTreeMap<Holder, Chore>,
        revived: &mut BTreeMap<EntityId, Entity>,
        settlement: &mut Settlement,
    ) {
        for ((id, _), lineage) in std::mem::take(&mut self.traces.lineages) {
            let (subject, Some(flipped)) = (id.into(), lineage.flipped) else { continue };
            let wanted = match lineage.live {
                _ if doomed.contains_key(&subject) => continue,
                Some((moment, _, by)) if moment > flipped => {
                    settlement.tally.skip(Conflict { subject, by: Some(by) });
                    continue;
                }
                Some((_, wanted, _)) => wanted,
                None => lineage.oldest.1,
            };
            if let Some(entity) = revived.get_mut(&id) {
                wanted.put(entity);
            } else if let Some(sight) = self.sights.get(&subject) {
                let now = wanted.read(&sight.contents, sight.transform);
                let change = (now != wanted).then(|| Chore::Set(id, [now, wanted].into()));
                settlement.changes.extend(change);
            }
        }
        for (id, [old, new]) in std::mem::take(&mut self.sets) {
            match self.sights.get(&id.into()) {
                Some(it) if new.key().is_none() || new.read(&it.contents, it.transform) == new => {
                    settlement.changes.push(Chore::Set(id, [new, old].into()));
                }
                _ => settlement.tally.skip(Conflict { subject: id.into(), by: None }),
            }
        }
    }

    /// A deposit whose goods an earlier job has recovered is no longer owed back to its maker.
    fn forgive_seized(&mut self, settlement: &mut Settlement) {
        let gains = &mut self.claims.gains;
        for (&key @ (debtor, item, stash), seized) in &mut self.seized {
            let slots = [(stash, item), (debtor.into(), item)];
            let [held, lost] = slots.map(|slot| gains.get(&slot).map_or(0, |gain| gain.count));
            let forgiven = held.min(-lost).min(*seized);
            if forgiven > 0 {
                gains.entry(slots[0]).and_modify(|gain| gain.count -= forgiven);
                gains.entry(slots[1]).and_modify(|gain| gain.count += forgiven);
                *seized -= forgiven;
                settlement.seized.insert(key, -forgiven);
            }
        }
    }

    fn is_player(&self, holder: Holder) -> bool {
        self.sights.get(&holder).is_some_and(|sight| sight.is_player)
    }

    /// The slots that gained, or lost. Containers come first: a player who lost by their own
    /// edits is paid last, and one who gained pays once what they filled has been emptied.
    fn slots(&self, sign: i128) -> Vec<(Holder, Name, u64)> {
        let gains = self.claims.gains.iter();
        let slots = gains.map(|(&(holder, item), gain)| (holder, item, clamp(sign * gain.count)));
        let mut slots: Vec<_> = slots.filter(|&(.., count)| count > 0).collect();
        slots.sort_by_key(|&(holder, ..)| self.is_player(holder));
        slots
    }

    /// Returns what must be collected, which leaves out what there is nobody to pay to.
    fn credit(&self, doomed: &BTreeMap<Holder, Chore>, settlement: &mut Settlement) -> Totals {
        let mut wanted = Totals::default();
        let stays =
            |holder: &Holder| self.sights.contains_key(holder) && !doomed.contains_key(holder);
        for (holder, item, count) in self.slots(-1) {
            *settlement.owed.0.entry(item).or_default() += u128::from(count);
            let heir = self.traces.heirs.get(&holder).map(|&(_, heir)| heir.into());
            let is_replaced = self.traces.replaced.contains(&holder);
            let payees = if is_replaced { [heir, Some(holder)] } else { [Some(holder), heir] };
            if let Some(payee) = payees.into_iter().flatten().find(stays) {
                settlement.credits.push((payee, item, count));
                *wanted.0.entry(item).or_default() += u128::from(count);
            }
        }
        for (&item, &held) in &self.escrow.0 {
            wanted.0.entry(item).and_modify(|count| *count = count.saturating_sub(held));
        }
        wanted
    }

    /// From each debtor's inventory, and then from their later deposits and drops, newest first.
    fn collect(&mut self, mut wanted: Totals, settlement: &mut Settlement) {
        let mut stashes: Vec<_> = std::mem::take(&mut self.traces.stashes).into_iter().collect();
        // What another player holds has passed to them.
        stashes.retain(|&((.., holder), _)| !self.is_player(holder));
        stashes.sort_by_key(|&(_, (_, moment))| Reverse(moment));
        let mut debts = self.slots(1);
        debts.retain(|(holder, ..)| !self.traces.replaced.contains(holder));
        let mut take = |holder, item, most: u64| {
            let (Some(sight), Some(wanted)) =
                (self.sights.get_mut(&holder), wanted.0.get_mut(&item))
            else {
                return 0;
            };
            let held = sight.contents.count(item);
            let count = (*wanted).min(most.min(held).into()) as u64;
            sight.contents.set_count(item, held - count);
            *wanted -= u128::from(count);
            settlement.takes.extend((count > 0).then_some(Chore::Take(holder, item, count)));
            count
        };
        let pay = |(holder, item, debt)| ((holder, item), debt - take(holder, item, debt));
        let mut unpaid: BTreeMap<_, u64> = debts.into_iter().map(pay).collect();
        for (key @ (debtor, item, stash), (left, _)) in stashes {
            let Some(debt) = unpaid.get_mut(&(debtor.into(), item)) else { continue };
            let left = clamp(left - self.seized.get(&key).unwrap_or(&0));
            let count = take(stash, item, left.min(*debt));
            if count > 0 {
                *debt -= count;
                *settlement.seized.entry(key).or_default() += i128::from(count);
            }
        }
    }
}
