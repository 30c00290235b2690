//! Checks a stopped world: each journal by itself, and then that they add up to one world.

use crate::{Settings, Zone, arrivals::Arrival, journal_folder, mail::Mail};
use everzone_journal::{Error, Found, Journal, Problem, Recovered, Stock};
use everzone_protocol::{link::Letter, request::Count};
use everzone_world::{Census, Entity, EntityId, Name, Plan, Totals, ZoneId};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// Faults of one kind that are named. The rest are counted.
const NAMED: usize = 10;

/// What a world holds, however it is divided.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holdings {
    pub edits: u64,
    pub players: usize,
    /// Lasting ones, players included and scenery not.
    pub entities: usize,
    pub assets: usize,
    pub items: Totals,
    pub ground: Census,
}

#[derive(Debug, Default)]
pub struct Audit {
    /// The zones and matches whose journals are sound in themselves.
    pub sound: Vec<ZoneId>,
    pub damage: Vec<String>,
    /// None unless every zone was read, and they agree about their mail.
    pub holdings: Option<Holdings>,
}

/// Why a command cannot work on a stopped world.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Journal(#[from] Error),
    #[error("{0}")]
    Because(String),
}

/// A zone as its journal has it.
pub(crate) struct Stopped {
    pub journal: Journal,
    pub zone: Zone,
    pub stock: Stock,
}

impl Stopped {
    fn of(plan: &Plan, opened: Opened) -> Result<Self, Error> {
        let (mut journal, recovered) = opened?;
        let zone = Zone::new(plan.clone(), Settings::default(), recovered);
        let zone = zone.map_err(|problem| journal.error(problem))?;
        Ok(Self { stock: journal.verify()?, journal, zone })
    }
}

type Opened = Result<(Journal, Recovered), Error>;

fn in_folder(data: &Path) -> impl Fn(&Plan) -> Opened {
    |plan| Found::at_any_version(&journal_folder(data, plan.zone), plan)?.inspect()
}

/// Reads every byte of these zones' journals, and of their matches'. It changes no file.
pub fn verify(plans: &[Plan], data: &Path) -> Audit {
    audit(plans, in_folder(data)).0
}

/// The same, for the journals that `open` gives. It hands back those that are `sound`.
pub fn verify_opened(plans: &[Plan], open: impl FnMut(&Plan) -> Opened) -> (Audit, Vec<Journal>) {
    let (audit, all) = audit(plans, open);
    (audit, all.into_iter().map(|it| it.journal).collect())
}

/// Copies a stopped world that is sound into another folder. Returns its zones and matches.
pub fn back_up(plans: &[Plan], data: &Path, to: &Path) -> Result<Vec<ZoneId>, Refusal> {
    let copy = |Stopped { journal, zone, .. }: &Stopped| {
        journal.back_up(&everzone_journal::path(&journal_folder(to, zone.id()), zone.id()))?;
        Ok(zone.id())
    };
    sound(plans, data)?.1.iter().map(copy).collect()
}

/// Refuses a world with any damage.
pub(crate) fn sound(plans: &[Plan], data: &Path) -> Result<(Holdings, Vec<Stopped>), Refusal> {
    let (Audit { damage, holdings, .. }, all) = audit(plans, in_folder(data));
    let holdings = holdings.filter(|_| damage.is_empty());
    Ok((holdings.ok_or_else(|| Refusal::Because(damage.join("\n")))?, all))
}

/// Also returns the zones and then the matches, which keep their locks.
fn audit(plans: &[Plan], mut find: impl FnMut(&Plan) -> Opened) -> (Audit, Vec<Stopped>) {
    let (mut audit, mut zones, mut matches) = (Audit::default(), Vec::new(), Vec::new());
    let mut open = |plan: Result<Plan, String>| {
        let opened =
            plan.and_then(|plan| Stopped::of(&plan, find(&plan)).map_err(|it| it.to_string()));
        opened.map_err(|error| audit.damage.push(error)).ok()
    };
    for plan in plans {
        let Some(maker) = open(Ok(plan.clone())) else { continue };
        // One that its maker has yet to meet may have no journal.
        for (id, made) in maker.zone.running_matches().filter(|it| maker.zone.mail.has_met(it.0)) {
            let refused = |fault| format!("the game gives no arena for match {id}: {fault}");
            let plan = plan.of_match(id, &made.options).map_err(refused);
            matches.extend(open(plan));
        }
        zones.push(maker);
    }
    let all = || zones.iter().chain(&matches);
    audit.sound = all().map(|it| it.zone.id()).collect();
    let stale = stale(&all().map(|it| (it.zone.id(), &it.zone.mail)).collect());
    for it in all() {
        let witness = stale.get(&it.zone.id());
        audit.damage.extend(witness.map(|&by| it.journal.error(Problem::Stale(by)).to_string()));
    }
    if stale.is_empty() && zones.len() == plans[0].map.count() {
        audit.holdings = Some(add_up(&zones, &mut audit.damage));
    }
    zones.extend(matches);
    (audit, zones)
}

