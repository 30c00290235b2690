//! The slices that a zone has bound: their typed values, and the snapshots taken of them.

use crate::{Data, Fault, Name, SnapshotSlice, limits::SLICE_BYTES, run::contain};
use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
};

/// A slice in use, with the last snapshot taken of it.
struct Bound<S: SnapshotSlice> {
    state: S,
    last: Option<S::Snapshot>,
}

pub(crate) trait Live: Any + Send {
    fn is_plain(&self) -> bool;
    /// The snapshot as it would be now.
    fn peek(&self, max_bytes: usize) -> Result<Option<Data>, Fault>;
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

    fn peek(&self, max_bytes: usize) -> Result<Option<Data>, Fault> {
        // A panic is reported when it is polled, by name.
        let snapshot = contain(|| Ok(self.state.capture())).unwrap_or_default();
        snapshot.map(|snapshot| Data::encode(&snapshot, max_bytes)).transpose()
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
    /// What the running unit was the first to use.
    newly_bound: Vec<Name>,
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
            self.newly_bound.push(id);
            self.broken.remove(&id);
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
                self.live[id].peek(SLICE_BYTES)?;
            }
        }
        while let Some((id, _)) = self.copies.pop() {
            self.written.insert(id);
        }
        self.newly_bound.clear();
        Ok(())
    }

    /// Ends a unit that failed.
    pub fn restore(&mut self) {
        for (id, copy) in self.copies.drain(..) {
            self.live.get_mut(&id).expect("a copy is of a live slice").put_back(copy);
        }
        // Left bound, it would be polled, and a unit that failed would have made a snapshot.
        self.newly_bound.drain(..).for_each(|id| _ = self.live.remove(&id));
    }

    /// The snapshots that would change if the tick ended now.
    pub fn unsealed(&self) -> BTreeMap<Name, Data> {
        let due = self.live.iter().filter(|(id, it)| !it.is_plain() || self.written.contains(id));
        let taken = due.filter_map(|(&id, it)| Some((id, contain(|| it.peek(usize::MAX)).ok()??)));
        taken.filter(|(id, data)| self.sealed.get(id) != Some(data)).collect()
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
    pub fn rebuild(&mut self, outdated: &Bindings) {
        self.broken.clear();
        for (&id, old) in outdated {
            match old.rebuilt(self.sealed.get(&id)) {
                Ok(live) => _ = self.live.insert(id, live),
                Err(fault) => _ = self.broken.insert(id, fault),
            }
        }
    }
}
