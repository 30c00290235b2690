//! Writes a stopped world out again for another map of zones.
//!
//! The old journals are only read. Whatever was under way between zones is taken to have arrived,
//! so the new ones begin with no mail.

mod residents;

use crate::{
    Holdings, Refusal,
    audit::{Stopped, sound, under_way},
    mail,
    undo::Estate,
};
use everzone_journal::{Found, Problem, Recovered, Retention, Rows, Successors, Table};
use everzone_protocol::link::Letter;
use everzone_protocol::{
    access::{Charge, DeedId, KEEPER},
    link::{Match, Stage},
};
use everzone_world::{Account, Handover, Name, Plan, Stored, ZoneId, ZoneMap};
use residents::Residents;
use std::path::Path;

/// A stopped world that has been verified. It holds the journals' locks.
pub struct Resharding {
    zones: Vec<Stopped>,
    matches: Vec<Stopped>,
    pub holdings: Holdings,
}

impl Resharding {
    /// `plans` are those of every zone as the world is now.
    pub fn open(plans: &[Plan], data: &Path) -> Result<Self, Refusal> {
        // The new journals will be of this version of the game.
        plans.iter().try_for_each(|plan| Found::in_folder(data, plan).map(drop))?;
        let (holdings, mut zones) = sound(plans, data)?;
        let matches = zones.split_off(plans.len());
        Ok(Self { zones, matches, holdings })
    }

    /// The matches that are running. They cannot come along, so they end with no rewards.
    pub fn matches(&self) -> Vec<ZoneId> {
        self.zones.iter().flat_map(|it| it.zone.running_matches().map(|(id, _)| id)).collect()
    }

    /// A map on which each zone has had as many of history's edits as any other.
    pub fn balance(&self, zones: u32) -> ZoneMap {
        let edits = self.zones.iter().flat_map(|it| it.stock.edits.iter().copied());
        self.zones[0].zone.world.plan().map.balanced(zones, edits)
    }

    /// Makes the journals of `plans` in an empty folder, and reads them back to compare.
    pub fn write(
        &mut self,
        plans: &[Plan],
        retention: Retention,
        to: &Path,
    ) -> Result<(), Refusal> {
        let (map, mut new) = (&plans[0].map, Successors::new(to, plans)?);
        let (mut residents, mut estate) = (Residents::new(&plans[0]), Estate::default());
        let mut slices = Vec::new();
        for (from, to, letter) in under_way(&self.zones) {
            let to = &self.zones[to.index()].zone;
            if !matches!(letter, Letter::Task { blame, .. } if to.undos.bans(blame)) {
                residents.deliver(from, to.world.plan(), letter.clone());
            }
        }
        self.matches.iter().for_each(|it| residents.bring_home(&it.zone));
        for Stopped { journal, zone, .. } in &mut self.zones {
            let plan = zone.world.plan();
            let Recovered { mut stored, mut rows, .. } = journal.restart(plan)?;
            let heir = plan.map.heir(plan.zone, map);
            slices.push((heir, std::mem::take(&mut stored.slices)));
            let mut carry = || {
                residents.take(plan, std::mem::take(&mut stored), &mut rows)?;
                estate.take(plan, heir, &mut rows)?;
                Table::ALL
                    .into_iter()
                    .try_for_each(|table| pass_on(table, &mut rows, map, &mut new))
            };
            carry().map_err(|problem| journal.error(problem))?;
        }
        estate.check().map_err(Refusal::Because)?;
        let slices = Handover::run(&*plans[0].rules, map, slices);
        let slices = slices.map_err(|fault| Refusal::Because(fault.to_string()))?;
        estate.address_tasks(|task, heir| residents.zone_for(task, heir));
        let mut worlds = residents.settle(plans, &mut new).map_err(Refusal::Because)?;

        self.zones.iter().try_for_each(|old| new.take_ground(&old.journal))?;
        let histories: Vec<_> =
            self.zones.iter().map(|it| (&it.journal, it.zone.undos.marks())).collect();
        let timeline = new.take_history(&histories, &estate.landmarks())?;
        if let Some(zone) = map.zones().find(|&it| new.history_bytes(it) > retention.max_bytes) {
            let mib = new.history_bytes(zone).div_ceil(1 << 20);
            return Err(Refusal::Because(format!(
                "zone {zone} would have {mib} MiB of history, and drop the oldest; raise history.max_mib"
            )));
        }
        estate.bequeath(&timeline, map, &mut new);
        self.reserve_match_ids(map, &mut new);
        mail::introduce(map, &mut new);
        for (world, slices) in worlds.iter_mut().zip(slices) {
            *world =
                Stored { slices, tick: world.tick.max(timeline.last), ..std::mem::take(world) };
        }
        new.finish(worlds)?;

        let written = Self::open(plans, to)?.holdings;
        (written == self.holdings).then_some(()).ok_or_else(|| {
            Refusal::Because(format!(
                "the new journals hold {written:?}, and not {:?}",
                self.holdings
            ))
        })
    }

    /// A zone keeps its newest match even when that is over, so that no id is given twice.
    fn reserve_match_ids(&self, map: &ZoneMap, new: &mut Successors) {
        let newest = self.zones.iter().filter_map(|it| it.zone.matches.keys().next_back()).max();
        for zone in map.zones() {
            if let Some(newest) = newest {
                let id = ZoneId(newest.0 - newest.maker().0 + zone.0);
                new.put(
                    zone,
                    Table::Matches,
                    &id,
                    &Match { stage: Stage::Over, ..Match::default() },
                );
            }
        }
    }
}

/// Carries over a table whose rows need no more than a new zone. It names every other table too,
/// so that none can be added without saying what a reshard does with it.
fn pass_on(
    table: Table,
    rows: &mut Rows,
    map: &ZoneMap,
    new: &mut Successors,
) -> Result<(), Problem> {
    use Table::*;
    match table {
        Sanctions => new.pass_on(table, rows, |_: Charge| [KEEPER]),
        Tokens => new.pass_on(table, rows, |_: Name| [KEEPER]),
        Audit => new.pass_on(table, rows, |_: DeedId| [KEEPER]),
        Accounts | Aliases => new.pass_on(table, rows, |account: Account| [map.home(account)]),
        PublicSlices => new.pass_on(table, rows, |_: Name| map.zones()),
        // With the residents, the estate and the ground.
        SavedEntities | StaticOverrides | Timers | Slices | Standings | Answers | Parked => Ok(()),
        UndoJobs | UndoNotes | UndoRules | Resumes | Minted => Ok(()),
        // Made afresh.
        Whereabouts | Farewells | Outbox | MailCursors | Matches => Ok(()),
        // Of no use once every job is over.
        UndoTurns | UndoParts | UndoChores => Ok(()),
    }
}
