//! Rewrites a journal for a newer version of its game, in one transaction.

use crate::{
    Table,
    blob::{Key, Place},
    error::{Problem, Result},
};
use everzone_world::{Contents, Data, Entity, EntityId, Fault, Name, Outcome, Timer, Upgrade};
use rusqlite::{Connection, types::Value};
use serde::{Serialize, de::DeserializeOwned};

/// A journal's tables, while a migration has them open.
pub struct Tables<'a>(pub(crate) &'a Connection);

impl Tables<'_> {
    /// Rewrites each blob in a column, one row at a time. `change` says whether to keep the row.
    fn rewrite<V: Serialize + DeserializeOwned>(
        &self,
        [table, key, column]: [&'static str; 3],
        mut change: impl FnMut(Place, &mut V) -> Result<bool>,
    ) -> Result<()> {
        // Every number and blob sorts after this.
        let (db, mut last) = (self.0, Value::Integer(-1));
        let sql =
            format!("SELECT {key}, {column} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT 1");
        let mut next = db.prepare(&sql)?;
        let mut update = db.prepare(&format!("UPDATE {table} SET {column} = ? WHERE {key} = ?"))?;
        let read = |row: &rusqlite::Row| Ok((row.get::<_, Value>(0)?, row.get::<_, Vec<u8>>(1)?));
        while let Some((id, blob)) =
            rusqlite::OptionalExtension::optional(next.query_row([&last], read))?
        {
            let place = match &id {
                Value::Blob(bytes) => Place(table, Key::Bytes(bytes)),
                &Value::Integer(number) => Place::row(table, number as u64),
                _ => return Err(Problem::Damaged(format!("a key of {table} cannot be read"))),
            };
            let mut value = place.unpack(blob.clone())?;
            if !change(place, &mut value)? {
                db.execute(&format!("DELETE FROM {table} WHERE {key} = ?"), [&id])?;
            } else if let new = place.pack(&value)
                && new != blob
            {
                update.execute((new, &id))?;
            }
            last = id;
        }
        Ok(())
    }

    /// Shows `change` each row of a keyed table, and stores what it makes of it.
    pub fn each<V: Serialize + DeserializeOwned>(
        &self,
        table: Table,
        change: impl FnMut(&mut V) -> Outcome,
    ) -> Result<()> {
        self.each_in([table.name(), "key", "body"], change)
    }

    fn each_in<V: Serialize + DeserializeOwned>(
        &self,
        place: [&'static str; 3],
        mut change: impl FnMut(&mut V) -> Outcome,
    ) -> Result<()> {
        self.rewrite(place, |_, value| change(value).map(|()| true).map_err(refusal(place[0])))
    }

    /// All that is the world's own, but for history.
    pub(crate) fn upgrade_world(&self, upgrade: &Upgrade) -> Result<()> {
        let maybe =
            |entity: &mut Option<Entity>| entity.iter_mut().try_for_each(|it| upgrade.entity(it));
        self.each_in(
            ["entity_snapshots", "last_mutation_seq", "slot_data"],
            |all: &mut Vec<Entity>| all.iter_mut().try_for_each(|entity| upgrade.entity(entity)),
        )?;
        self.each_in(
            ["entity_mutations", "seq", "entity"],
            |(_, entity): &mut (EntityId, Option<Entity>)| maybe(entity),
        )?;
        self.each_in(["block_entities", "id", "body"], |it: &mut Contents| upgrade.contents(it))?;
        self.each(Table::SavedEntities, |entity| upgrade.entity(entity))?;
        self.each(Table::StaticOverrides, maybe)?;
        self.each(Table::Timers, |timer: &mut Timer| upgrade.task(&mut timer.task))?;
        self.rewrite([Table::Slices.name(), "key", "body"], |place, snapshot: &mut Data| {
            let Key::Bytes(key) = place.1 else { return Err(place.damaged("has no id")) };
            upgrade.slice(place.decode::<Name>(key)?, snapshot).map_err(refusal("slices"))
        })
    }
}

pub(crate) fn refusal(table: &'static str) -> impl Fn(Fault) -> Problem {
    move |fault| Problem::Migration(format!("in {table}, {fault}"))
}
