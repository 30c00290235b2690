//! A real folder, and how much of it a power cut would spare.
//!
//! It promises no more than POSIX does. Each sector, and each change of a name, may be lost by
//! itself until its file or its folder is synced. What is not synced is read from the folder itself,
//! so no way of writing can pass unseen.

use fastrand::Rng;
use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    fs::{self, File},
    io::Write,
    ops::Range,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};
use tempfile::TempDir;

const SECTOR_BYTES: usize = 512;

/// An index into the inodes. The root's is 0.
type Id = usize;
/// A folder, and a name in it.
type Entry = (Id, OsString);
/// Files with their bytes, and folders with none.
type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

#[derive(Clone)]
struct Inode {
    /// None for a folder.
    synced: Option<Vec<u8>>,
    /// Sectors whose sync failed. Linux goes on showing them, but never tries to write them again.
    dropped: BTreeSet<usize>,
}

/// What one call did to names, which lasts whole or not at all.
#[derive(Clone)]
struct Change {
    entries: Vec<(Entry, Option<Id>)>,
    unsynced: BTreeSet<Id>,
}

#[derive(Clone, Default)]
struct Ledger {
    inodes: Vec<Inode>,
    changes: Vec<Change>,
    entries: BTreeMap<Entry, Id>,
    paths: BTreeMap<PathBuf, Id>,
}

pub struct Disk {
    folder: TempDir,
    ledger: Ledger,
    /// By inode number. An open file keeps its number from being used again.
    known: BTreeMap<u64, (Id, File)>,
}

fn sector(number: usize, len: usize) -> Range<usize> {
    (number * SECTOR_BYTES).min(len)..((number + 1) * SECTOR_BYTES).min(len)
}

/// A file of `len` bytes, with some sectors from `new` and the rest from `old`.
fn mix(old: &[u8], new: &[u8], len: usize, mut is_new: impl FnMut(usize) -> bool) -> Vec<u8> {
    let mut mixed = old.to_vec();
    mixed.resize(len.max(new.len()), 0);
    for number in (0..new.len().div_ceil(SECTOR_BYTES)).filter(|&number| is_new(number)) {
        mixed[sector(number, new.len())].copy_from_slice(&new[sector(number, new.len())]);
    }
    mixed.truncate(len);
    mixed
}

impl Disk {
    /// With whatever `fill` leaves in its root, all of it synced.
    pub fn new(fill: impl FnOnce(&Path)) -> Self {
        let mut disk = Self::holding(&Tree::new(), "");
        fill(&disk.root());
        disk.look();
        disk.ledger.paths.clone().keys().for_each(|path| disk.sync(path));
        disk
    }

    fn holding(tree: &Tree, told: &str) -> Self {
        let folder = TempDir::new().expect("there is a temporary folder");
        let disk = Self { folder, ledger: Ledger::default(), known: BTreeMap::new() };
        fs::create_dir(disk.root()).expect("it can be written");
        for (path, bytes) in tree {
            let path = disk.root().join(path);
            let made = match bytes {
                Some(bytes) => fs::write(path, bytes),
                None => fs::create_dir_all(path),
            };
            made.expect("it can be written");
        }
        fs::write(disk.beside("told"), told).expect("it can be written");
        disk
    }

