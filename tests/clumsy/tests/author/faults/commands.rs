//! The commands that work on stored data leave the old world or the new, and say which.

use super::*;
use crate::binary::Server;
use faulty_disk::{Disk, Scenario, torment};
use rusqlite::{Connection, types::Value as Cell};
use std::sync::Mutex;
use tempfile::TempDir;

const TRIALS: usize = 8;

struct Data<C, F> {
    command: C,
    is_repeatable: bool,
    check: F,
}

impl<C: Fn() -> Command + Sync, F: Fn(&Disk) + Sync> Scenario for Data<C, F> {
    fn command(&self) -> Command {
        (self.command)()
    }

    fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    fn names_the_place(&self, errors: &str) -> bool {
        names_the_place(errors)
    }

    fn check(&self, disk: &Disk) {
        (self.check)(disk);
    }
}

fn try_out(start: &Disk, version: u32, args: &str, check: impl Fn(&Disk) + Sync) {
    let (command, is_repeatable) = (|| command(version, args), !args.starts_with("backup"));
    torment(&Data { command, is_repeatable, check }, start, TRIALS);
}

/// Ada pokes an imp, reaps some crops and enters a match. Dropping the server kills it.
fn played(root: &Path, crops: usize) -> Server {
    configure(root, "cluster.toml", 2);
    let server = Server::start(command(1, "up").current_dir(root));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let ada = server.ada().await;
        let first = [Deed::Summon([9.0, 1.0, 8.0], Deed::Rest.into()), Deed::Poke(2.0)];
        for deed in first.into_iter().chain(farming().take(2 * crops)) {
            ada.act(&deed).await.unwrap();
        }
    });
    start_match(root, &server.1).unwrap();
    server
}

/// As [`played`] leaves it, with what it holds.
fn killed(crops: usize, and: impl FnOnce(&Path)) -> (Disk, Value) {
    let disk = Disk::new(|root| {
        drop(played(root, crops));
        and(root);
    });
    let found = verify(&disk.root(), WORLD, "cluster.toml").unwrap();
    assert_eq!(found["read"].as_array().unwrap().len(), 3, "two zones and a match");
    (disk, found)
}

/// A backup of another world, with what it holds.
fn put_backup(root: &Path) -> Value {
    let other = TempDir::new().unwrap();
    drop(played(other.path(), 4));
    let backup = format!("backup --stopped --to {}", root.join(BACKUP).display());
    run(other.path(), 1, &backup).unwrap();
    verify(other.path(), WORLD, "cluster.toml").unwrap()
}

/// What the backup restores to. Only one that was not reported may be refused.
fn restored(disk: &Disk) -> Option<Value> {
    let root = &disk.root();
    let restored = binary::run(root, 1, &format!("restore --from {BACKUP} --data restored"));
    restored.inspect_err(|it| assert!(!disk.is_done() && it.contains(BACKUP), "{it}")).ok()?;
    Some(verify(root, "restored", &format!("{BACKUP}/cluster.toml")).unwrap())
}

#[test]
fn a_stopped_backup_is_whole_or_refused() {
    let (start, whole) = killed(2, |_| {});
    try_out(&start, 1, &format!("backup --stopped --to {BACKUP}"), |disk| {
        restored(disk).inspect(|found| assert_eq!(*found, whole));
        assert_eq!(verify(&disk.root(), WORLD, "cluster.toml").unwrap(), whole);
    });
}

#[test]
fn a_live_backup_is_whole_or_refused() {
    let home = TempDir::new().unwrap();
    let server = Mutex::new(Some(played(home.path(), 2)));
    // Each gets a new server, because zones keep a killed backup's copies for a minute.
    let command = || {
        let mut server = server.lock().unwrap();
        drop(server.take());
        let url = &server.insert(Server::start(command(1, "up").current_dir(&home))).1;
        let to = TempDir::new().unwrap();
        let rehearsal = format!("backup --url {url} --to {}", to.path().display());
        assert!((0..1000).any(|_| run(home.path(), 1, &rehearsal).is_ok()), "it is never ready");
        command(1, &format!("backup --url {url} --to {BACKUP}"))
    };
    let start = Disk::new(|root| {
        configure(root, "cluster.toml", 2);
        let secrets = Path::new(WORLD).join("secrets");
        fs::create_dir_all(root.join(&secrets)).unwrap();
        let token = secrets.join("admin-token");
        fs::copy(home.path().join(&token), root.join(&token)).unwrap();
    });
    let check = |disk: &Disk| {
        restored(disk).inspect(|found| assert_eq!(found["world"]["totals"]["crop"], 2));
    };
    torment(&Data { command, is_repeatable: false, check }, &start, TRIALS);
}

