//! Drives each zone and its journal, as their actors would.

use crate::{
    Cluster, Node,
    checks::Sealed,
    net::{Net, Wire},
};
use everzone_journal::{Done, Job, Journal};
use everzone_world::{Entity, EntityId, Entry, Plan, REWIND, World, ZoneId};
use everzone_zone::{Cue, Effect, Recorded, Recorder, Settings, Zone};
use std::collections::{BTreeMap, VecDeque};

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
    recorder: Recorder,
    /// To the recorder, and as slow as the disk.
    pub tape: Wire<Cue, Recorded>,
    pub lie: Option<Lie>,
    pub next_tick_ms: u64,
    /// It plays one tick in this many.
    pub slowdown: u64,
    pub has_ticked: bool,
    pub is_stopping: bool,
    submitted: u64,
    committed: u64,
    /// The edits of a resume in the running tick.
    resume: Vec<Entry>,
    /// Ticks that wait for a batch to commit.
    pub uncommitted: VecDeque<(u64, Sealed)>,
}

impl ZoneHost {
    pub fn new(plan: Plan) -> Self {
        Self::on(Journal::in_memory(&plan).0, plan, 0)
    }

    pub fn on(journal: Journal, plan: Plan, next_tick_ms: u64) -> Self {
        Self {
            journal,
            zone: None,
            disk: Wire::new(Node::Zone(plan.zone), Node::Disk(plan.zone)),
            recorder: Recorder::default(),
            tape: Wire::new(Node::Zone(plan.zone), Node::Disk(plan.zone)),
            lie: None,
            next_tick_ms,
            slowdown: 1,
            has_ticked: false,
            is_stopping: false,
            submitted: 0,
            committed: 0,
            resume: Vec::new(),
            uncommitted: VecDeque::new(),
            plan,
        }
    }

