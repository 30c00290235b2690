//! Runs the commands for a stopped world on the cluster's journals.

use crate::{Cluster, Player, Report, zones::ZoneHost};
use everzone_journal::{Error, Found, Journal, Problem};
use everzone_world::{Plan, ZoneId, ZoneMap};
use everzone_zone::{Audit, Refusal, Resharding, journal_folder};
use std::collections::BTreeMap;
use tempfile::tempdir;

/// Of zones and matches that are not running.
pub(crate) type Journals = BTreeMap<ZoneId, (Plan, Journal)>;

impl ZoneHost {
    pub fn copy(&self) -> (Plan, Journal) {
        let journal = self.journal.copy_to_memory(&self.plan).expect("a journal can be copied");
        (self.plan.clone(), journal)
    }
}

impl Cluster {
    pub(crate) fn kill_all(&mut self) {
        self.nodes().into_iter().for_each(|node| self.kill(node));
        self.backups.abandon();
    }

    /// The plans of the open world, as its configuration has them.
    fn plans<'a>(&self, all: impl Iterator<Item = &'a Plan>) -> Vec<Plan> {
        let open = all.filter(|plan| !plan.zone.is_match());
        open.map(|plan| Plan { slots: self.options.slots, ..plan.clone() }).collect()
    }

    pub(crate) fn verify_journals(&self, journals: &mut Journals) -> Audit {
        let plans = self.plans(journals.values().map(|(plan, _)| plan));
        let mut lent = BTreeMap::new();
        let (audit, back) = everzone_zone::verify_opened(&plans, |plan| {
            let missing =
                Error { zone: plan.zone, path: "in memory".into(), problem: Problem::Missing };
            let (own_plan, mut journal) = journals.remove(&plan.zone).ok_or(missing)?;
            lent.insert(plan.zone, own_plan);
            journal.restart(plan).map(|recovered| (journal, recovered))
        });
        journals.extend(audit.sound.iter().zip(back).map(|(id, it)| (*id, (lent[id].clone(), it))));
        audit
    }

    /// Kills the cluster, and checks what it leaves.
    pub fn verify(&mut self) -> Audit {
        self.kill_all();
        let hosts = self.zones.drain(..).chain(std::mem::take(&mut self.matches).into_values());
        let mut journals = hosts.map(|it| (it.plan.zone, (it.plan, it.journal))).collect();
        let audit = self.verify_journals(&mut journals);
        self.replace_journals(journals);
        audit
    }

    /// Kills the cluster, which must verify, and says what it has done.
    pub(crate) fn conclude(&mut self) -> Report {
        let audit = self.verify();
        self.ledger.check_verified(audit, "the world");
        Report { virtual_s: self.now_ms() / 1000, fingerprint: self.fingerprint(), ..self.report }
    }

    /// Gives a cluster that has been killed other zones. Nothing that was on its way reaches them.
    pub(crate) fn replace_journals(&mut self, journals: Journals) {
        let host = |(id, (plan, journal))| (id, ZoneHost::on(journal, plan, self.now_ms()));
        let mut hosts: BTreeMap<_, _> = journals.into_iter().map(host).collect();
        self.matches = hosts.split_off(&ZoneId(ZoneId::FIRST_MATCH));
        self.zones = hosts.into_values().collect();
        self.map = self.zones.first().map_or(&self.map, |host| &host.plan.map).clone();
        self.options.zones = self.map.count() as u32;
        (0..self.clients.len()).for_each(|it| self.hang_up_client(Player(it)));
        (self.links, self.sockets, self.operator) = Default::default();
    }

    /// Kills the cluster, with whatever is under way, and starts it again with this many zones and
    /// no matches. After a refusal it starts as it was.
    pub fn reshard(&mut self, zones: u32) -> Result<(), Refusal> {
        self.trace(format_args!("resharding to {zones} zones"));
        self.kill_all();
        let [data, new] = [(); 2].map(|()| tempdir().expect("there is a temporary folder"));
        for ZoneHost { journal, plan, .. } in self.hosts() {
            let path = everzone_journal::path(&journal_folder(data.path(), plan.zone), plan.zone);
            journal.back_up(&path).expect("a journal can be copied");
        }
        let old = self.plans(self.hosts().map(|host| &host.plan));
        let map = ZoneMap::even(self.options.size_m, zones);
        let plans = map.zones().map(|zone| Plan { zone, map: map.clone(), ..old[0].clone() });
        let plans: Vec<Plan> = plans.collect();
        let written = Resharding::open(&old, data.path()).and_then(|mut world| {
            world.write(&plans, self.options.retention, new.path()).map(|()| world.matches())
        });
        if let Ok(ended) = &written {
            let open = |plan: Plan| {
                let opened = Found::in_folder(new.path(), &plan).and_then(Found::inspect);
                let journal = opened.and_then(|(journal, _)| journal.copy_to_memory(&plan));
                (plan.zone, (plan, journal.expect("it opens")))
            };
            self.replace_journals(plans.into_iter().map(open).collect());
            self.ledger.follow_reshard(&mut self.zones, ended);
            self.report.reshards += 1;
        }
        self.settle();
        written.map(drop)
    }
}
