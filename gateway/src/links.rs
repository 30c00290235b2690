//! A gateway's links: one to each zone of the open world, and one to each match that it needs.

use crate::gateway::{Asker, Seat};
use everzone_protocol::{Watchers, link::ToZone};
use everzone_world::{ZoneId, ZoneMap};
use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
};

/// A link to a match is dropped once nothing has used it for this long.
const IDLE_S: u64 = 5;

#[derive(Default)]
pub(crate) struct ZoneLink {
    pub up: bool,
    pub watchers: Watchers<Seat>,
    /// It has sent a frame since the last flush.
    pub reported: bool,
    pub outbox: Vec<ToZone>,
    pub asked: BTreeMap<u64, Asker>,
    idle_s: u64,
}

pub(crate) struct Links(BTreeMap<ZoneId, ZoneLink>);

impl Links {
    pub fn new(map: &ZoneMap) -> Self {
        Self(map.zones().map(|zone| (zone, ZoneLink::default())).collect())
    }

    pub fn get(&self, zone: ZoneId) -> Option<&ZoneLink> {
        self.0.get(&zone)
    }

    pub fn iter(&self) -> impl Iterator<Item = &ZoneLink> {
        self.0.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ZoneId, &mut ZoneLink)> {
        self.0.iter_mut().map(|(&zone, link)| (zone, link))
    }

    /// Marks a link as in use. Returns whether it is new.
    pub fn want(&mut self, zone: ZoneId) -> bool {
        let is_new = !self.0.contains_key(&zone);
        self.0.entry(zone).or_default().idle_s = 0;
        is_new
    }

    /// Call once a second. Returns the matches whose links it has dropped.
    pub fn drop_idle(&mut self) -> Vec<ZoneId> {
        let is_idle = |_: &ZoneId, link: &mut ZoneLink| {
            link.idle_s += 1;
            link.idle_s > IDLE_S && link.watchers.is_empty() && link.asked.is_empty()
        };
        self.0.extract_if(ZoneId(ZoneId::FIRST_MATCH).., is_idle).map(|(zone, _)| zone).collect()
    }
}

impl Index<ZoneId> for Links {
    type Output = ZoneLink;

    fn index(&self, zone: ZoneId) -> &ZoneLink {
        &self.0[&zone]
    }
}

impl IndexMut<ZoneId> for Links {
    fn index_mut(&mut self, zone: ZoneId) -> &mut ZoneLink {
        self.0.get_mut(&zone).expect("a link is wanted before it is used")
    }
}
