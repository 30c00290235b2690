//! A player's bones, packed as differences from the last pose that their socket sent.
//!
//! ```text
//! data = (mask bone delta*)*
//! ```
//!
//! `mask` and the deltas are as in [`motion`](crate::motion), and `bone` is one byte.

use crate::motion::{between, moved, put_signed, take_deltas};
use everzone_world::Pose;

/// Empty if nothing differs.
pub fn encode(before: &Pose, after: &Pose) -> Vec<u8> {
    let mut data = Vec::new();
    for (bone, (before, after)) in (0..).zip(before.0.iter().zip(&after.0)) {
        let deltas = between(before, after);
        let mask = (0..6).map(|axis| u8::from(deltas[axis] != 0) << axis).sum();
        if mask != 0 {
            data.extend([mask, bone]);
            deltas
                .into_iter()
                .filter(|&delta| delta != 0)
                .for_each(|delta| put_signed(&mut data, delta));
        }
    }
    data
}

/// None if the data is malformed.
pub fn apply(pose: &Pose, mut data: &[u8]) -> Option<Pose> {
    let mut pose = pose.clone();
    while let [mask @ ..64, bone, rest @ ..] = data {
        data = rest;
        let bone = pose.0.get_mut(usize::from(*bone))?;
        *bone = moved(take_deltas(*mask, &mut data).ok()?, *bone);
    }
    data.is_empty().then_some(pose)
}
