//! The game's own state: scores, phases, teams.

mod bound;

pub(crate) use bound::{Bindings, Slices};

use crate::Name;
use serde::{Serialize, de::DeserializeOwned};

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
