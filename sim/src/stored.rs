//! Runs the commands for a stopped world on the cluster's journals.

use crate::{Cluster, zones::ZoneHost};
use everzone_journal::Found;
use everzone_world::{Plan, ZoneMap};
use everzone_zone::{Audit, Refusal, Resharding, journal_folder};
use tempfile::{TempDir, tempdir};

impl Cluster {
    /// Kills every zone, and copies the journals to files.
    fn store(&mut self) -> (Vec<Plan>, TempDir) {
        self.servers().into_iter().for_each(|node| self.kill(node));
        self.matches().into_iter().for_each(|id| self.kill(id));
        let data = tempdir().expect("there is a temporary folder");
        for ZoneHost { journal, plan, .. } in self.hosts() {
            let path = everzone_journal::path(&journal_folder(data.path(), plan.zone), plan.zone);
            journal.back_up(&path).expect("a journal can be copied");
        }
        let plan = |host: &ZoneHost| Plan { slots: self.options.slots, ..host.plan.clone() };
        (self.zones.iter().map(plan).collect(), data)
    }

    /// Kills the cluster, and checks what it leaves.
    pub fn verify(&mut self) -> Audit {
        let (plans, data) = self.store();
        everzone_zone::verify(&plans, data.path())
    }

    /// Kills the cluster, with whatever is under way, and starts it again with this many zones.
    /// After a refusal it starts as it was.
    pub fn reshard(&mut self, zones: u32) -> Result<(), Refusal> {
        let ((old, data), map) = (self.store(), ZoneMap::even(self.options.size_m, zones));
        self.trace(format_args!("resharding to {zones} zones"));
        let plans = map.zones().map(|zone| Plan { zone, map: map.clone(), ..old[0].clone() });
        let (plans, new) = (plans.collect::<Vec<_>>(), tempdir().expect("there is another"));
        let written = Resharding::open(&old, data.path())
            .and_then(|mut world| world.write(&plans, self.options.retention, new.path()));
        if written.is_ok() {
            let host = |plan: Plan| {
                let opened = Found::in_folder(new.path(), &plan).and_then(Found::inspect);
                let journal = opened.and_then(|(journal, _)| journal.into_memory());
                let (journal, next_tick_ms) = (journal.expect("it opens"), self.now_ms());
                ZoneHost::on(journal, plan, next_tick_ms)
            };
            self.zones = plans.into_iter().map(host).collect();
            self.ledger.follow_reshard(&mut self.zones);
            // What was on its way to the old zones must not reach the new.
            (self.links, self.matches) = Default::default();
            (self.options.zones, self.map) = (zones, map);
        }
        self.settle();
        written
    }
}