/// Refuses a set of journals if one is not what the others know, without reading much of them.
pub fn check_together(found: &[Found]) -> Result<(), Error> {
    let mut mails = BTreeMap::new();
    for it in found {
        let Some(recovered) = it.recovered() else { continue };
        let (rows, plan) = (&mut recovered.rows.only(&Mail::TABLES), it.plan());
        let mail = Mail::recover(rows, plan.map.zones(), recovered.clock.journal);
        mails.insert(plan.zone, mail.map_err(it.error())?);
    }
    let stale = stale(&mails.iter().map(|(&zone, mail)| (zone, mail)).collect());
    let error = |it: &Found| Some(it.error()(Problem::Stale(*stale.get(&it.plan().zone)?)));
    found.iter().find_map(error).map_or(Ok(()), Err)
}

/// The zones that are most often at fault when each two compare their mail, each with a witness.
fn stale(mails: &BTreeMap<ZoneId, &Mail>) -> BTreeMap<ZoneId, ZoneId> {
    let mut witnesses = BTreeMap::<ZoneId, BTreeSet<ZoneId>>::new();
    for (&us, ours) in mails {
        for (&them, theirs) in mails.iter().filter(|(them, _)| **them != us && ours.knows(**them)) {
            if let Some(quarrel) = ours.greeting(them).quarrel(&theirs.greeting(us), true) {
                let (culprit, witness) = if quarrel.is_ours { (us, them) } else { (them, us) };
                witnesses.entry(culprit).or_default().insert(witness);
            }
        }
    }
    let most = witnesses.values().map(BTreeSet::len).max();
    let worst = witnesses.into_iter().filter(|(_, witnesses)| Some(witnesses.len()) == most);
    worst.filter_map(|(zone, witnesses)| Some((zone, *witnesses.first()?))).collect()
}

/// The letters between the open world's zones that their addressees have yet to admit, by sender.
pub(crate) fn under_way(zones: &[Stopped]) -> impl Iterator<Item = (ZoneId, ZoneId, &Letter)> {
    zones.iter().flat_map(move |from| {
        zones.iter().flat_map(move |to| {
            let letters = from.zone.mail.letters_to(to.zone.id());
            let admitted = to.zone.mail.greeting(from.zone.id()).admitted;
            let letters = letters.filter(move |((_, number), _)| *number > admitted);
            letters.map(|(_, letter)| (from.zone.id(), to.zone.id(), letter))
        })
    })
}

fn entities(zones: &[Stopped]) -> impl Iterator<Item = (ZoneId, &Entity)> {
    let held = zones.iter().flat_map(|Stopped { zone, .. }| {
        let live = zone.world.dynamic_entities().map(|(_, entity)| entity);
        let parked = zone.parked.values().filter_map(Arrival::entity);
        live.chain(zone.world.saved_entities()).chain(parked).map(|entity| (zone.id(), entity))
    });
    let posted = under_way(zones).filter_map(|(from, _, letter)| match letter {
        Letter::Crossing { entity, .. } => Some((from, &**entity)),
        _ => None,
    });
    held.chain(posted).filter(|(_, entity)| !entity.transient)
}

fn name_some(damage: &mut Vec<String>, mut faults: impl Iterator<Item = String>) {
    damage.extend(faults.by_ref().take(NAMED));
    damage.extend(Some(faults.count()).filter(|&more| more > 0).map(|it| format!("and {it} more")));
}

fn add_up(zones: &[Stopped], damage: &mut Vec<String>) -> Holdings {
    let mut places = BTreeMap::<EntityId, ZoneId>::new();
    let doubled = entities(zones).filter_map(|(zone, Entity { id, .. })| {
        let other = places.insert(*id, zone)?;
        Some(format!("entity {id} is in zone {other}, and again in zone {zone}"))
    });
    name_some(damage, doubled);
    let accounts = zones.iter().flat_map(|it| it.zone.accounts.iter());
    let lost = accounts.clone().filter(|(_, known)| !places.contains_key(&known.player));
    name_some(damage, lost.map(|(account, _)| format!("player {account} is in no zone")));

    let mut holdings =
        Holdings { players: accounts.count(), entities: places.len(), ..Holdings::default() };
    let mut minted = BTreeMap::<Name, i128>::new();
    for Stopped { stock, .. } in zones {
        holdings.edits += stock.edits.iter().map(|(_, edits)| edits).sum::<u64>();
        holdings.assets += stock.assets;
        holdings.ground.add(&stock.census);
        stock.minted.iter().for_each(|(&item, count)| *minted.entry(item).or_default() += count);
    }
    let counts: Vec<Count> =
        zones.iter().map(|it| it.zone.count(it.zone.world.census().items)).collect();
    holdings.items = Count::total(&counts).expect("the zones agree about their mail");
    holdings.items.add(&holdings.ground.items);
    holdings.items.0.retain(|_, count| *count > 0);
    let items: BTreeSet<_> = minted.keys().chain(holdings.items.0.keys()).collect();
    let unbalanced = items.into_iter().filter_map(|item| {
        let held = holdings.items.0.get(item).map_or(0, |&count| count as i128);
        let due = minted.get(item).copied().unwrap_or(0);
        (held != due)
            .then(|| format!("the world holds {held} {item}, but {due} were minted and not burnt"))
    });
    name_some(damage, unbalanced);
    holdings
}
