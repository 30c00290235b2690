//! The journals that a reshard fills from a world's old ones.

use super::{Journal, create, recover};
use crate::{
    Batch, Clock, Error, Hit, Rows, Table, assets, blob, entities, error::Result, history::Reading,
    rows,
};
use everzone_world::{Address, Entity, Plan, Stored, Tick, ZoneId, ZoneMap, mend::Marks};
use rusqlite::Connection;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
    path::Path,
    sync::Arc,
};

type Outcome<T> = std::result::Result<T, Error>;

/// Each is written in one transaction with no way back, so none is of use before all are finished.
pub struct Successors {
    map: ZoneMap,
    tick_ms: u64,
    journals: Vec<(Journal, Batch)>,
}

/// What the ticks of several zones became when their histories were merged.
#[derive(Debug, Default)]
pub struct Timeline {
    pub last: Tick,
    /// For each old tick that was asked about: the new one of its zone's last edit up to then.
    pub landmarks: BTreeMap<(ZoneId, Tick), Tick>,
    /// For each new zone, the first and last tick of each run of edits that a rewind abandoned.
    pub abandoned: Vec<Vec<[Tick; 2]>>,
}

/// One old zone's part in a merge.
struct Source<'a> {
    journal: &'a Journal,
    marks: Arc<Marks>,
    reading: Reading,
    next: Option<Hit>,
    /// The old and new tick of the last edit taken.
    last: [Tick; 2],
    landmarks: BTreeSet<Tick>,
}

impl Source<'_> {
    /// Reads on, and returns the time of the next edit.
    fn advance(&mut self, timeline: &mut Timeline) -> Outcome<Option<u64>> {
        let Journal { db, caches, zone, .. } = self.journal;
        let next = caches.history.next(db, &self.marks, &mut self.reading);
        self.next = next.map_err(|problem| self.journal.error(problem))?;
        let until = self.next.as_ref().map(|(edit, _)| edit.address.tick);
        while let Some(&tick) = self.landmarks.first()
            && until.is_none_or(|until| tick < until)
        {
            self.landmarks.pop_first();
            timeline.landmarks.insert((*zone, tick), self.last[1]);
        }
        Ok(self.next.as_ref().map(|(edit, _)| edit.time_ms))
    }
}

impl Successors {
    /// `plans` are those of every zone, in order.
    pub fn new(folder: &Path, plans: &[Plan]) -> Outcome<Self> {
        let begin = |plan: &Plan| {
            let (zone, path) = (plan.zone, crate::path(folder, plan.zone));
            let open = || -> Result<_> {
                let db = Connection::open(&path)?;
                db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA fullfsync = ON")?;
                create(&db, plan)?;
                let (caches, _) = recover(&db, plan)?;
                db.execute_batch("BEGIN")?;
                Ok((Journal::new(db, caches, zone, path.clone(), None), Batch::default()))
            };
            open().map_err(|problem| Error { zone, path: path.clone(), problem })
        };
        let journals = plans.iter().map(begin).collect::<Outcome<_>>()?;
        Ok(Self { map: plans[0].map.clone(), tick_ms: (1000 / plans[0].tick_hz).into(), journals })
    }

    /// What other zones will know a zone's journal by.
    pub fn id(&self, zone: ZoneId) -> u64 {
        self.journals[zone.index()].0.caches.clock.journal
    }

    /// The size of a zone's history, as retention measures it.
    pub fn history_bytes(&self, zone: ZoneId) -> u64 {
        self.journals[zone.index()].0.caches.history.shelf.bytes
    }

    pub fn put(
        &mut self,
        zone: ZoneId,
        table: Table,
        key: &impl Serialize,
        value: &impl Serialize,
    ) {
        self.journals[zone.index()].1.put(table, key, Some(value));
    }

