//! What becomes of slices in a reshard.

use everzone_world::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Flags(Vec<BlockPos>);

impl Slice for Flags {
    const ID: Name = Name::new("flags");
}

struct Hooked(fn(&mut Handover) -> Outcome);

impl Game for Hooked {
    const NAME: &'static str = "hooked";
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self(|_| Ok(())))
    }

    fn reshard(&self, slices: &mut Handover) -> Outcome {
        self.0(slices)
    }
}

const FLAGS: [BlockPos; 2] = [BlockPos([1, 0, 1]), BlockPos([127, 0, 1])];

/// Each of two old zones has the flag that stands in the other. Gives each new zone's.
fn flags(zones: u32, hook: fn(&mut Handover) -> Outcome) -> Result<Vec<Vec<BlockPos>>, String> {
    let (old, new) = (ZoneMap::even(128, 2), ZoneMap::even(128, zones));
    let slices = old.zones().zip(FLAGS.into_iter().rev()).map(|(zone, at)| {
        let snapshot = Data::encode(&Flags(vec![at]), 100).unwrap();
        (old.heir(zone, &new), BTreeMap::from([(Flags::ID, snapshot)]))
    });
    let slices =
        Handover::run(&Hooked(hook), &new, slices.collect()).map_err(|it| it.to_string())?;
    let read = |it: &BTreeMap<Name, Data>| Some(it.get(&Flags::ID)?.decode::<Flags>().unwrap().0);
    Ok(slices.iter().map(|it| read(it).unwrap_or_default()).collect())
}

#[test]
fn by_default_each_slice_goes_to_one_zone_and_two_that_meet_are_refused() {
    assert_eq!(flags(3, |_| Ok(())).unwrap(), [vec![FLAGS[1]], vec![], vec![FLAGS[0]]]);
    assert!(flags(1, |_| Ok(())).unwrap_err().contains("the slice flags from two zones"));
}

#[test]
fn the_hook_may_merge_share_out_drop_or_refuse() {
    let merged = flags(1, |slices| slices.merge::<Flags>(|all, more| all.0.extend(more.0)));
    assert_eq!(merged.unwrap(), [[FLAGS[1], FLAGS[0]]]);
    let by_place = flags(2, |slices| {
        let mut old = slices.take::<Flags>()?.into_iter();
        old.try_for_each(|(_, it)| slices.put::<Flags>(slices.zone_at(it.0[0])?, &it))
    });
    assert_eq!(by_place.unwrap(), FLAGS.map(|at| [at]));
    assert_eq!(flags(1, |slices| slices.take::<Flags>().map(drop)).unwrap(), [[]]);
    assert!(flags(2, |_| panic!("no flags")).unwrap_err().contains("no flags"));
}
