//! Drives each zone and its recorder, as their actors would.

use crate::{
    Cluster, Lie, Node,
    checks::{Marks, Sealed},
    net::{Net, Wire},
};
use everzone_journal::{Done, Job, Journal, Recovered};
use everzone_world::{Entity, EntityId, Entry, Plan, World, ZoneId};
use everzone_zone::{Cue, Effect, Recorded, Recorder, Settings, Zone};
use std::collections::{BTreeSet, VecDeque};

pub(crate) struct ZoneHost {
    pub plan: Plan,
    pub journal: Journal,
    /// What the journal gave when it was last killed, to spare a second reading.
    pub recovered: Option<Recovered>,
    /// None while it is down.
    pub zone: Option<Zone>,
    pub disk: Wire<Vec<Job>, Vec<Done>>,
    recorder: Recorder,
    /// To the recorder, and as slow as the disk.
    pub tape: Wire<Cue, Recorded>,
    pub marks: Marks,
    pub lie: Option<Lie>,
    /// Its next commit fails, and whether that lands all the same.
    pub failing: Option<bool>,
    /// The backups that it has a copy for.
    pub pinned: BTreeSet<u64>,
    pub next_tick_ms: u64,
    /// It plays one tick in this many.
    pub slowdown: u64,
    pub has_ticked: bool,
    pub is_stopping: bool,
    pub submitted: u64,
    pub committed: u64,
    /// The edits of a resume in the running tick.
    pub resume: Vec<Entry>,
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
            recovered: None,
            zone: None,
            disk: Wire::new(Node::Zone(plan.zone), Node::Disk(plan.zone)),
            recorder: Recorder::default(),
            tape: Wire::new(Node::Zone(plan.zone), Node::Disk(plan.zone)),
            marks: Marks::default(),
            lie: None,
            failing: None,
            pinned: BTreeSet::new(),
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

    /// Forgets all that has not been committed. Returns whether it was running.
    pub fn die(&mut self) -> bool {
        self.disk = Wire::new(self.disk.up.from, self.disk.up.to);
        (self.recorder, self.tape) =
            (Recorder::default(), Wire::new(self.disk.up.from, self.disk.up.to));
        (self.uncommitted, self.marks, self.pinned) = Default::default();
        (self.has_ticked, self.submitted, self.committed) = (false, 0, 0);
        self.zone.take().is_some()
    }

    pub fn start(&mut self, settings: Settings) {
        let read = || self.journal.restart(&self.plan).expect("the journal recovers");
        let recovered = self.recovered.take().unwrap_or_else(read);
        let zone = Zone::new(self.plan.clone(), settings, recovered);
        (self.zone, self.is_stopping) = (Some(zone.expect("the zone recovers")), false);
    }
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

    pub(crate) fn host_and_net(&mut self, zone: ZoneId) -> (&mut ZoneHost, &Net) {
        let host = self.zones.get_mut(zone.index()).or(self.matches.get_mut(&zone));
        (host.expect("the zone exists"), &self.net)
    }

    /// None while it is down.
    pub fn zone(&self, zone: ZoneId) -> Option<&Zone> {
        self.host(zone)?.zone.as_ref()
    }

    /// The open world's zones, and then the matches.
    pub fn zone_ids(&self) -> Vec<ZoneId> {
        self.hosts().map(|host| host.plan.zone).collect()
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
        let effects = zone.effects();
        self.check_recording(id, &effects);
        for effect in effects {
            match effect {
                Effect::Journal(jobs) => self.submit(id, jobs),
                Effect::ToCaller(link, batch) => self.send_to_caller(link, batch),
                Effect::ToPeer(peer, batch) => self.send_to_zone(id.into(), peer, batch),
                Effect::Recorder(cue) => {
                    let (host, net) = self.host_and_net(id);
                    if host.lie != Some(Lie::Absent) {
                        host.tape.up.send(net, cue);
                    }
                }
                Effect::Matches(running) => self.run_matches(id, running),
                Effect::Crash | Effect::Stopped => return self.kill(id),
            }
        }
    }

    pub(crate) fn run_zones(&mut self) {
        self.map.zones().for_each(|id| self.run_zone(id));
        self.matches().into_iter().for_each(|id| self.run_zone(id));
    }

    fn run_zone(&mut self, id: ZoneId) {
        self.run_disk(id);
        self.run_tape(id);
        let (now_ms, tick_ms) = (self.now_ms(), self.tick_ms());
        let host = self.host_mut(id);
        if host.next_tick_ms <= now_ms {
            host.next_tick_ms += tick_ms * host.slowdown;
            self.play_tick(id, |zone| zone.tick(now_ms));
        }
    }

    fn run_tape(&mut self, id: ZoneId) {
        let (host, net) = self.host_and_net(id);
        while let Some(Some(cue)) = host.tape.up.receive(net) {
            host.recorder.run(cue).into_iter().for_each(|it| host.tape.down.send(net, it));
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
            sealed = (zone.world().tick() != before).then(|| Sealed::of(zone));
            failures = zone.failures().into();
        });
        if let Some(mut sealed) = sealed {
            self.failures.extend(failures);
            sealed.entries.iter().for_each(|(_, it)| self.trace(format_args!("zone {id}: {it:?}")));
            let host = self.host_mut(id);
            (host.has_ticked, sealed.resume) = (true, std::mem::take(&mut host.resume));
            host.uncommitted.push_back((host.submitted, sealed));
            self.note_commits(id);
        }
    }
}
