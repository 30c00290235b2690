//! How one version of a game reads what the version before it stored.

use crate::{
    Audience, Contents, Data, Entity, Entry, Fault, Field, Name, Outcome, Rules, SnapshotSlice,
    Task,
    limits::{DATA_BYTES, SLICE_BYTES},
    mend::{Deed, Trait},
    run::contain,
};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

type Convert = Box<dyn Fn(&Data) -> Result<Data, Fault>>;

fn convert<Old: DeserializeOwned, New: Serialize>(
    max_bytes: usize,
    change: impl Fn(Old) -> New + 'static,
) -> Convert {
    Box::new(move |data| contain(|| Data::encode(&change(data.decode()?), max_bytes)))
}

/// The step from one version of a game to the next. What it does not name stays as it is.
///
/// Each rule is about single values, so that it holds wherever they are stored: in entities,
/// offline players, block entities, timers, mail and history.
///
/// ```
/// use everzone_world::{Field, Migration, Name};
///
/// const HEALTH: Field<f32> = Field::public("health");
/// const HUNGER: Field<u8> = Field::owner("hunger");
///
/// let step = Migration::new()
///     .field("hp", HEALTH, |hp: u8| f32::from(hp) / 20.0)
///     .add_field(Name::new("player"), HUNGER, 0)
///     .drop_field("mana");
/// ```
#[derive(Default)]
#[must_use]
pub struct Migration {
    /// None drops it.
    fields: BTreeMap<Name, Option<(Name, Audience, Convert)>>,
    added: Vec<(Name, Name, Audience, Result<Data, Fault>)>,
    kinds: BTreeMap<Name, Name>,
    slices: BTreeMap<Name, Option<Convert>>,
    events: Option<Convert>,
}

impl Migration {
    /// One that changes nothing, which is right when only the rules have changed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns the field that was called `old` into `new`, which may have the same name.
    pub fn field<Old: DeserializeOwned, New: Serialize>(
        mut self,
        old: &str,
        new: Field<New>,
        change: impl Fn(Old) -> New + 'static,
    ) -> Self {
        self.fields
            .insert(Name::new(old), Some((new.name, new.audience, convert(DATA_BYTES, change))));
        self
    }

    /// Removes a field from everything that has it.
    pub fn drop_field(mut self, old: &str) -> Self {
        self.fields.insert(Name::new(old), None);
        self
    }

    /// Gives a field to every entity of a kind, by its new name, that lacks it.
    pub fn add_field<T: Serialize>(mut self, kind: Name, field: Field<T>, value: T) -> Self {
        self.added.push((kind, field.name, field.audience, Data::encode(&value, DATA_BYTES)));
        self
    }

    /// Renames a kind of entity.
    pub fn kind(mut self, old: &str, new: Name) -> Self {
        self.kinds.insert(Name::new(old), new);
        self
    }

    /// Converts the snapshot of the slice that has `S`'s id.
    pub fn slice<S: SnapshotSlice, Old: DeserializeOwned>(
        mut self,
        change: impl Fn(Old) -> S::Snapshot + 'static,
    ) -> Self {
        self.slices.insert(S::id(), Some(convert(SLICE_BYTES, change)));
        self
    }

    /// Removes a slice.
    pub fn drop_slice(mut self, old: &str) -> Self {
        self.slices.insert(Name::new(old), None);
        self
    }

    /// Converts every event that is scheduled or in the mail.
    pub fn events<Old: DeserializeOwned, New: Serialize>(
        mut self,
        change: impl Fn(Old) -> New + 'static,
    ) -> Self {
        self.events = Some(convert(DATA_BYTES, change));
        self
    }
}

/// Every step from a stored version up to the game's own. It counts the values that it changes.
pub struct Upgrade<'a> {
    rules: &'a dyn Rules,
    steps: Vec<Migration>,
    changed: Cell<u64>,
    /// The old names that rules have matched.
    matched: RefCell<BTreeSet<Name>>,
}

impl<'a> Upgrade<'a> {
    /// Refuses a game that lacks one of the steps.
    pub fn new(rules: &'a dyn Rules, from: u32) -> Result<Self, Fault> {
        let (game, version) = rules.title();
        let step = |from: u32| {
            let missing = || {
                format!(
                    "{game} has no migration from version {from} to {}; give one in Game::migrate",
                    from + 1
                )
            };
            contain(|| rules.migrate(from).ok_or_else(|| missing().into()))
        };
        Ok(Self {
            rules,
            steps: (from..version).map(step).collect::<Result<_, _>>()?,
            changed: 0.into(),
            matched: RefCell::default(),
        })
    }

    /// How many values it has changed since the last call.
    pub fn take_count(&self) -> u64 {
        self.changed.take()
    }

