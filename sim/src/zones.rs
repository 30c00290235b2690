//! Drives each zone and its journal, as their actors would.

use crate::{Cluster, Node, checks::Sealed, net::Wire};
use everzone_journal::{Done, Job, Journal};
use everzone_world::{Entity, EntityId, Plan, World, ZoneId};
use everzone_zone::{Effect, Settings, Zone};
use std::collections::VecDeque;

/// A way for a disk to break its word, to show that the checks notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lie {
    /// It calls a batch durable on receiving it, so acks and mail leave before the commit.
    EarlyDurable,
    /// It calls batches durable and never writes them, so it restarts as an older copy.
    Forgetful,
}

pub(crate) struct ZoneHost {
    pub plan: Plan,
    pub journal: Journal,
    /// None while it is down.
    pub zone: Option<Zone>,
    pub disk: Wire<Vec<Job>, Vec<Done>>,
    pub lie: Option<Lie>,
    pub next_tick_ms: u64,
    /// It plays one tick in this many.
    pub slowdown: u64,
    pub has_ticked: bool,
    pub is_stopping: bool,
    submitted: u64,
    committed: u64,
    /// Ticks that wait for a batch to commit.
    pub uncommitted: VecDeque<(u64, Sealed)>,
}

impl ZoneHost {
    pub fn new(plan: Plan) -> Self {
        Self {
            journal: Journal::in_memory(&plan).0,
            zone: None,
            disk: Wire::new(Node::Zone(plan.zone), Node::Disk(plan.zone)),
            lie: None,
            next_tick_ms: 0,
            slowdown: 1,
            has_ticked: false,
            is_stopping: false,
            submitted: 0,
            committed: 0,
            uncommitted: VecDeque::new(),
            plan,
        }
    }

    /// Forgets all that has not been committed.
    pub fn die(&mut self) {
        self.disk = Wire::new(self.disk.up.from, self.disk.up.to);
        self.uncommitted.clear();
        (self.zone, self.has_ticked, self.submitted, self.committed) = (None, false, 0, 0);
    }

    pub fn start(&mut self, settings: Settings) {
        let recovered = self.journal.restart(&self.plan).expect("the journal recovers");
        let zone = Zone::new(self.plan.clone(), settings, recovered);
        (self.zone, self.is_stopping) = (Some(zone.expect("the zone recovers")), false);
    }

    fn commit(&mut self, mut jobs: Vec<Job>) -> Vec<Done> {
        let last = jobs.iter().rev().find_map(batch_number);
        self.committed = last.unwrap_or(self.committed);
        let forgets = self.lie == Some(Lie::Forgetful);
        jobs.retain(|job| !forgets || batch_number(job).is_none());
        let mut done = self.journal.run(jobs).expect("memory can be written");
        done.extend(last.filter(|_| forgets).map(Done::Durable));
        done
    }
}

fn batch_number(job: &Job) -> Option<u64> {
    if let Job::Commit(batch) = job { Some(batch.number()) } else { None }
}

impl Cluster {
    /// None while it is down.
    pub fn zone(&self, zone: ZoneId) -> Option<&Zone> {
        self.zones[zone.index()].zone.as_ref()
    }

    /// A zone's journal, to look up its history.
    pub fn journal(&self, zone: ZoneId) -> &Journal {
        &self.zones[zone.index()].journal
    }

    /// The worlds of the zones that are running.
    pub fn worlds(&self) -> impl Iterator<Item = &World> {
        self.zones.iter().filter_map(|host| Some(host.zone.as_ref()?.world()))
    }

    /// A live or saved entity and its zone, unless it is in the mail or that zone is down.
    pub fn entity(&self, id: EntityId) -> Option<(ZoneId, &Entity)> {
        self.worlds().find_map(|world| Some((world.plan().zone, world.held(id)?)))
    }

    /// Tells a zone something, if it is running, and carries out what follows.
    pub(crate) fn tell_zone(&mut self, id: ZoneId, tell: impl FnOnce(&mut Zone)) {
        let Some(zone) = &mut self.zones[id.index()].zone else { return };
        tell(zone);
        for effect in zone.effects() {
            match effect {
                Effect::Journal(jobs) => self.submit(id, jobs),
                Effect::ToCaller(link, batch) => self.send_to_caller(link, batch),
                Effect::ToPeer(peer, batch) => self.send_to_zone(id.into(), peer, batch),
                Effect::Crash | Effect::Stopped => return self.kill(id),
            }
        }
    }

    fn submit(&mut self, id: ZoneId, jobs: Vec<Job>) {
        let host = &mut self.zones[id.index()];
        if let Some(number) = jobs.iter().rev().find_map(batch_number) {
            host.submitted = number;
            if host.lie == Some(Lie::EarlyDurable) {
                host.disk.down.send(&self.net, vec![Done::Durable(number)]);
            }
        }
        host.disk.up.send(&self.net, jobs);
    }

    pub(crate) fn run_zones(&mut self) {
        for id in self.map.zones() {
            self.run_disk(id);
            let (now_ms, tick_ms) = (self.now_ms(), self.tick_ms());
            let host = &mut self.zones[id.index()];
            if host.next_tick_ms <= now_ms {
                host.next_tick_ms += tick_ms * host.slowdown;
                self.play_tick(id, |zone| zone.tick(now_ms));
            }
            let host = &mut self.zones[id.index()];
            while let Some((_, tick)) = host.uncommitted.pop_front_if(|it| it.0 <= host.committed) {
                self.ledger.commit(id, tick);
            }
        }
    }

    fn run_disk(&mut self, id: ZoneId) {
        let host = &mut self.zones[id.index()];
        let arrived = std::iter::from_fn(|| host.disk.up.receive(&self.net).flatten());
        let jobs: Vec<Job> = arrived.flatten().collect();
        if !jobs.is_empty() {
            let done = host.commit(jobs);
            host.disk.down.send(&self.net, done);
        }
        while let Some(Some(done)) = self.zones[id.index()].disk.down.receive(&self.net) {
            self.tell_zone(id, |zone| done.into_iter().for_each(|it| zone.hear_journal(it)));
        }
    }

    pub(crate) fn play_tick(&mut self, id: ZoneId, play: impl FnOnce(&mut Zone)) {
        let mut sealed = None;
        self.tell_zone(id, |zone| {
            let before = zone.world().tick();
            play(zone);
            sealed = (zone.world().tick() != before).then(|| Sealed::of(zone.world().log()));
        });
        if let Some(sealed) = sealed {
            sealed.entries.iter().for_each(|(_, it)| self.trace(format_args!("zone {id}: {it:?}")));
            let host = &mut self.zones[id.index()];
            host.has_ticked = true;
            host.uncommitted.push_back((host.submitted, sealed));
        }
    }
}