#[test]
fn a_restore_into_a_new_folder_gives_the_backup_or_nothing() {
    let mut new = Value::Null;
    let start = Disk::new(|root| {
        configure(root, "cluster.toml", 2);
        new = put_backup(root);
    });
    try_out(&start, 1, &format!("restore --from {BACKUP} --force"), |disk| {
        let root = &disk.root();
        match verify(root, WORLD, "cluster.toml") {
            Ok(found) => assert_eq!(found, new),
            Err(error) => {
                let left = fs::read_dir(root.join(WORLD)).map_or(0, Iterator::count);
                assert!(!disk.is_done() && left == 0, "{error}");
            }
        }
    });
}

#[test]
fn a_restore_over_a_world_gives_the_one_or_the_other() {
    let mut new = Value::Null;
    let (start, old) = killed(1, |root| new = put_backup(root));
    assert_ne!(old, new);
    try_out(&start, 1, &format!("restore --from {BACKUP} --force"), |disk| {
        let found = verify(&disk.root(), WORLD, "cluster.toml").unwrap();
        assert!(found == new || found == old && !disk.is_done(), "{found}");
    });
}

#[test]
fn a_reshard_gives_the_old_zones_or_the_new() {
    let (start, old) = killed(3, |root| configure(root, "new.toml", 3));
    try_out(&start, 1, "reshard --zones 3 --end-matches", |disk| {
        match verify(&disk.root(), WORLD, "new.toml") {
            Ok(found) => assert_eq!(found["world"], old["world"]),
            Err(error) => {
                assert!(!disk.is_done() && error.contains("zones.count 2"), "{error}");
                assert_eq!(verify(&disk.root(), WORLD, "cluster.toml").unwrap(), old);
            }
        }
    });
}

/// Every row of a journal, if it is there.
fn dump(journal: &Path) -> Option<Vec<Vec<Cell>>> {
    let db = journal.exists().then(|| Connection::open(journal).unwrap())?;
    let rows = |table: &str| -> Vec<Vec<Cell>> {
        let mut select = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let columns = 0..select.column_count();
        let rows = select.query_map([], |row| columns.clone().map(|at| row.get(at)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    };
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    let tables = tables.query_map([], |row| row.get::<_, String>(0)).unwrap();
    Some(tables.flat_map(|table| rows(&table.unwrap())).collect())
}

#[test]
fn a_migration_changes_each_journal_once_and_only_after_backing_it_up() {
    let (start, found) = killed(2, |_| {});
    let in_match = format!("match_{0}/fabric_journal_{0}.db", found["read"][2]);
    let journals = ["fabric_journal_0.db", "fabric_journal_1.db", &in_match];
    let dump = |data: &Path| journals.map(|name| dump(&data.join(name)));
    let [old, new] = ["migrate --dry-run", "migrate"].map(|args| {
        let disk = start.copy();
        run(&disk.root(), 2, args).unwrap();
        dump(&disk.root().join(WORLD))
    });
    assert!(old.iter().zip(&new).all(|(old, new)| old != new));
    try_out(&start, 2, "migrate", |disk| {
        let (root, world) = (&disk.root(), disk.root().join(WORLD));
        verify(root, WORLD, "cluster.toml").unwrap();
        let found = dump(&world);
        assert!((0..3).all(|at| found[at] == old[at] || found[at] == new[at]));
        assert!(found == old || dump(&world.join("backup_v1")) == old, "the backup is not whole");
        assert!(found == new || !disk.is_done());
        // Until it is run again, neither version will play a world that is half of each.
        if found[..2] != old[..2] && found[..2] != new[..2] {
            assert!(run(root, 1, "up").unwrap_err().contains("only version 1"));
            assert!(run(root, 2, "up").unwrap_err().contains("Run the migrate command"));
        }
    });
}
