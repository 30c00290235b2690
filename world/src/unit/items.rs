//! Sets fields, and mints, burns and transfers items.

use crate::{
    Contents, Data, Entry, Fault, Field, Holder, Name, Outcome, SlotChange, Unit,
    limits::{DATA_BYTES, ITEM_COUNT, KEYS},
};
use serde::Serialize;

impl Unit<'_> {
    fn own_contents(&self, holder: Holder) -> Result<&Contents, Fault> {
        match holder {
            Holder::Entity(id) => Ok(&self.own_entity(id)?.contents),
            Holder::Block(at) => {
                let contents = self.own_chunk(at)?.block_entities.get(&at);
                contents.ok_or_else(|| format!("{holder} cannot hold anything").into())
            }
        }
    }

    /// Sets a field of an entity or block entity.
    pub fn set<T: Serialize>(
        &mut self,
        holder: impl Into<Holder>,
        field: Field<T>,
        value: &T,
    ) -> Outcome {
        self.write_field(holder.into(), field, Some(Data::encode(value, DATA_BYTES)?))
    }

    /// Removes a field, if it is set.
    pub fn unset<T>(&mut self, holder: impl Into<Holder>, field: Field<T>) -> Outcome {
        self.write_field(holder.into(), field, None)
    }

    fn write_field<T>(&mut self, holder: Holder, field: Field<T>, after: Option<Data>) -> Outcome {
        let Field { name, audience, .. } = field;
        let fields = &self.own_contents(holder)?.fields;
        let before = match fields.get(&name) {
            Some((set_for, _)) if *set_for != audience => {
                return Err(format!("field {name} is declared with two audiences").into());
            }
            None if fields.len() >= KEYS && after.is_some() => {
                return Err(format!("{holder} already has {KEYS} fields").into());
            }
            before => before.map(|(_, data)| data.clone()),
        };
        if before == after {
            return Ok(());
        }
        self.write(Entry::Field { holder, name, audience, before, after })
    }

    /// Creates items.
    pub fn mint(&mut self, to: impl Into<Holder>, item: Name, count: u64) -> Outcome {
        self.move_items(None, Some(to.into()), item, count)
    }

    /// Destroys items.
    pub fn burn(&mut self, from: impl Into<Holder>, item: Name, count: u64) -> Outcome {
        self.move_items(Some(from.into()), None, item, count)
    }

    /// Moves items from one inventory to another.
    pub fn transfer(
        &mut self,
        from: impl Into<Holder>,
        to: impl Into<Holder>,
        item: Name,
        count: u64,
    ) -> Outcome {
        self.move_items(Some(from.into()), Some(to.into()), item, count)
    }

    /// Has each side give the other its items: all of them, or if the unit fails, none. In an action
    /// the two may be on either side of a border. Whether both agree is for the game to check.
    pub fn trade<H: Into<Holder>>(&mut self, sides: [(H, &[(Name, u64)]); 2]) -> Outcome {
        let [(a, from_a), (b, from_b)] = sides.map(|(holder, items)| (holder.into(), items));
        let gifts = from_a.iter().map(|it| (a, b, it)).chain(from_b.iter().map(|it| (b, a, it)));
        for (from, to, &(item, count)) in gifts {
            // Half a trade must not stand, even if the game passes over the error.
            self.transfer(from, to, item, count).map_err(|fault| self.interrupt(fault))?;
        }
        Ok(())
    }

    fn move_items(
        &mut self,
        from: Option<Holder>,
        to: Option<Holder>,
        item: Name,
        count: u64,
    ) -> Outcome {
        if count == 0 {
            return Err("a count must be at least 1".into());
        }
        if from == to {
            return Err("items cannot be transferred to where they are".into());
        }
        let to = to.map(|holder| self.credit(holder, item, count)).transpose()?;
        let from = from.map(|holder| self.debit(holder, item, count)).transpose()?;
        self.write(Entry::Items { item, from, to })
    }

    fn debit(&self, holder: Holder, item: Name, count: u64) -> Result<SlotChange, Fault> {
        let before = self.own_contents(holder)?.count(item);
        let after = before.checked_sub(count);
        let after =
            after.ok_or_else(|| format!("not enough {item}: {before} held, {count} needed"))?;
        Ok(SlotChange { holder, before, after })
    }

    fn credit(&self, holder: Holder, item: Name, count: u64) -> Result<SlotChange, Fault> {
        let contents = self.own_contents(holder)?;
        if matches!(holder, Holder::Entity(id) if self.own_entity(id)?.transient) {
            return Err("a transient entity cannot hold items".into());
        }
        let before = contents.count(item);
        if before == 0 && contents.inventory.len() >= KEYS {
            return Err(format!("{holder} already holds {KEYS} kinds of item").into());
        }
        let after = before.checked_add(count).filter(|&after| after <= ITEM_COUNT);
        let after =
            after.ok_or_else(|| format!("an inventory holds at most {ITEM_COUNT} {item}"))?;
        Ok(SlotChange { holder, before, after })
    }
}
