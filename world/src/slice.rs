//! The game's own state: scores, phases, teams.

use crate::{Data, Fault, Name, limits::SLICE_BYTES, run::contain};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
};

/// State that a game keeps in a zone, outside entities and blocks. Like the world, it is undone
/// with a failed unit, survives a crash and goes back with a rewind. For plain data, implement
/// [`Slice`] instead.
///
/// The first [`Unit::slice`](crate::Unit::slice) or [`Unit::show`](crate::Unit::show) binds it to
/// the zone, and so to any recording there, running or yet to start. It begins as its default,
/// and is its default again after a rewind to before its first snapshot.
///
/// ```
/// use everzone_world::{Name, SnapshotSlice};
///
/// #[derive(Clone, Default)]
/// struct Laps {
///     times: Vec<u32>,
///     /// Derived, so it is left out of the snapshot.
///     best: Option<u32>,
/// }
///
/// impl SnapshotSlice for Laps {
///     type Snapshot = Vec<u32>;
///
///     fn id() -> Name {
///         Name::new("laps")
///     }
///
///     fn capture(&self) -> Option<Vec<u32>> {
///         (!self.times.is_empty()).then(|| self.times.clone())
///     }
///
///     fn restore(&mut self, times: Vec<u32>) {
///         *self = Self { best: times.iter().copied().min(), times };
///     }
/// }
/// ```
///
/// A snapshot cannot be a live reference, which would go on changing after it was taken:
///
/// ```compile_fail,E0277
/// # use {everzone_world::{Name, SnapshotSlice}, std::{cell::RefCell, rc::Rc}};
/// # #[derive(Clone, Default)]
/// # struct Laps;
/// impl SnapshotSlice for Laps {
///     type Snapshot = Rc<RefCell<Vec<u32>>>;
///     # fn id() -> Name { Name::new("laps") }
///     # fn capture(&self) -> Option<Self::Snapshot> { None }
///     # fn restore(&mut self, _: Self::Snapshot) {}
/// }
/// ```
///
/// Nor can it lack equality, without which every tick would be stored:
///
/// ```compile_fail,E0277
/// # use everzone_world::{Name, SnapshotSlice};
/// # #[derive(Clone, Default)]
/// # struct Laps;
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Times(Vec<u32>);
///
/// impl SnapshotSlice for Laps {
///     type Snapshot = Times;
///     # fn id() -> Name { Name::new("laps") }
///     # fn capture(&self) -> Option<Self::Snapshot> { None }
///     # fn restore(&mut self, _: Self::Snapshot) {}
/// }
/// ```
pub trait SnapshotSlice: Clone + Default + Send + 'static {
    /// What is recorded, journalled and shown.
    type Snapshot: PartialEq + Serialize + DeserializeOwned + Send + 'static;

    /// Plain data changes only when a unit writes to it, so no other tick need poll it.
    #[doc(hidden)]
    const IS_PLAIN: bool = false;

    /// Stable across versions of the game, such as `match-score`.
    fn id() -> Name;

    /// Polled at the end of every tick. A snapshot is stored only if it differs from the last,
    /// and none skips the tick.
    fn capture(&self) -> Option<Self::Snapshot>;

    /// Called on the default value after a crash or a rewind, with the last snapshot up to then.
    fn restore(&mut self, snapshot: Self::Snapshot);
}

/// A [`SnapshotSlice`] that is its own snapshot.
pub trait Slice:
    Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + 'static
{
    /// Stable across versions of the game, such as `match-score`.
    const ID: Name;
}

impl<S: Slice> SnapshotSlice for S {
    type Snapshot = Self;
    const IS_PLAIN: bool = true;

    fn id() -> Name {
        S::ID
    }

    fn capture(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn restore(&mut self, snapshot: Self) {
        *self = snapshot;
    }
}

/// A slice in use, with the last snapshot taken of it.
struct Bound<S: SnapshotSlice> {
    state: S,
    last: Option<S::Snapshot>,
}

pub(crate) trait Live: Any + Send {
    fn is_plain(&self) -> bool;
    fn measure(&self) -> Result<(), Fault>;
    /// None unless there is a snapshot that differs from the last.
    fn poll(&mut self) -> Result<Option<Data>, Fault>;
    fn put_back(&mut self, copy: Box<dyn Any + Send>);
    fn rebuilt(&self, snapshot: Option<&Data>) -> Result<Box<dyn Live>, Fault>;
}

fn bind<S: SnapshotSlice>(snapshot: Option<&Data>) -> Result<Box<dyn Live>, Fault> {
    let restore = || {
        let mut state = S::default();
        snapshot.map(Data::decode).transpose()?.into_iter().for_each(|it| state.restore(it));
        Ok(Bound { state, last: snapshot.map(Data::decode).transpose()? })
    };
    let unusable = |fault| format!("slice {} cannot be restored: {fault}", S::id());
    Ok(Box::new(contain(restore).map_err(unusable)?))
}

impl<S: SnapshotSlice> Live for Bound<S> {
    fn is_plain(&self) -> bool {
        S::IS_PLAIN
    }

