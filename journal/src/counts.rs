//! How many rows each table should have. A checksum cannot show that its row has gone.

use crate::error::{Problem, Result};
use rusqlite::{Connection, ToSql};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeMap};

/// It is written with the clock.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counts(BTreeMap<Cow<'static, str>, u64>);

fn count(db: &Connection, table: &str) -> Result<u64> {
    // The name has been read from the file.
    let table = table.replace('"', "");
    let mut select = db.prepare_cached(&format!(r#"SELECT count(*) FROM "{table}""#))?;
    Ok(select.query_row([], |row| row.get(0))?)
}

/// Sets rows of a table of a key and a `body`. None deletes one. Returns how many it has gained.
pub(crate) fn set_rows(
    db: &Connection,
    [table, column]: [&str; 2],
    rows: impl IntoIterator<Item = (impl ToSql, Option<Vec<u8>>)>,
) -> Result<i64> {
    let prepare = |sql: String| db.prepare_cached(&sql);
    let mut update = prepare(format!("UPDATE {table} SET body = ?2 WHERE {column} = ?1"))?;
    let mut insert = prepare(format!("INSERT INTO {table} VALUES (?, ?)"))?;
    let mut delete = prepare(format!("DELETE FROM {table} WHERE {column} = ?"))?;
    let mut gained = 0;
    for (key, body) in rows {
        match body {
            None => gained -= delete.execute([key])? as i64,
            Some(body) if update.execute((&key, &body))? > 0 => {}
            Some(body) => gained += insert.execute((key, body))? as i64,
        }
    }
    Ok(gained)
}

impl Counts {
    pub fn note(&mut self, table: &'static str, gained: i64) {
        if gained != 0 {
            let rows = self.0.entry(table.into()).or_default();
            *rows = rows.saturating_add_signed(gained);
        }
    }

    pub fn check(&self, db: &Connection) -> Result<()> {
        self.0.iter().try_for_each(|(table, &rows)| match count(db, table)? {
            found if found == rows => Ok(()),
            found => Err(Problem::Damaged(format!("{table} has {found} rows, and had {rows}"))),
        })
    }

    /// After rows were removed on purpose, by other means.
    pub fn recount(&mut self, db: &Connection) -> Result<()> {
        self.0.iter_mut().try_for_each(|(table, rows)| count(db, table).map(|found| *rows = found))
    }
}
