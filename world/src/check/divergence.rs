//! Finds where a replay first differs, and says so.

use super::{rehearsal::Played, turn::Turn};
use crate::{Data, Entry, Name, Outcome, Tick, World};
use std::fmt;

/// The first thing that went otherwise when a script was played again.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "after a rewind to tick {}, tick {} went differently, in {unit}:\n{difference}\n\
     There are two likely causes:\n\
     - State outside a slice. A rewind does not take back what is in the game's own value or a \
     static, or what a slice's `capture` or `restore` leaves out.\n\
     - Non-determinism: a clock, a hash map's order, or randomness that is not `Unit::random`.",
    rewound_to.0,
    tick.0
)]
/// The first way in which a replay differed from the first play.
pub struct Divergence {
    /// Where the replay began.
    pub rewound_to: Tick,
    /// Where it differed.
    pub tick: Tick,
    /// The hook or action.
    pub unit: String,
    /// How, in words.
    pub difference: String,
}

/// So that `unwrap` prints the explanation.
impl fmt::Debug for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A unit, and what differed in it.
type Found = Option<(String, String)>;

fn contrast(what: impl fmt::Display, [first, again]: [String; 2]) -> String {
    format!("  {what}\n    at first:  {first}\n    in replay: {again}")
}

/// A slice that was just restored must capture what it was restored from.
pub(super) fn in_restoring(world: &World) -> Found {
    let (id, again) = match world.broken_slices().first_key_value() {
        Some((&id, fault)) => (id, fault.to_string()),
        None => world.slices.unsealed().pop_first().map(|(id, data)| (id, format!("{data:?}")))?,
    };
    let first = world.slices().get(&id).map_or("none".into(), |data| format!("{data:?}"));
    Some((format!("the restore of slice {id}"), contrast("its snapshot", [first, again])))
}

pub(super) fn between(first: &Played, again: &Played) -> Found {
    let in_turn = |(first, again): (&Turn, _)| Some((first.unit.clone(), in_turn([first, again])?));
    first.turns.iter().zip(&again.turns).find_map(in_turn).or_else(|| {
        let digests = differing([first.digest, again.digest])?;
        Some((
            "the tick as a whole".into(),
            contrast("the digest", digests.map(|it| it.to_string())),
        ))
    })
}

fn differing<T: PartialEq>(pair: [T; 2]) -> Option<[T; 2]> {
    (pair[0] != pair[1]).then_some(pair)
}

fn in_turn(turns: [&Turn; 2]) -> Option<String> {
    if let Some(outcomes) = differing(turns.map(|turn| &turn.outcome)) {
        return Some(contrast("its outcome", outcomes.map(outcome)));
    }
    let nth_entries = |nth| differing(turns.map(|turn| turn.entries.get(nth)));
    if let Some(entries) = (0..=turns[0].entries.len()).find_map(nth_entries) {
        return Some(contrast("a change to the world", entries.map(change)));
    }
    for id in turns.iter().flat_map(|turn| turn.slices.keys()) {
        if let Some(snapshots) = differing(turns.map(|turn| turn.slices.get(id))) {
            return Some(contrast(format_args!("slice {id}"), snapshots.map(snapshot)));
        }
    }
    let wishes = differing(turns.map(|turn| &turn.wishes))?;
    Some(contrast("what it asked of the zone", wishes.map(|it| format!("{it:?}"))))
}

fn outcome(outcome: &Outcome) -> String {
    outcome.as_ref().map_or_else(|fault| format!("undone: {fault}"), |()| "done".into())
}

fn snapshot(data: Option<&Data>) -> String {
    data.map_or("unchanged".into(), |data| format!("{data:?}"))
}

fn change(entry: Option<&(Name, Entry)>) -> String {
    let Some((cause, entry)) = entry else { return "none".into() };
    let what = match entry {
        Entry::Block { at, after, .. } => format!("the block at {at} became {after}"),
        Entry::Move { id, after, .. } => {
            let (position, degrees) = (after.position.metres(), after.rotation.degrees());
            format!("entity {id} moved to {position}, turned {degrees:?}")
        }
        Entry::Field { holder, name, after: Some(data), .. } => {
            format!("field {name} of {holder} became {data:?}")
        }
        Entry::Occurrence { name, data, .. } => format!("it emitted {name} {data:?}"),
        other => format!("{other:?}"),
    };
    format!("{what} (cause: {cause})")
}