    fn measure(&self) -> Result<(), Fault> {
        // A panic is reported when it is polled, by name.
        let snapshot = contain(|| Ok(self.state.capture())).unwrap_or_default();
        Data::encode(&snapshot, SLICE_BYTES).map(drop)
    }

    fn poll(&mut self) -> Result<Option<Data>, Fault> {
        let snapshot = self.state.capture().filter(|it| self.last.as_ref() != Some(it));
        let Some(snapshot) = snapshot else { return Ok(None) };
        let data = Data::encode(&snapshot, usize::MAX)?;
        self.last = Some(snapshot);
        Ok(Some(data))
    }

    fn put_back(&mut self, copy: Box<dyn Any + Send>) {
        self.state = *copy.downcast().expect("the copy is of this slice");
    }

    fn rebuilt(&self, snapshot: Option<&Data>) -> Result<Box<dyn Live>, Fault> {
        bind::<S>(snapshot)
    }
}

/// The typed values that units work on, by id.
pub(crate) type Bindings = BTreeMap<Name, Box<dyn Live>>;

#[derive(Default)]
pub(crate) struct Slices {
    /// Each slice's last snapshot.
    pub sealed: BTreeMap<Name, Data>,
    pub live: Bindings,
    /// What the running unit overwrote.
    copies: Vec<(Name, Box<dyn Any + Send>)>,
    /// What this tick's finished units wrote to.
    written: BTreeSet<Name>,
    /// Slices whose own code last failed, and how.
    pub broken: BTreeMap<Name, Fault>,
}

impl Slices {
    pub fn new(sealed: BTreeMap<Name, Data>) -> Self {
        Self { sealed, ..Self::default() }
    }

    pub fn get<S: SnapshotSlice>(&mut self) -> Result<&mut S, Fault> {
        let id = S::id();
        if !self.live.contains_key(&id) {
            self.live.insert(id, bind::<S>(self.sealed.get(&id))?);
        }
        let live = self.live.get_mut(&id).map(|live| live.as_mut() as &mut dyn Any);
        let bound = live.and_then(|live| live.downcast_mut::<Bound<S>>());
        Ok(&mut bound.ok_or_else(|| format!("two slices have the id {id}"))?.state)
    }

    pub fn get_for_write<S: SnapshotSlice>(&mut self) -> Result<&mut S, Fault> {
        if self.copies.iter().all(|(id, _)| *id != S::id()) {
            let copy = self.get::<S>()?.clone();
            self.copies.push((S::id(), Box::new(copy)));
        }
        self.get()
    }

    /// Ends a unit that succeeded, or fails it for growing a slice past the limit.
    #[inline]
    pub fn keep(&mut self) -> Result<(), Fault> {
        for (id, _) in &self.copies {
            // Encoding is dear, so only a slice that is new or near the limit is measured.
            if self.sealed.get(id).is_none_or(|data| data.bytes().len() > SLICE_BYTES / 2) {
                self.live[id].measure()?;
            }
        }
        while let Some((id, _)) = self.copies.pop() {
            self.written.insert(id);
        }
        Ok(())
    }

    /// Ends a unit that failed.
    pub fn restore(&mut self) {
        for (id, copy) in self.copies.drain(..) {
            self.live.get_mut(&id).expect("a copy is of a live slice").put_back(copy);
        }
    }

    /// Polls the slices, and takes the snapshots that changed. One that fails keeps its last.
    pub fn take_changed(&mut self) -> Vec<(Name, Data)> {
        let (written, mut changed) = (std::mem::take(&mut self.written), Vec::new());
        let due = self.live.iter_mut().filter(|(id, it)| !it.is_plain() || written.contains(id));
        for (&id, live) in due {
            match contain(|| live.poll()) {
                Ok(data) => {
                    self.broken.remove(&id);
                    changed.extend(data.map(|data| (id, data)));
                }
                Err(fault) => _ = self.broken.insert(id, fault),
            }
        }
        changed.retain(|(id, data)| self.sealed.get(id) != Some(data));
        changed
    }

    /// Sets a slice from the log, dropping the typed value that it outdates.
    pub fn replace(&mut self, id: Name, data: Option<&Data>) {
        self.live.remove(&id);
        match data {
            Some(data) => self.sealed.insert(id, data.clone()),
            None => self.sealed.remove(&id),
        };
    }

    /// Binds the same types again, each restored from its snapshot.
    pub fn rebuild(&mut self, outdated: Bindings) {
        for (id, old) in outdated {
            match old.rebuilt(self.sealed.get(&id)) {
                Ok(live) => _ = self.live.insert(id, live),
                Err(fault) => _ = self.broken.insert(id, fault),
            }
        }
    }
}
