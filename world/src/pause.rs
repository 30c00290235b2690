//! Shows a world at another time, and then returns to the present or plays on from there.
//!
//! No game code runs here, so nothing fires.

use crate::{
    Blame, Entity, EntityId, Entry, Log, Passage, Tick, World, moment::Moment, slice::Bindings,
};

/// The cause of a resume's edits.
pub const REWIND: crate::Name = crate::Name::new("rewind");

/// All of a paused world's present that it is not showing.
pub struct Present {
    moment: Moment,
    slices: Bindings,
}

impl Present {
    /// An entity as it really is, if the world shows it otherwise or not at all.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        Some(&self.moment.entities.get(&id)?.as_ref()?.1)
    }
}

impl World {
    /// Starts a tick in which game time stands still.
    pub fn begin_still_tick(&mut self) {
        self.log.restart(Tick(self.log.tick.0 + 1));
    }

    /// Sets the present aside. No game code may run until a cancel or a resume takes it back.
    pub fn pause(&mut self) -> Present {
        Present { moment: Moment::now(self), slices: std::mem::take(&mut self.slices.live) }
    }

    /// Follows a passage whose chunks are loaded. The entries are for replication alone.
    pub fn seek(&mut self, present: &mut Present, passage: Passage) {
        let moment = Moment::after(self, passage);
        present.moment.cover(self, &moment);
        self.go_to(&moment);
    }

    /// Returns to the present. The entries are for replication alone.
    pub fn cancel(&mut self, present: Present) {
        self.go_to(&present.moment);
        self.slices.live = present.slices;
    }

    /// Makes what is shown the present, and starts the next tick. The log's first span is then the
    /// way here from the old present: it is for the journal, and viewers have seen it already.
    pub fn resume(&mut self, present: Present, blame: Blame) {
        self.begin_still_tick();
        let way_back = present.moment.entries_from(self);
        way_back.iter().rev().filter_map(Entry::inverse).for_each(|entry| self.log.push(entry));
        self.log.close(&blame);
        self.slices.rebuild(&present.slices);
        self.pass_time();
    }

    /// Leaves a resume's first span out of the sealed log.
    pub fn forget_resume(&mut self) {
        let whole = std::mem::take(&mut self.log);
        self.log = Log { tick: whole.tick, serial: whole.serial, ..Log::default() };
        for span in &whole.spans()[1..] {
            whole.entries_of(span).iter().for_each(|entry| self.log.push(entry.clone()));
            self.log.close(&span.blame);
        }
    }

    /// Looks at where a passage leads, between ticks, and leaves no trace.
    pub fn view<T>(&mut self, passage: Passage, look: impl FnOnce(&World) -> T) -> T {
        self.visit(&Moment::after(self, passage), look)
    }

    /// Looks at a paused world's present, between ticks.
    pub fn view_present<T>(&mut self, present: &Present, look: impl FnOnce(&World) -> T) -> T {
        self.visit(&present.moment, look)
    }

    fn visit<T>(&mut self, moment: &Moment, look: impl FnOnce(&World) -> T) -> T {
        let (len, live) = (self.log.deltas(), std::mem::take(&mut self.slices.live));
        moment.entries_from(self).into_iter().for_each(|entry| self.write(entry));
        let seen = look(self);
        self.roll_back(len);
        self.slices.live = live;
        seen
    }

    fn go_to(&mut self, moment: &Moment) {
        moment.entries_from(self).into_iter().for_each(|entry| self.write(entry));
        self.log.close(&const { Blame::world("seek") });
    }
}
