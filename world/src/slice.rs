//! The game's own state: scores, phases, teams.

use crate::{Data, Fault, Name, limits::SLICE_BYTES};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
};

/// State that a game keeps in each zone, outside entities and blocks. Like the world, it is
/// undone with a failed unit and survives a crash. It starts as its default.
pub trait Slice: Clone + Default + Serialize + DeserializeOwned + Send + 'static {
    /// Stable across versions of the game, such as `match-score`.
    const ID: Name;
}

trait Live: Any + Send {
    fn encode(&self, max_bytes: usize) -> Result<Data, Fault>;
}

impl<S: Slice> Live for S {
    fn encode(&self, max_bytes: usize) -> Result<Data, Fault> {
        Data::encode(self, max_bytes)
    }
}

/// Slices as of the last sealed tick, and the typed values that units work on.
#[derive(Default)]
pub(crate) struct Slices {
    pub sealed: BTreeMap<Name, Data>,
    live: BTreeMap<Name, Box<dyn Live>>,
    /// What the running unit overwrote.
    copies: Vec<(Name, Box<dyn Live>)>,
    /// What this tick's finished units wrote to.
    written: BTreeSet<Name>,
}

impl Slices {
    pub fn new(sealed: BTreeMap<Name, Data>) -> Self {
        Self { sealed, ..Self::default() }
    }

    pub fn get<S: Slice>(&mut self) -> Result<&mut S, Fault> {
        if !self.live.contains_key(&S::ID) {
            let value: S = self.sealed.get(&S::ID).map_or(Ok(S::default()), Data::decode)?;
            self.live.insert(S::ID, Box::new(value));
        }
        let live = self.live.get_mut(&S::ID).map(|live| live.as_mut() as &mut dyn Any);
        let live = live.and_then(|live| live.downcast_mut());
        live.ok_or_else(|| format!("two slices have the id {}", S::ID).into())
    }

    pub fn get_for_write<S: Slice>(&mut self) -> Result<&mut S, Fault> {
        if self.copies.iter().all(|(id, _)| *id != S::ID) {
            let copy = self.get::<S>()?.clone();
            self.copies.push((S::ID, Box::new(copy)));
        }
        self.get()
    }

    /// Ends a unit that succeeded, or fails it for growing a slice past the limit.
    #[inline]
    pub fn keep(&mut self) -> Result<(), Fault> {
        for (id, _) in &self.copies {
            // Encoding is dear, so only a slice that is new or near the limit is measured.
            if self.sealed.get(id).is_none_or(|data| data.bytes().len() > SLICE_BYTES / 2) {
                self.live[id].encode(SLICE_BYTES)?;
            }
        }
        while let Some((id, _)) = self.copies.pop() {
            self.written.insert(id);
        }
        Ok(())
    }

    /// Ends a unit that failed.
    pub fn restore(&mut self) {
        self.live.extend(self.copies.drain(..));
    }

    /// Takes the slices that this tick changed.
    pub fn take_changed(&mut self) -> Vec<(Name, Data)> {
        let written = std::mem::take(&mut self.written).into_iter().filter_map(|id| {
            let data = self.live.get(&id)?.encode(usize::MAX);
            Some((id, data.unwrap_or_else(|fault| panic!("slice {id} cannot be stored: {fault}"))))
        });
        written.filter(|(id, data)| self.sealed.get(id) != Some(data)).collect()
    }

    /// Sets a slice from the log, dropping the typed value that it outdates.
    pub fn replace(&mut self, id: Name, data: Option<&Data>) {
        self.live.remove(&id);
        match data {
            Some(data) => self.sealed.insert(id, data.clone()),
            None => self.sealed.remove(&id),
        };
    }
}
