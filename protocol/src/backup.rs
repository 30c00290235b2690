//! A backup is one cut across every zone and match: hold mail, pin each journal, fetch the copies.

use everzone_world::ZoneId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Also ends the hold on mail that has the backup's id.
    Pin,
    Fetch {
        offset: u64,
    },
    Release,
}

/// For each zone and match that a zone had mail with as it was pinned: letters written to it,
/// acknowledged by it, and admitted from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin(pub BTreeMap<ZoneId, [u64; 3]>);

impl Pin {
    /// The journals that make up the world, unless mail moved between the pins, or a match began,
    /// so that they are not one cut. A match that its maker had forgotten is left out.
    pub fn cut(pins: &BTreeMap<ZoneId, Pin>) -> Option<Vec<ZoneId>> {
        let is_known =
            |zone: &ZoneId| pins.get(&zone.maker()).is_some_and(|it| it.0.contains_key(zone));
        let zones: Vec<ZoneId> = pins.keys().copied().filter(is_known).collect();
        for from in &zones {
            for (to, &[sent, acknowledged, _]) in &pins[from].0 {
                let [.., admitted] = pins.get(to)?.0.get(from)?;
                (acknowledged..=sent).contains(admitted).then_some(())?;
            }
        }
        Some(zones)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Peers<'a> = &'a [(u32, [u64; 3])];

    fn cut(pins: &[(u32, Peers)]) -> Option<Vec<u32>> {
        let pin =
            |peers: &[(u32, _)]| Pin(peers.iter().map(|&(id, it)| (ZoneId(id), it)).collect());
        let pins = pins.iter().map(|&(id, peers)| (ZoneId(id), pin(peers))).collect();
        Some(Pin::cut(&pins)?.iter().map(|zone| zone.0).collect())
    }

    #[test]
    fn a_cut_has_every_letter_in_one_outbox_or_admitted() {
        let admitting =
            |n| cut(&[(0, &[(0, [0; 3]), (1, [5, 3, 0])]), (1, &[(0, [0, 0, n]), (1, [0; 3])])]);
        assert_eq!([2, 3, 5, 6].map(|n| admitting(n).is_some()), [false, true, true, false]);
    }

    #[test]
    fn a_cut_has_the_matches_that_their_makers_know_and_no_others() {
        let [alone, making] = [&[(0, [0; 3])][..], &[(0, [0; 3]), (256, [0; 3])]];
        assert_eq!(cut(&[(0, making), (256, alone)]), Some(vec![0, 256]));
        assert_eq!(cut(&[(0, alone), (256, alone)]), Some(vec![0]));
        assert_eq!(cut(&[(0, making)]), None);
    }
}
