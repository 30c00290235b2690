//! Motion, packed as differences from what the client already holds.
//!
//! ```text
//! data    = seq section*            seq: the last input applied
//! section = zone record* 0x00
//! record  = mask slot [bone] delta*
//! ```
//!
//! `seq` and `zone` are LEB128. `mask` is one byte: bits 0 to 5 say which of x, y, z, yaw, pitch
//! and roll have a `delta`, and bit 6 that a `bone` byte follows. `slot` is the difference from
//! the section's previous slot, or from 0. It and the deltas are zigzag LEB128, in 1/1024 m and
//! in 1/4096 of a turn; angles wrap.

use everzone_world::{Rotation, Slot, Transform, ZoneId};

const BONE: u8 = 1 << 6;

fn put_unsigned(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn put_signed(out: &mut Vec<u8>, value: i32) {
    put_unsigned(out, ((value << 1) ^ (value >> 31)) as u32);
}

const RECORD_BYTES: usize = 32;

/// One record, built in place.
struct Record<'a> {
    bytes: &'a mut [u8; RECORD_BYTES],
    len: usize,
}

impl Record<'_> {
    /// Appends nothing unless `keep`. One and two bytes are equally likely, so it does not branch.
    #[inline(always)]
    fn put(&mut self, value: i32, keep: bool) {
        let mut value = ((value << 1) ^ (value >> 31)) as u32;
        while value >= 1 << 14 {
            self.bytes[self.len] = value as u8 | 0x80;
            (self.len, value) = (self.len + 1, value >> 7);
        }
        let long = value >= 0x80;
        let pair = [value as u8 & 0x7f | u8::from(long) << 7, (value >> 7) as u8];
        self.bytes[self.len..self.len + 2].copy_from_slice(&pair);
        self.len += usize::from(keep) + usize::from(long);
    }
}

/// A move of the entity in `slot`, or of one of its bones.
pub struct Move {
    pub slot: Slot,
    pub bone: Option<u8>,
    pub before: Transform,
    pub after: Transform,
}

impl Move {
    /// Appends its record after that of the `previous` slot, unless nothing changed.
    #[inline(always)]
    fn write(&self, previous: &mut Slot, out: &mut Vec<u8>) {
        let Self { slot, bone, before, after } = self;
        // Room for the longest record is made first, and what is not used is given back.
        let start = out.len();
        out.extend_from_slice(&[0; RECORD_BYTES]);
        let mut record = Record { bytes: out.last_chunk_mut().expect("just added"), len: 1 };
        record.put(slot.wrapping_sub(*previous) as i32, true);
        let mut mask = 0;
        if let Some(bone) = *bone {
            (record.bytes[record.len], mask) = (bone, BONE);
            record.len += 1;
        }
        for (axis, delta) in between(before, after).into_iter().enumerate() {
            // Most things never pitch or roll, so skipping those is a branch well predicted.
            if axis < 4 || delta != 0 {
                record.put(delta, delta != 0);
                mask |= u8::from(delta != 0) << axis;
            }
        }
        let moved = mask & !BONE != 0;
        record.bytes[0] = mask;
        let end = if moved { start + record.len } else { start };
        out.truncate(end);
        if moved {
            *previous = *slot;
        }
    }
}

/// Appends a section of the records that `write` appends, if there are any.
#[inline]
fn enclose(zone: ZoneId, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    put_unsigned(out, zone.0);
    let empty = out.len();
    write(out);
    if out.len() == empty { out.truncate(start) } else { out.push(0) }
}

/// Appends a section, unless nothing changed.
#[inline]
pub fn write_section<'a>(zone: ZoneId, moves: impl Iterator<Item = &'a Move>, out: &mut Vec<u8>) {
    let mut previous = 0;
    enclose(zone, out, |out| moves.for_each(|it| it.write(&mut previous, out)));
}

/// A section that is built a record at a time.
#[derive(Default)]
pub struct Section {
    records: Vec<u8>,
    previous: Slot,
}

