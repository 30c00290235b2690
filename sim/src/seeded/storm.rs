//! Chooses faults, and when each is put right.

use super::pick;
use crate::{Cluster, Node, Player};
use everzone_world::{Slots, ZoneId};
use fastrand::Rng;

#[derive(Clone, Copy)]
enum Fault {
    Kill,
    /// A kill that also loses what the server had sent.
    PowerCut,
    FailedCommit,
    Stop,
    Cut,
    Partition,
    Delay,
    SlowDisk,
    SlowZone,
    Shift,
    Full,
}

enum Repair {
    Start(Node),
    Mend(Node, Node),
    Hasten(ZoneId),
}

/// Random faults, for any game. [`Cluster::heal`] ends those that are still in force.
pub struct Storm {
    /// A storm has only some kinds, so that the common ones do not hide the rest.
    kinds: Vec<Fault>,
    /// One call in this many brings a fault.
    rarity: u32,
    length_ms: u64,
    repairs: Vec<(u64, Repair)>,
}

impl Storm {
    /// A fault lasts for up to half of `length_ms`.
    pub fn new(random: &mut Rng, length_ms: u64) -> Self {
        use Fault::*;
        let all = [
            Kill,
            PowerCut,
            FailedCommit,
            Stop,
            Cut,
            Partition,
            Delay,
            SlowDisk,
            SlowZone,
            Shift,
            Full,
        ];
        let kinds = all.into_iter().filter(|_| random.bool()).collect();
        let rarity = pick(random, if length_ms < 5000 { &[8, 15, 30] } else { &[10, 30, 100] });
        Self { kinds, rarity, length_ms, repairs: Vec::new() }
    }

    /// Call it every few milliseconds.
    pub fn blow(&mut self, cluster: &mut Cluster, random: &mut Rng) {
        let now_ms = cluster.now_ms();
        for (_, repair) in self.repairs.extract_if(.., |(due_ms, _)| *due_ms <= now_ms) {
            match repair {
                // A match ends, and a restore may bring back another map.
                Repair::Start(Node::Zone(zone)) | Repair::Hasten(zone)
                    if cluster.host(zone).is_none() => {}
                Repair::Start(node) if cluster.is_running(node) => {}
                Repair::Start(node) => cluster.restart(node),
                Repair::Mend(a, b) => cluster.mend(a, b),
                Repair::Hasten(zone) => cluster.slow(zone, 1),
            }
        }
        if self.kinds.is_empty() || random.u32(..self.rarity) > 0 {
            return;
        }
        let longest_ms = self.length_ms / pick(random, &[2, 4, 12, 12, 40, 40]);
        let due_ms = now_ms + random.u64(1..=longest_ms);
        let repair = strike(pick(random, &self.kinds), cluster, random);
        self.repairs.extend(repair.map(|repair| (due_ms, repair)));
        cluster.report.faults += 1;
    }
}

fn strike(fault: Fault, cluster: &mut Cluster, random: &mut Rng) -> Option<Repair> {
    let (servers, zone) = (cluster.nodes(), pick(random, &cluster.zone_ids()));
    let server = pick(random, &servers);
    let other = match server {
        Node::Gateway(_) if random.bool() && !cluster.clients.is_empty() => {
            Player(random.usize(..cluster.clients.len())).into()
        }
        _ => zone.into(),
    };
    let delay_ms = pick(random, &[3, 20, 70, 300, 1500, u64::MAX]);
    let either_way = |a, b, random: &mut Rng| if random.bool() { (a, b) } else { (b, a) };
    let (from, to) = match fault {
        Fault::SlowDisk => either_way(zone.into(), Node::Disk(zone), random),
        _ => either_way(server, other, random),
    };
    match fault {
        Fault::Kill => cluster.kill(server),
        Fault::PowerCut => cluster.cut_power(server),
        Fault::FailedCommit => cluster.fail_commit(zone, random.bool()),
        Fault::Stop => cluster.stop(zone),
        Fault::Cut => cluster.cut(from, to),
        Fault::Partition => cluster.partition(from, to),
        Fault::Delay | Fault::SlowDisk => cluster.delay(from, to, delay_ms),
        Fault::SlowZone => cluster.slow(zone, random.u64(2..8)),
        Fault::Shift => cluster.shift(zone, random.u64(..cluster.tick_ms())),
        Fault::Full => {
            let total = pick(random, &[2, 6, 60, 120]);
            cluster.restart_with_slots(zone, Slots { total, for_players: total / 2 });
        }
    }
    match fault {
        Fault::Kill | Fault::PowerCut => Some(Repair::Start(server)),
        Fault::Stop => Some(Repair::Start(zone.into())),
        Fault::Partition | Fault::Delay | Fault::SlowDisk => Some(Repair::Mend(from, to)),
        Fault::SlowZone => Some(Repair::Hasten(zone)),
        Fault::FailedCommit | Fault::Cut | Fault::Shift | Fault::Full => None,
    }
}
