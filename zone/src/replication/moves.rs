//! A tick's motion, in one list through which each cell's share is chained.

use everzone_protocol::motion::Move;
use everzone_world::{Slot, Transform};
use std::num::NonZeroU32;

/// The last of a cell's moves, from which the rest are found.
#[derive(Default)]
pub(super) struct Chain(Option<Place>);

/// An index in the list, counted from 1 so that none takes no more room.
#[derive(Clone, Copy)]
struct Place(NonZeroU32);

impl Place {
    fn at(index: usize) -> Option<Self> {
        NonZeroU32::new(index as u32 + 1).map(Self)
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Default)]
pub(super) struct Moves {
    /// Each with the one before it in its chain.
    list: Vec<(Move, Chain)>,
    /// For each slot, the place in the list of its entity's own move.
    places: Vec<Option<Place>>,
}

impl Moves {
    pub fn clear(&mut self) {
        self.list.drain(..).for_each(|(it, _)| self.places[it.slot as usize] = None);
    }

    /// All of an entity's own moves become one, from where it began the tick.
    #[inline]
    pub fn add(&mut self, slot: Slot, bone: Option<u8>, before: &Transform, after: &Transform) {
        if self.places.len() <= slot as usize {
            self.places.resize(slot as usize + 1, None);
        }
        match (bone, &mut self.places[slot as usize]) {
            (None, Some(place)) => return self.list[place.index()].0.after = *after,
            (None, place) => *place = Place::at(self.list.len()),
            (Some(_), _) => {}
        }
        self.list.push((Move { slot, bone, before: *before, after: *after }, Chain(None)));
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, place: usize) -> &Move {
        &self.list[place].0
    }

    /// The own move of the entity in `slot`, if it made one.
    pub fn of(&self, slot: Slot) -> Option<&Move> {
        self.places.get(slot as usize)?.map(|place| self.get(place.index()))
    }

    pub fn link(&mut self, place: usize, chain: &mut Chain) {
        self.list[place].1 = std::mem::replace(chain, Chain(Place::at(place)));
    }

    pub fn follow(&self, chain: Chain) -> impl Iterator<Item = &Move> {
        let at = |place: Option<Place>| Some(&self.list[place?.index()]);
        std::iter::successors(at(chain.0), move |(_, next)| at(next.0)).map(|(it, _)| it)
    }
}
