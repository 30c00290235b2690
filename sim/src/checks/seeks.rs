//! Whatever a recording shows must have the digest that its tick had when it was played.

use super::realm::Realm;
use crate::Cluster;
use everzone_protocol::{link::FromZone, recording::RecordingId, request::Reply};
use everzone_world::{Census, Digest, Entry, Name, Tick, World, ZoneId};
use everzone_zone::{Effect, Zone};
use std::collections::BTreeMap;

/// The digests of one recording's ticks, taken live.
#[derive(Default)]
pub(crate) struct Marks {
    recording: Option<RecordingId>,
    digests: BTreeMap<Tick, Digest>,
    /// The zone's tick, and the one that it showed, when it was last looked at.
    seen: (Tick, Option<Tick>),
}

impl Marks {
    /// A tick that passed in a pause stands for the one before it. Returns whether it was marked.
    fn check(&self, zone: ZoneId, tick: Tick, shown: Digest) -> bool {
        let live = self.digests.range(..=tick).next_back().map(|(_, &digest)| digest);
        let is_same = live.is_none_or(|live| live == shown);
        assert!(is_same, "P8: zone {zone} shows {tick:?} as {shown}, and it was {live:?}");
        live.is_some()
    }

    /// Returns whether the zone has come to show another tick, which it has checked.
    fn look(&mut self, zone: &Zone, realm: &Realm) -> bool {
        let (world, now) = (zone.world(), (zone.world().tick(), zone.paused_at()));
        let Some(status) = zone.recording_status() else { return false };
        if self.recording != Some(status.id) {
            *self = Self { recording: Some(status.id), ..Self::default() };
        }
        let before = std::mem::replace(&mut self.seen, now);
        match now {
            _ if now == before => false,
            (_, Some(shown)) => {
                let fires = |entry: &Entry| matches!(entry, Entry::Occurrence { .. });
                assert!(!world.log().entries().iter().any(fires), "P8: a pause fires an event");
                self.check(zone.id(), shown, realm.digest(world)) && now.1 != before.1
            }
            (tick, None) => {
                let (digest, first) = (realm.digest(world), world.log().spans().first());
                let is_cancel = first.is_some_and(|it| it.blame.cause == Name::new("seek"));
                is_cancel.then(|| self.check(zone.id(), tick, digest));
                self.digests.insert(tick, digest);
                false
            }
        }
    }
}

impl Realm {
    /// A chunk that is not loaded has long been as it is committed.
    fn digest(&self, world: &World) -> Digest {
        let (plan, mut census) = (world.plan(), world.census());
        for (&at, ground) in &self.written {
            if world.peek_chunk(at).is_none() && plan.map.owner(at) == plan.zone {
                census.add(&Census::of_chunk(at, &ground.stored()));
            }
        }
        census.digest()
    }
}

impl Cluster {
    /// Call it whenever a zone has been told anything, with what follows from that.
    pub(crate) fn check_recording(&mut self, id: ZoneId, effects: &[Effect]) {
        let host = self.zones.get_mut(id.index()).or(self.matches.get_mut(&id));
        let Some(host) = host.filter(|_| !self.ledger.is_off) else { return };
        let Some(zone) = &host.zone else { return };
        self.report.seeks += u64::from(host.marks.look(zone, self.ledger.realm(id)));
        for effect in effects {
            if let Effect::ToCaller(_, batch) = effect
                && let [FromZone::Reply { reply: Reply::Scene(scene), .. }] = &batch[..]
            {
                self.report.scenes += u64::from(host.marks.check(id, scene.tick, scene.digest));
            }
        }
    }
}