impl Section {
    /// Records a move of the entity in `slot`, or of one of its bones, unless nothing changed.
    #[inline]
    pub fn push(&mut self, slot: Slot, bone: Option<u8>, before: &Transform, after: &Transform) {
        let step = Move { slot, bone, before: *before, after: *after };
        step.write(&mut self.previous, &mut self.records);
    }

    /// Appends the section, if it has any record, and empties it.
    pub fn finish(&mut self, zone: ZoneId, out: &mut Vec<u8>) {
        enclose(zone, out, |out| out.append(&mut self.records));
        self.previous = 0;
    }
}

/// The start of a CBOR `motion` message, which `sections_len` bytes of sections complete.
pub fn header(seq: u32, sections_len: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(b"\xa2\x64type\x66motion\x64data\x5a\0\0\0\0");
    let start = out.len();
    put_unsigned(out, seq);
    let len = (out.len() - start + sections_len) as u32;
    out[start - 4..start].copy_from_slice(&len.to_be_bytes());
}

/// One decoded record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub zone: ZoneId,
    pub slot: Slot,
    pub bone: Option<u8>,
    deltas: [i32; 6],
}

impl Step {
    pub fn applied_to(&self, transform: Transform) -> Transform {
        moved(self.deltas, transform)
    }
}

#[inline]
pub(crate) fn moved(deltas: [i32; 6], mut transform: Transform) -> Transform {
    for axis in 0..3 {
        let (position, angle) = (&mut transform.position.0[axis], &mut transform.rotation.0[axis]);
        *position = position.wrapping_add(deltas[axis]);
        *angle = angle.wrapping_add(deltas[3 + axis] as u16) % Rotation::STEPS;
    }
    transform
}

/// The deltas that [`moved`] takes from one to the other.
#[inline(always)]
pub(crate) fn between(before: &Transform, after: &Transform) -> [i32; 6] {
    let shift = |axis: usize| after.position.0[axis].wrapping_sub(before.position.0[axis]);
    // The shorter way round: sign-extend from the 12 bits of a rotation.
    let turn = |axis: usize| {
        i32::from((after.rotation.0[axis].wrapping_sub(before.rotation.0[axis]) << 4) as i16 >> 4)
    };
    [shift(0), shift(1), shift(2), turn(0), turn(1), turn(2)]
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the motion data is cut short")]
pub struct Malformed;

fn byte(data: &mut &[u8]) -> Result<u8, Malformed> {
    data.split_off_first().copied().ok_or(Malformed)
}

/// Takes `seq` off the front of a message's data, leaving its sections.
pub fn take_unsigned(data: &mut &[u8]) -> Result<u32, Malformed> {
    let value;
    (value, *data) = postcard::take_from_bytes(data).map_err(|_| Malformed)?;
    Ok(value)
}

fn take_signed(data: &mut &[u8]) -> Result<i32, Malformed> {
    take_unsigned(data).map(|value| (value >> 1) as i32 ^ -((value & 1) as i32))
}

#[inline]
pub(crate) fn take_deltas(mask: u8, data: &mut &[u8]) -> Result<[i32; 6], Malformed> {
    let mut deltas = [0; 6];
    for (axis, delta) in deltas.iter_mut().enumerate() {
        if mask & 1 << axis != 0 {
            *delta = take_signed(data)?;
        }
    }
    Ok(deltas)
}

/// Calls `each` for every record, up to any that is malformed.
pub fn read_sections(mut data: &[u8], mut each: impl FnMut(Step)) -> Result<(), Malformed> {
    while !data.is_empty() {
        let (zone, mut slot) = (ZoneId(take_unsigned(&mut data)?), 0u32);
        while let mask @ 1.. = byte(&mut data)? {
            slot = slot.wrapping_add_signed(take_signed(&mut data)?);
            let bone = (mask & BONE != 0).then(|| byte(&mut data)).transpose()?;
            each(Step { zone, slot, bone, deltas: take_deltas(mask, &mut data)? });
        }
    }
    Ok(())
}
