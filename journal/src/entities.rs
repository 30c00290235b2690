//! Live dynamic entities: the latest snapshot, the mutations since, and a motion checkpoint.

use crate::{
    Batch, Clock,
    blob::Place,
    error::{Problem, Result},
};
use everzone_world::{Entity, EntityId, Slot, Stored, Transform, ZoneMap};
use rusqlite::{Connection, OptionalExtension};
use rustc_hash::FxHashSet;
use std::{collections::BTreeMap, ops::Range};

/// Rows that one statement inserts. Each statement has a fixed cost near that of two rows.
const ROWS_AT_ONCE: usize = 32;

#[derive(Debug)]
pub(crate) struct Mutation {
    pub seq: u64,
    /// `spawn`, `despawn` or `payload_update`.
    pub op: &'static str,
    pub slot: Option<Slot>,
    pub id: EntityId,
    /// In [`Batch::entities`]: the id, and the entity unless it has gone.
    pub bytes: Range<usize>,
}

pub(crate) type Motion<Pose> = (EntityId, Transform, Pose);

pub(crate) fn write(db: &Connection, batch: &mut Batch) -> Result<()> {
    let last_seq = batch.clock.mutation_seq;
    if let Some((mut blob, slots)) = batch.snapshot.take() {
        Place::row("entity_snapshots", last_seq).seal(&mut blob);
        for table in ["entity_snapshots", "entity_mutations", "motion_checkpoint"] {
            db.prepare_cached(&format!("DELETE FROM {table}"))?.execute([])?;
        }
        let mut insert =
            db.prepare_cached("INSERT INTO entity_snapshots VALUES (1, ?, ?, ?, ?)")?;
        insert.execute((last_seq, blob, slots, batch.now_ms))?;
        return Ok(());
    }
    let (groups, rest) = batch.mutations.as_chunks::<ROWS_AT_ONCE>();
    insert(db, batch, groups.as_flattened(), ROWS_AT_ONCE)?;
    insert(db, batch, rest, 1)?;
    if let Some(mut blob) = batch.motion.take() {
        Place::row("motion_checkpoint", last_seq).seal(&mut blob);
        db.prepare_cached("DELETE FROM motion_checkpoint")?.execute([])?;
        db.prepare_cached("INSERT INTO motion_checkpoint VALUES (?, ?)")?
            .execute((last_seq, blob))?;
    }
    Ok(())
}

fn insert(db: &Connection, batch: &Batch, mutations: &[Mutation], at_once: usize) -> Result<()> {
    if mutations.is_empty() {
        return Ok(());
    }
    let values = vec!["(?, ?, ?, ?, ?, ?)"; at_once].join(",");
    // A failure ends the whole transaction, so SQLite need not prepare to undo one statement.
    let sql = format!("INSERT OR FAIL INTO entity_mutations VALUES {values}");
    let (mut insert, mut blob) = (db.prepare_cached(&sql)?, Vec::new());
    for group in mutations.chunks(at_once) {
        for (row, mutation) in group.iter().enumerate() {
            blob.clear();
            blob.extend_from_slice(&batch.entities[mutation.bytes.clone()]);
            Place::row("entity_mutations", mutation.seq).seal(&mut blob);
            insert.raw_bind_parameter(6 * row + 1, mutation.seq)?;
            insert.raw_bind_parameter(6 * row + 2, mutation.op)?;
            insert.raw_bind_parameter(6 * row + 3, mutation.slot)?;
            insert.raw_bind_parameter(6 * row + 4, mutation.id.0)?;
            insert.raw_bind_parameter(6 * row + 5, &blob[..])?;
            insert.raw_bind_parameter(6 * row + 6, batch.now_ms)?;
        }
        insert.raw_execute()?;
    }
    Ok(())
}

/// The single row of a table of `(last_mutation_seq, blob)`, or an empty one.
fn latest<T: Default + for<'de> serde::Deserialize<'de>>(
    db: &Connection,
    table: &'static str,
    column: &str,
) -> Result<(u64, T)> {
    let sql = format!("SELECT last_mutation_seq, {column} FROM {table}");
    let row = db.query_row(&sql, [], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
    row.map_or(Ok((0, T::default())), |(seq, blob)| Ok((seq, Place::row(table, seq).unpack(blob)?)))
}

pub(crate) fn recover(db: &Connection, clock: &Clock) -> Result<Vec<Entity>> {
    let last_seq = clock.mutation_seq;
    let (mut seq, snapshot): (_, Vec<Entity>) = latest(db, "entity_snapshots", "slot_data")?;
    // Each entity, with the mutation that last wrote it.
    let mut entities: BTreeMap<_, _> = snapshot.into_iter().map(|it| (it.id, (seq, it))).collect();
    let mut select = db.prepare("SELECT seq, entity FROM entity_mutations ORDER BY seq")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()?.filter(|row| row.get(0) == Ok(seq + 1)) {
        seq += 1;
        match Place::row("entity_mutations", seq).unpack(row.get(1)?)? {
            (id, Some(entity)) => entities.insert(id, (seq, entity)),
            (id, None) => entities.remove(&id),
        };
    }
    if seq != last_seq {
        let found = format!("its entity mutations stop at {seq}, and should reach {last_seq}");
        return Err(Problem::Damaged(found));
    }
    let (taken_at, motion): (_, Vec<Motion<_>>) = latest(db, "motion_checkpoint", "body")?;
    if clock.has_motion && motion.is_empty() {
        return Err(Problem::Damaged("its motion_checkpoint is missing".into()));
    }
    for (id, transform, pose) in motion {
        if let Some((_, entity)) = entities.get_mut(&id).filter(|(seq, _)| *seq <= taken_at) {
            (entity.transform, entity.pose) = (transform, pose);
        }
    }
    Ok(entities.into_values().map(|(_, entity)| entity).collect())
}

/// Refuses entities from which no world could be made.
pub(crate) fn check(Stored { live, saved, statics, .. }: &Stored, map: &ZoneMap) -> Result<()> {
    let mut seen = FxHashSet::default();
    let dynamic = live.iter().chain(saved).map(|it| (it, !it.id.is_static() && seen.insert(it.id)));
    let statics = statics.iter().filter_map(|(&id, it)| it.as_ref().map(|it| (it, it.id == id)));
    dynamic.chain(statics).try_for_each(|(entity, has_own_id)| {
        let fault = match has_own_id {
            false => "has another's id",
            true if !map.has_chunk(entity.transform.position.chunk()) => "is outside the world",
            true => return Ok(()),
        };
        Err(Problem::Damaged(format!("entity {} {fault}", entity.id)))
    })
}
