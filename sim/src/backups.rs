//! Takes backups while the cluster runs, by the steps that a gateway takes, and restores them.
//!
//! A backup has a ledger of its own: the cluster's as it began, with each zone's commits up to
//! its pin. That must make sense as one history, and be exactly what the copies hold.

use crate::{
    Cluster,
    checks::{Event, Ledger},
    stored::Journals,
};
use everzone_protocol::{
    backup::{Pin, Step},
    request::{Reply, Request},
};
use everzone_world::ZoneId;
use std::collections::BTreeMap;

/// The request that every zone has been sent.
#[derive(Clone, Copy)]
enum Stage {
    Hold,
    Pin,
    Fetch,
}

struct Taking {
    id: u64,
    stage: Stage,
    zones: Vec<ZoneId>,
    tickets: Vec<u64>,
    ledger: Ledger,
    /// Since it began, each with whether its zone had been pinned.
    events: Vec<(Event, bool)>,
    copies: Journals,
}

#[derive(Default)]
pub(crate) struct Backups {
    taking: Option<Taking>,
    latest: Option<(Journals, Ledger)>,
}

impl Backups {
    pub fn note(&mut self, event: &Event) {
        let Some(Taking { events, copies, .. }) = &mut self.taking else { return };
        let zone = match event {
            Event::Commit(zone, _) => *zone,
            Event::MatchBegins(plan) => plan.zone.maker(),
            Event::MatchEnds(_) => return,
        };
        events.push((event.clone(), copies.contains_key(&zone)));
    }

    pub fn abandon(&mut self) {
        self.taking = None;
    }
}

impl Taking {
    /// A match that is not in the cut has either ended, with all that it did, or not begun.
    fn finish(mut self) -> (Journals, Ledger) {
        self.copies.retain(|zone, _| self.zones.contains(zone));
        for (event, is_late) in self.events {
            let is_in = match event {
                Event::Commit(zone, _) if !self.zones.contains(&zone) => {
                    self.ledger.matches().contains(&zone)
                }
                _ => !is_late,
            };
            is_in.then(|| self.ledger.note(event));
        }
        for id in self.ledger.matches().into_iter().filter(|id| !self.zones.contains(id)) {
            self.ledger.note(Event::MatchEnds(id));
        }
        (self.copies, self.ledger)
    }
}

impl Cluster {
    /// Starts a backup without waiting, unless one is under way or a zone is down. If it makes one
    /// cut it is checked, and counted in the [`report`](Self::report).
    pub fn start_backup(&mut self) {
        let zones = self.zone_ids();
        if !self.is_backing_up() && zones.iter().all(|&zone| self.is_running(zone)) {
            let (id, ledger) = (self.number() << 32, self.ledger.clone());
            let (tickets, events, copies) = Default::default();
            self.trace(format_args!("backup {id} begins"));
            self.take_step(Taking {
                id,
                stage: Stage::Hold,
                zones,
                tickets,
                ledger,
                events,
                copies,
            });
        }
    }

    pub fn is_backing_up(&self) -> bool {
        self.backups.taking.is_some()
    }

    /// Takes a backup, trying until one makes a cut.
    #[track_caller]
    pub fn back_up(&mut self) {
        self.run_until(|it| !it.is_backing_up());
        let before = self.report.backups;
        self.wait(|it| {
            let is_made = it.report.backups > before;
            is_made.then_some(()).ok_or_else(|| {
                it.start_backup();
                "no backup makes one cut".into()
            })
        })
    }

    /// Kills the cluster, and starts it from the latest backup. Returns false if there is none.
    pub fn restore(&mut self) -> bool {
        let Some((journals, ledger)) = self.backups.latest.take() else { return false };
        self.trace(format_args!("restoring"));
        self.kill_all();
        self.ledger = ledger;
        self.replace_journals(journals);
        self.report.restores += 1;
        self.heal();
        true
    }

    fn take_step(&mut self, mut taking: Taking) {
        let request = match taking.stage {
            Stage::Hold => Request::Hold(taking.id),
            Stage::Pin => Request::Backup(taking.id, Step::Pin),
            Stage::Fetch => Request::Backup(taking.id, Step::Fetch { offset: 0 }),
        };
        taking.tickets = taking.zones.iter().map(|&it| self.post(it, request.clone())).collect();
        self.backups.taking = Some(taking);
    }

    /// A zone's journal has come to a backup's pin.
    pub(crate) fn pin(&mut self, zone: ZoneId, id: u64) {
        if let Some(mut taking) = self.backups.taking.take_if(|it| it.id == id) {
            taking.copies.insert(zone, self.host_mut(zone).copy());
            self.backups.taking = Some(taking);
        }
    }

    pub(crate) fn run_backup(&mut self) {
        let Some(Taking { tickets, .. }) = &self.backups.taking else { return };
        let Some(replies) = self.operator.take_replies(tickets) else { return };
        let taking = self.backups.taking.take().expect("it is under way");
        match taking.stage {
            // Where a gateway would give up, this goes on: the pins alone must tell a cut.
            Stage::Hold => self.take_step(Taking { stage: Stage::Pin, ..taking }),
            Stage::Pin => {
                let pin = |(&zone, reply)| match reply {
                    Some(Reply::Pinned(pin)) => Some((zone, pin)),
                    _ => None,
                };
                let pins: BTreeMap<_, _> =
                    taking.zones.iter().zip(replies).filter_map(pin).collect();
                let is_whole = self.map.zones().all(|zone| pins.contains_key(&zone));
                if let Some(zones) = Pin::cut(&pins).filter(|_| is_whole) {
                    self.take_step(Taking { stage: Stage::Fetch, zones, ..taking });
                }
            }
            Stage::Fetch if replies.iter().all(|it| *it == Some(Reply::Done)) => {
                self.trace(format_args!("backup {} is made", taking.id));
                let (mut journals, mut ledger) = taking.finish();
                for (plan, journal) in journals.values_mut() {
                    ledger.audit(plan, journal, "in a backup");
                }
                ledger.check_verified(self.verify_journals(&mut journals), "a backup");
                self.backups.latest = Some((journals, ledger));
                self.report.backups += 1;
            }
            Stage::Fetch => {}
        }
    }
}