    /// The old names of fields, kinds and slices that have a rule, and that nothing had.
    pub fn unmatched(&self) -> BTreeSet<Name> {
        let names = self
            .steps
            .iter()
            .flat_map(|it| it.fields.keys().chain(it.kinds.keys()).chain(it.slices.keys()));
        names.filter(|name| !self.matched.borrow().contains(name)).copied().collect()
    }

    fn rule<'r, R>(&self, rules: &'r BTreeMap<Name, R>, name: Name) -> Option<&'r R> {
        rules.get(&name).inspect(|_| _ = self.matched.borrow_mut().insert(name))
    }

    fn count(&self) {
        self.changed.set(self.changed.get() + 1);
    }

    fn apply(&self, convert: &Convert, data: &mut Data, what: impl FnOnce() -> String) -> Outcome {
        *data = convert(data).map_err(|fault| format!("{}: {fault}", what()))?;
        self.count();
        Ok(())
    }

    fn step_contents(&self, step: &Migration, contents: &mut Contents) -> Outcome {
        let named = contents.fields.extract_if(.., |name, _| step.fields.contains_key(name));
        for (old, (_, mut data)) in named.collect::<Vec<_>>() {
            let Some(Some((name, audience, convert))) = self.rule(&step.fields, old) else {
                self.count();
                continue;
            };
            self.apply(convert, &mut data, || format!("field {old}"))?;
            if contents.fields.insert(*name, (*audience, data)).is_some() {
                return Err(format!("field {old} would overwrite field {name}").into());
            }
        }
        Ok(())
    }

    /// For a block entity.
    pub fn contents(&self, contents: &mut Contents) -> Outcome {
        self.steps.iter().try_for_each(|step| self.step_contents(step, contents))
    }

    /// For an entity, live or in its saved form.
    pub fn entity(&self, entity: &mut Entity) -> Outcome {
        for step in &self.steps {
            let id = entity.id;
            self.step_contents(step, &mut entity.contents)
                .map_err(|it| format!("entity {id}: {it}"))?;
            if let Some(&kind) = self.rule(&step.kinds, entity.kind) {
                entity.kind = kind;
                self.count();
            }
            for (_, name, audience, value) in step.added.iter().filter(|it| it.0 == entity.kind) {
                if !entity.contents.fields.contains_key(name) {
                    entity.contents.fields.insert(*name, (*audience, value.clone()?));
                    self.count();
                }
            }
        }
        Ok(())
    }

    /// Returns whether the slice is kept.
    pub fn slice(&self, id: Name, snapshot: &mut Data) -> Result<bool, Fault> {
        for rule in self.steps.iter().filter_map(|step| self.rule(&step.slices, id)) {
            let Some(convert) = rule else {
                self.count();
                return Ok(false);
            };
            self.apply(convert, snapshot, || format!("slice {id}"))?;
        }
        Ok(true)
    }

    /// It also refuses an event that the game could not read when it fell due.
    pub fn task(&self, task: &mut Task) -> Outcome {
        let (Task::Block { event, .. } | Task::Entity { event, .. } | Task::Timer { event }) = task
        else {
            return Ok(());
        };
        let mut converts = self.steps.iter().filter_map(|step| step.events.as_ref());
        converts.try_for_each(|convert| self.apply(convert, event, || "an event".into()))?;
        let unreadable =
            |fault| format!("the event {event:?} needs Migration::events: {fault}").into();
        self.rules.read_event(event).map_err(unreadable)
    }

    /// For one field's values at different times. Those of a dropped field all become none.
    fn field(
        &self,
        name: &mut Name,
        audience: &mut Audience,
        values: &mut [&mut Option<Data>],
    ) -> Outcome {
        for step in &self.steps {
            let old = *name;
            match self.rule(&step.fields, old) {
                Some(Some((new, seen_by, convert))) => {
                    (*name, *audience) = (*new, *seen_by);
                    for data in values.iter_mut().filter_map(|it| it.as_mut()) {
                        self.apply(convert, data, || format!("field {old}"))?;
                    }
                }
                Some(None) => values.iter_mut().for_each(|it| **it = None),
                None => {}
            }
        }
        Ok(())
    }

    /// For an edit in history.
    pub fn entry(&self, entry: &mut Entry) -> Outcome {
        match entry {
            Entry::Entity { entity, .. } => self.entity(entity),
            Entry::BlockEntity { contents, .. } => self.contents(contents),
            Entry::Field { name, audience, before, after, .. } => {
                self.field(name, audience, &mut [before, after])
            }
            _ => Ok(()),
        }
    }

    /// For what an undo did, which a redo may yet take back.
    pub fn deed(&self, deed: &mut Deed) -> Outcome {
        match deed {
            Deed::Removed(entity) => self.entity(entity),
            Deed::Set(_, traits) => traits.iter_mut().try_for_each(|it| match it {
                Trait::Field(name, audience, value) => self.field(name, audience, &mut [value]),
                Trait::Place(_) => Ok(()),
            }),
            _ => Ok(()),
        }
    }
}