    /// Copies each row of a table, unchanged, to the zones that its key belongs in.
    pub fn pass_on<K: DeserializeOwned, Z: IntoIterator<Item = ZoneId>>(
        &mut self,
        table: Table,
        rows: &mut Rows,
        zones: impl Fn(K) -> Z,
    ) -> Result<()> {
        for (decoded, (key, body)) in rows.take_raw(table)? {
            for zone in zones(decoded) {
                let row = rows::Row { table, key: key.clone(), body: Some(body.clone()) };
                self.journals[zone.index()].1.rows.push(row);
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        zone: ZoneId,
        work: impl FnOnce(&mut Journal) -> Result<()>,
    ) -> Outcome<()> {
        let journal = &mut self.journals[zone.index()].0;
        work(journal).map_err(|problem| journal.error(problem))
    }

    /// Takes an old journal's blocks, block entities and assets, and its count of what was minted.
    pub fn take_ground(&mut self, old: &Journal) -> Outcome<()> {
        let (Journal { db, caches, .. }, failed) = (old, |problem| old.error(problem));
        for at in caches.chunks.stored(db).map_err(failed)? {
            let chunk = caches.chunks.load(db, at).map_err(failed)?;
            if chunk != Default::default() {
                self.write(self.map.owner(at), |new| new.caches.chunks.put(&new.db, at, &chunk))?;
            }
        }
        for id in assets::ids(db).map_err(failed)? {
            let bytes = assets::read_listed(db, id).map_err(failed)?;
            self.write(self.map.keeper(id), |new| new.caches.assets.write(&new.db, id, &bytes))?;
        }
        let minted = &mut self.journals[0].0.caches.minted;
        caches.minted.iter().for_each(|(&item, count)| *minted.edit(item) += count);
        Ok(())
    }

    /// Merges the old zones' edits by time, keeping each zone's own order, and gives each to the
    /// zone that now has its place. They are numbered again, as if one zone had made them all.
    pub fn take_history(
        &mut self,
        old: &[(&Journal, Arc<Marks>)],
        landmarks: &BTreeSet<(ZoneId, Tick)>,
    ) -> Outcome<Timeline> {
        let abandoned = vec![Vec::new(); self.journals.len()];
        let (mut timeline, mut sources) =
            (Timeline { abandoned, ..Timeline::default() }, Vec::new());
        let mut due = BinaryHeap::new();
        for &(journal, ref marks) in old {
            let own = landmarks.iter().filter(|(zone, _)| *zone == journal.zone);
            let (landmarks, marks) = (own.map(|&(_, tick)| tick).collect(), marks.clone());
            let (reading, next, last) = Default::default();
            let mut source = Source { journal, marks, reading, next, last, landmarks };
            due.extend(source.advance(&mut timeline)?.map(|time| Reverse((time, sources.len()))));
            sources.push(source);
        }
        let first_ms = due.peek().map_or(0, |Reverse((time_ms, _))| *time_ms);
        let (mut address, mut was_abandoned) = (Address { tick: Tick(0), seq: 0 }, false);
        let mut is_in_run = vec![false; self.journals.len()];
        while let Some(Reverse((time_ms, index))) = due.pop() {
            let source = &mut sources[index];
            let (mut edit, undone_by) = source.next.take().expect("it is due");
            let old_tick = edit.address.tick;
            let is_abandoned = source.marks.is_abandoned(old_tick);
            // Ticks follow the wall clock, because a record stores its time as the difference.
            let by_clock = 1 + time_ms.saturating_sub(first_ms) / self.tick_ms;
            let must_part = std::mem::replace(&mut was_abandoned, is_abandoned) != is_abandoned
                || source.last[1] == address.tick && source.last[0] != old_tick;
            address = match Tick(by_clock.max(address.tick.0 + u64::from(must_part))) {
                tick if tick == address.tick => Address { tick, seq: address.seq + 1 },
                tick => Address { tick, seq: 0 },
            };
            (edit.address, source.last) = (address, [old_tick, address.tick]);

            let zone = self.map.owner(edit.at.chunk());
            let runs = &mut timeline.abandoned[zone.index()];
            match (std::mem::replace(&mut is_in_run[zone.index()], is_abandoned), runs.last_mut()) {
                (true, Some([_, last])) if is_abandoned => *last = address.tick,
                _ => runs.extend(is_abandoned.then_some([address.tick; 2])),
            }
            self.write(zone, |Journal { db, caches, .. }| {
                caches.history.append(&edit, undone_by);
                let is_full = caches.history.is_full();
                if is_full { caches.history.seal(db, &mut caches.chunks) } else { Ok(()) }
            })?;
            due.extend(source.advance(&mut timeline)?.map(|time_ms| Reverse((time_ms, index))));
        }
        let horizon_ms = old.iter().filter_map(|(it, _)| it.caches.history.horizon_ms()).max();
        for zone in self.map.zones() {
            self.write(zone, |Journal { db, caches, .. }| {
                caches.history.shelf.horizon_ms = horizon_ms;
                caches.history.seal(db, &mut caches.chunks)
            })?;
        }
        Ok(Timeline { last: address.tick, ..timeline })
    }

    /// Writes each zone's world, and makes its journal durable.
    pub fn finish(self, worlds: Vec<Stored>) -> Outcome<()> {
        self.journals.into_iter().zip(worlds).try_for_each(|((mut journal, batch), world)| {
            finish(&mut journal, batch, world).map_err(|problem| journal.error(problem))
        })
    }
}

fn finish(journal: &mut Journal, mut batch: Batch, world: Stored) -> Result<()> {
    let Journal { db, caches, .. } = journal;
    let Stored { tick, serial, time, live, saved, statics, timers, slices } = world;
    batch.snapshot = Some((blob::encode(&live), live.iter().map(Entity::weight).sum()));
    saved.iter().for_each(|it| batch.put(Table::SavedEntities, &it.id, Some(it)));
    statics.iter().for_each(|(id, it)| batch.put(Table::StaticOverrides, id, Some(it)));
    timers.iter().for_each(|it| batch.put(Table::Timers, &it.serial, Some(it)));
    slices.iter().for_each(|(id, it)| batch.put(Table::Slices, id, Some(it)));
    caches.minted.write_to(&mut batch);
    // At 0, a snapshot that was lost would pass for one that was never taken.
    batch.clock = Clock { mutation_seq: 1, snapshot_seq: 1, ..caches.clock };
    entities::write(db, &mut batch)?;
    rows::write(db, &mut caches.counts, batch.rows)?;
    caches.clock = Clock { time, tick_limit: tick, serial_limit: serial, ..batch.clock };
    journal.commit()
}