    /// Forgets all that has not been committed.
    pub fn die(&mut self) {
        self.disk = Wire::new(self.disk.up.from, self.disk.up.to);
        (self.recorder, self.tape) =
            (Recorder::default(), Wire::new(self.disk.up.from, self.disk.up.to));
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
    /// The open world's zones, and then the matches.
    pub(crate) fn hosts(&self) -> impl Iterator<Item = &ZoneHost> {
        self.zones.iter().chain(self.matches.values())
    }

    pub(crate) fn host(&self, zone: ZoneId) -> Option<&ZoneHost> {
        self.zones.get(zone.index()).or(self.matches.get(&zone))
    }

    pub(crate) fn host_mut(&mut self, zone: ZoneId) -> &mut ZoneHost {
        self.host_and_net(zone).0
    }

    fn host_and_net(&mut self, zone: ZoneId) -> (&mut ZoneHost, &Net) {
        let host = self.zones.get_mut(zone.index()).or(self.matches.get_mut(&zone));
        (host.expect("the zone exists"), &self.net)
    }

    /// None while it is down.
    pub fn zone(&self, zone: ZoneId) -> Option<&Zone> {
        self.host(zone)?.zone.as_ref()
    }

    /// The matches that have files, running or not.
    pub fn matches(&self) -> Vec<ZoneId> {
        self.matches.keys().copied().collect()
    }

    /// Starts and deletes a zone's matches, as its supervisor would.
    fn run_matches(&mut self, maker: ZoneId, running: BTreeMap<ZoneId, String>) {
        for id in
            self.matches().into_iter().filter(|id| id.maker() == maker && !running.contains_key(id))
        {
            self.kill(id);
            self.matches.remove(&id);
        }
        for (id, options) in running {
            if !self.matches.contains_key(&id) {
                let maker = &self.zones[maker.index()];
                let plan =
                    maker.plan.of_match(id, &options).expect("the game gives the arena again");
                self.matches.insert(
                    id,
                    ZoneHost { next_tick_ms: maker.next_tick_ms, ..ZoneHost::new(plan) },
                );
                self.restart(id);
            }
        }
    }

    /// A zone's journal, to look up its history.
    pub fn journal(&self, zone: ZoneId) -> &Journal {
        &self.zones[zone.index()].journal
    }

    /// The worlds of the open world's zones that are running.
    pub fn worlds(&self) -> impl Iterator<Item = &World> {
        self.zones.iter().filter_map(|host| Some(host.zone.as_ref()?.world()))
    }

    /// A live or saved entity and its zone, unless it is in the mail or that zone is down.
    pub fn entity(&self, id: EntityId) -> Option<(ZoneId, &Entity)> {
        self.worlds().find_map(|world| Some((world.plan().zone, world.held(id)?)))
    }

    /// Tells a zone something, if it is running, and carries out what follows.
    pub(crate) fn tell_zone(&mut self, id: ZoneId, tell: impl FnOnce(&mut Zone)) {
        let Some(zone) = self.is_running(id).then(|| self.host_mut(id).zone.as_mut()).flatten()
        else {
            return;
        };
        tell(zone);
        for effect in zone.effects() {
            match effect {
                Effect::Journal(jobs) => self.submit(id, jobs),
                Effect::ToCaller(link, batch) => self.send_to_caller(link, batch),
                Effect::ToPeer(peer, batch) => self.send_to_zone(id.into(), peer, batch),
                Effect::Recorder(cue) => {
                    let (host, net) = self.host_and_net(id);
                    host.tape.up.send(net, cue);
                }
                Effect::Matches(running) => self.run_matches(id, running),
                Effect::Crash | Effect::Stopped => return self.kill(id),
            }
        }
    }

    fn submit(&mut self, id: ZoneId, jobs: Vec<Job>) {
        let (host, net) = self.host_and_net(id);
        if let Some(number) = jobs.iter().rev().find_map(batch_number) {
            host.submitted = number;
            if host.lie == Some(Lie::EarlyDurable) {
                host.disk.down.send(net, vec![Done::Durable(number)]);
            }
        }
        for job in &jobs {
            let Job::Commit(batch) = job else { continue };
            let resume = batch.edits().iter().take_while(|edit| edit.blame.cause == REWIND);
            host.resume.extend(resume.map(|edit| edit.entry.clone()));
        }
        host.disk.up.send(net, jobs);
    }

    pub(crate) fn run_zones(&mut self) {
        self.map.zones().for_each(|id| self.run_zone(id));
        self.matches().into_iter().for_each(|id| self.run_zone(id));
    }

    fn run_zone(&mut self, id: ZoneId) {
        self.run_disk(id);
        let (now_ms, tick_ms) = (self.now_ms(), self.tick_ms());
        let host = self.host_mut(id);
        if host.next_tick_ms <= now_ms {
            host.next_tick_ms += tick_ms * host.slowdown;
            self.play_tick(id, |zone| zone.tick(now_ms));
        }
        let Some(host) = self.zones.get_mut(id.index()) else { return };
        while let Some((_, tick)) = host.uncommitted.pop_front_if(|it| it.0 <= host.committed) {
            self.ledger.commit(id, tick);
        }
    }

    fn run_disk(&mut self, id: ZoneId) {
        let (host, net) = self.host_and_net(id);
        let arrived = std::iter::from_fn(|| host.disk.up.receive(net).flatten());
        let jobs: Vec<Job> = arrived.flatten().collect();
        if !jobs.is_empty() {
            let done = host.commit(jobs);
            host.disk.down.send(net, done);
        }
        while let Some(Some(cue)) = host.tape.up.receive(net) {
            host.recorder.run(cue).into_iter().for_each(|it| host.tape.down.send(net, it));
        }
        while let (host, net) = self.host_and_net(id)
            && let Some(Some(done)) = host.disk.down.receive(net)
        {
            self.tell_zone(id, |zone| done.into_iter().for_each(|it| zone.hear_journal(it)));
        }
        while let (host, net) = self.host_and_net(id)
            && let Some(Some(recorded)) = host.tape.down.receive(net)
        {
            self.tell_zone(id, |zone| zone.hear_recorder(recorded));
        }
    }

    pub(crate) fn play_tick(&mut self, id: ZoneId, play: impl FnOnce(&mut Zone)) {
        let (mut sealed, mut failures) = (None, Vec::new());
        self.tell_zone(id, |zone| {
            let before = zone.world().tick();
            play(zone);
            sealed = (zone.world().tick() != before).then(|| Sealed::of(zone.world().log()));
            failures = zone.failures().into();
        });
        if self.zone(id).is_some_and(|zone| zone.paused_at().is_some()) {
            self.ledger.rewinds.entry(id).or_default().has_paused = true;
        }
        if let Some(mut sealed) = sealed {
            self.failures.extend(failures);
            sealed.entries.iter().for_each(|(_, it)| self.trace(format_args!("zone {id}: {it:?}")));
            let host = self.host_mut(id);
            (host.has_ticked, sealed.resume) = (true, std::mem::take(&mut host.resume));
            host.uncommitted.extend((!id.is_match()).then_some((host.submitted, sealed)));
        }
    }
}
