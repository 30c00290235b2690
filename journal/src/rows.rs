//! State that is kept a row for each key, and read whole when a zone starts.

use crate::{
    Batch,
    blob::{Key, Place},
    counts::{Counts, set_rows},
    error::{Problem, Result},
};
use rusqlite::Connection;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

macro_rules! tables {
    ($($table:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Table { $($table,)* }

        impl Table {
            pub const ALL: [Self; [$($name,)*].len()] = [$(Self::$table,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$table => $name,)* }
            }
        }
    };
}

tables! {
    SavedEntities = "saved_entities",
    StaticOverrides = "static_overrides",
    Timers = "timers",
    Slices = "slices",
    Minted = "minted",
    PublicSlices = "public_slices",
    Accounts = "accounts",
    Aliases = "aliases",
    Sanctions = "sanctions",
    Tokens = "tokens",
    Audit = "audit",
    Whereabouts = "whereabouts",
    Farewells = "farewells",
    Standings = "standings",
    Answers = "answers",
    Outbox = "outbox",
    MailCursors = "mail_cursors",
    Parked = "parked",
    Matches = "matches",
    UndoJobs = "undo_jobs",
    UndoNotes = "undo_notes",
    UndoTurns = "undo_turns",
    UndoParts = "undo_parts",
    UndoChores = "undo_chores",
    UndoRules = "undo_rules",
    Resumes = "resumes",
}

#[derive(Debug)]
pub(crate) struct Row {
    pub table: Table,
    pub key: Vec<u8>,
    /// None deletes it.
    pub body: Option<Vec<u8>>,
}

pub(crate) fn write(db: &Connection, counts: &mut Counts, mut rows: Vec<Row>) -> Result<()> {
    rows.sort_by_key(|row| row.table);
    rows.chunk_by_mut(|a, b| a.table == b.table).try_for_each(|rows| {
        let name = rows[0].table.name();
        let sealed = rows.iter_mut().map(|Row { key, body, .. }| {
            body.iter_mut().for_each(|body| Place(name, Key::Bytes(key)).seal(body));
            (&*key, body.take())
        });
        set_rows(db, [name, "key"], sealed).map(|gained| counts.note(name, gained))
    })
}

/// A key and a body whose checksum has been verified.
pub(crate) type Checked = (Vec<u8>, Vec<u8>);

/// Every keyed table, as recovered.
#[derive(Debug, Default)]
pub struct Rows(BTreeMap<Table, Vec<Checked>>);

impl Rows {
    pub(crate) fn read(db: &Connection) -> Result<Self> {
        let mut tables = BTreeMap::new();
        for table in Table::ALL {
            let mut select =
                db.prepare_cached(&format!("SELECT key, body FROM {}", table.name()))?;
            let rows = select.query_and_then([], |row| {
                let key: Vec<u8> = row.get(0)?;
                let body = Place(table.name(), Key::Bytes(&key)).unseal(row.get(1)?)?;
                Ok((key, body))
            })?;
            tables.insert(table, rows.collect::<Result<_>>()?);
        }
        Ok(Self(tables))
    }

    /// A copy of some of the tables.
    pub fn only(&self, tables: &[Table]) -> Self {
        Self(tables.iter().filter_map(|table| Some((*table, self.0.get(table)?.clone()))).collect())
    }

    /// Takes a table's rows as they are stored, each with its key.
    pub(crate) fn take_raw<K: DeserializeOwned>(
        &mut self,
        table: Table,
    ) -> Result<Vec<(K, Checked)>> {
        let decode =
            |row: Checked| Ok((Place(table.name(), Key::Bytes(&row.0)).decode(&row.0)?, row));
        self.0.remove(&table).into_iter().flatten().map(decode).collect()
    }

    pub fn take<K, V>(&mut self, table: Table) -> Result<BTreeMap<K, V>>
    where
        K: DeserializeOwned + Ord,
        V: DeserializeOwned,
    {
        let decode = |(key, body): Checked| {
            let place = Place(table.name(), Key::Bytes(&key));
            Ok((place.decode(&key)?, place.decode(&body)?))
        };
        self.0.remove(&table).into_iter().flatten().map(decode).collect()
    }
}

/// A map that mirrors a table, and remembers which keys the next batch must write.
pub struct Tracked<K, V> {
    table: Table,
    map: BTreeMap<K, V>,
    changed: BTreeSet<K>,
}

impl<K, V> Tracked<K, V>
where
    K: Copy + Ord + Serialize + DeserializeOwned,
    V: Serialize + DeserializeOwned,
{
    pub fn recover(rows: &mut Rows, table: Table) -> std::result::Result<Self, Problem> {
        Ok(Self { table, map: rows.take(table)?, changed: BTreeSet::new() })
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.changed.insert(key);
        self.map.insert(key, value);
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        self.map.remove(&key).inspect(|_| _ = self.changed.insert(key))
    }

    /// The value to change, which starts as its default.
    pub fn edit(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.changed.insert(key);
        self.map.entry(key).or_default()
    }

    /// The value to change, if there is one.
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.map.get_mut(&key).inspect(|_| _ = self.changed.insert(key))
    }

    pub fn write_to(&mut self, batch: &mut Batch) {
        while let Some(key) = self.changed.pop_first() {
            batch.put(self.table, &key, self.map.get(&key));
        }
    }
}

impl<K, V> Deref for Tracked<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.map
    }
}
