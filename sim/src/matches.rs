//! Starts and deletes a zone's matches, as its supervisor would.

use crate::{
    Cluster,
    checks::{Event, Witnessed},
    zones::ZoneHost,
};
use everzone_journal::Journal;
use everzone_protocol::request::Request;
use everzone_world::ZoneId;
use std::{collections::BTreeMap, sync::Arc};

impl Cluster {
    /// The matches that have files, running or not.
    pub fn matches(&self) -> Vec<ZoneId> {
        self.matches.keys().copied().collect()
    }

    /// In a healed cluster, ends every match, and waits until it has gone.
    #[track_caller]
    pub fn end_matches(&mut self) {
        self.wait(|it| {
            it.matches().into_iter().for_each(|id| _ = it.ask(id, Request::EndMatch));
            it.matches.is_empty().then_some(()).ok_or(format!("{:?} do not end", it.matches()))
        })
    }

    pub(crate) fn run_matches(&mut self, maker: ZoneId, running: BTreeMap<ZoneId, String>) {
        let is_over = |id: &ZoneId| id.maker() == maker && !running.contains_key(id);
        for id in self.matches().into_iter().filter(is_over) {
            self.kill(id);
            self.matches.remove(&id);
            self.note(Event::MatchEnds(id));
        }
        for (id, options) in running {
            if !self.matches.contains_key(&id) {
                self.make_match(id, &options);
            }
            (!self.is_running(id)).then(|| self.restart(id));
        }
    }

    fn make_match(&mut self, id: ZoneId, options: &str) {
        let ZoneHost { plan, next_tick_ms, .. } = &self.zones[id.maker().index()];
        let mut plan = plan.of_match(id, options).expect("the game gives the arena again");
        if !self.ledger.is_off {
            plan.rules = Arc::new(Witnessed { rules: plan.rules, is_match: true });
        }
        let host = ZoneHost::on(Journal::in_memory(&plan).0, plan.clone(), *next_tick_ms);
        self.matches.insert(id, host);
        self.note(Event::MatchBegins(plan));
        self.report.matches += 1;
    }
}