    pub fn root(&self) -> PathBuf {
        self.beside("root")
    }

    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().expect("it exists").join(name)
    }

    /// All that its processes have printed, and that their users have noted. No fault loses this.
    pub fn told(&self) -> String {
        fs::read_to_string(self.beside("told")).expect("it was made with the disk")
    }

    pub(crate) fn telling(&self) -> File {
        File::options().append(true).open(self.beside("told")).expect("it was made with the disk")
    }

    /// Whether a process on it has ever reported success.
    pub fn is_done(&self) -> bool {
        self.told().lines().any(|line| line == "done")
    }

    pub(crate) fn note_done(&self) {
        self.telling().write_all(b"\ndone\n").expect("it can be written");
    }

    /// Takes note of how names have changed.
    pub(crate) fn look(&mut self) {
        let before = std::mem::take(&mut self.ledger.entries);
        self.ledger.paths.clear();
        self.visit(&self.root(), ".".into());
        let Ledger { entries, changes, .. } = &mut self.ledger;
        let changed = before.keys().chain(entries.keys());
        let changed = changed.filter(|entry| before.get(entry) != entries.get(entry));
        let entries: Vec<_> = changed.map(|it| (it.clone(), entries.get(it).copied())).collect();
        let unsynced = entries.iter().map(|((folder, _), _)| *folder).collect();
        changes.extend((!entries.is_empty()).then_some(Change { entries, unsynced }));
    }

    fn visit(&mut self, root: &Path, path: PathBuf) -> Option<Id> {
        let found = fs::metadata(root.join(&path)).ok()?;
        if !self.known.contains_key(&found.ino()) {
            let (file, inodes) = (File::open(root.join(&path)).ok()?, &mut self.ledger.inodes);
            self.known.insert(found.ino(), (inodes.len(), file));
            inodes.push(Inode { synced: found.is_file().then(Vec::new), dropped: BTreeSet::new() });
        }
        let id = self.known[&found.ino()].0;
        let inside = found.is_dir().then(|| fs::read_dir(root.join(&path)).ok()).flatten();
        let names = inside.into_iter().flatten().flatten().map(|entry| entry.file_name());
        for name in names.collect::<BTreeSet<_>>() {
            let child = self.visit(root, path.join(&name));
            self.ledger.entries.extend(child.map(|child| ((id, name), child)));
        }
        self.ledger.paths.insert(path, id);
        Some(id)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        fs::read(self.root().join(path)).ok()
    }

    fn inode(&mut self, path: &Path) -> Option<&mut Inode> {
        Some(&mut self.ledger.inodes[*self.ledger.paths.get(path)?])
    }

    pub(crate) fn write(&mut self, path: &Path, bytes: Range<usize>) {
        let sectors = bytes.start / SECTOR_BYTES..bytes.end.div_ceil(SECTOR_BYTES);
        self.inode(path).into_iter().for_each(|it| it.dropped.retain(|at| !sectors.contains(at)));
    }

    pub(crate) fn sync(&mut self, path: &Path) {
        let Some(&id) = self.ledger.paths.get(path) else { return };
        match (self.read(path), &mut self.ledger.inodes[id]) {
            (Some(new), Inode { synced: Some(old), dropped }) => {
                *old = mix(old, &new, new.len(), |number| !dropped.contains(&number));
            }
            _ => self.ledger.changes.iter_mut().for_each(|it| _ = it.unsynced.remove(&id)),
        }
    }

    pub(crate) fn fail_to_sync(&mut self, path: &Path) {
        if let (Some(new), Some(Inode { synced: Some(old), dropped })) =
            (self.read(path), self.inode(path))
        {
            let differs = |&at: &usize| old[sector(at, old.len())] != new[sector(at, new.len())];
            dropped.extend((0..new.len().div_ceil(SECTOR_BYTES)).filter(differs));
        }
    }

    fn present(&self) -> Tree {
        self.ledger.paths.keys().map(|path| (path.clone(), self.read(path))).collect()
    }

    /// The same again, with the same writes still unsynced.
    pub fn copy(&self) -> Self {
        let mut copy = Self::holding(&self.present(), &self.told());
        copy.ledger = self.ledger.clone();
        for (path, &id) in &self.ledger.paths {
            let file = File::open(copy.root().join(path)).expect("it was just made");
            copy.known.insert(file.metadata().expect("it is open").ino(), (id, file));
        }
        copy
    }

    /// As it is, and after several power cuts, of which the first spares nothing that it need not.
    pub(crate) fn wrecks(&self, random: &mut Rng) -> Vec<Self> {
        let mut trees = vec![self.present()];
        for luck in [0.0, 0.5, 0.8] {
            let tree = self.after_power_cut(luck, random);
            if !trees.contains(&tree) {
                trees.push(tree);
            }
        }
        let cut = trees[1..].iter().map(|tree| {
            let mut disk = Self::holding(tree, &self.told());
            disk.look();
            tree.keys().for_each(|path| disk.sync(path));
            disk
        });
        [self.copy()].into_iter().chain(cut).collect()
    }

    /// `luck` is the chance that anything unsynced has reached the disk anyway.
    fn after_power_cut(&self, luck: f64, random: &mut Rng) -> Tree {
        let Ledger { inodes, changes, paths, .. } = &self.ledger;
        let mut is_spared = || random.f64() < luck;
        let spared = changes.iter().filter(|change| change.unsynced.is_empty() || is_spared());
        let entries: BTreeMap<_, _> = spared.flat_map(|change| change.entries.clone()).collect();
        let (mut tree, mut due) = (Tree::new(), vec![(PathBuf::from("."), 0)]);
        while let Some((path, id)) = due.pop() {
            let inside = entries.iter().filter(|((folder, _), _)| *folder == id);
            due.extend(inside.filter_map(|((_, name), child)| Some((path.join(name), (*child)?))));
            let Inode { synced, dropped } = &inodes[id];
            let new = paths.iter().find(|it| *it.1 == id).and_then(|(path, _)| self.read(path));
            let bytes = synced.as_ref().map(|old| {
                let (new, is_whole) = (new.as_ref().unwrap_or(old), is_spared());
                let len = if is_spared() { new.len() } else { old.len() };
                mix(old, new, len, |at| !dropped.contains(&at) && (is_whole || is_spared()))
            });
            tree.insert(path, bytes);
        }
        tree
    }
}
