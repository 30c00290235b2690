//! What can be done to a cluster, and how it is put right.

use crate::{Cluster, GatewayId, Lie, Node, gateways::GatewayHost};
use everzone_journal::Journal;
use everzone_world::{Slots, ZoneId};

impl Cluster {
    /// Disks and players always run.
    pub fn is_running(&self, node: impl Into<Node>) -> bool {
        match node.into() {
            Node::Zone(zone) => self.zone(zone).is_some(),
            Node::Gateway(gateway) => self.gateways[gateway.0].gateway.is_some(),
            Node::Disk(_) | Node::Player(_) => true,
        }
    }

    /// Every zone and gateway.
    pub fn servers(&self) -> Vec<Node> {
        let gateways = (0..self.gateways.len()).map(|it| GatewayId(it).into());
        self.map.zones().map(Node::Zone).chain(gateways).collect()
    }

    /// The servers and the matches.
    pub fn nodes(&self) -> Vec<Node> {
        self.servers().into_iter().chain(self.matches.keys().map(|&id| id.into())).collect()
    }

    /// Ends a zone or a gateway at once. What it has sent still arrives; a zone loses every batch
    /// that is not yet committed, and its journal is checked for all that is.
    pub fn kill(&mut self, node: impl Into<Node>) {
        let node = node.into();
        self.trace(format_args!("{node:?} dies"));
        self.links.lines.retain(|(caller, _), _| *caller != node);
        self.links.wires.values_mut().for_each(|wire| wire.hang_up(&self.net, node));
        self.sockets.values_mut().for_each(|wire| wire.hang_up(&self.net, node));
        match node {
            Node::Zone(zone) => {
                let host = self.zones.get_mut(zone.index()).or(self.matches.get_mut(&zone));
                let host = host.expect("the zone exists");
                if host.die() {
                    host.recovered =
                        Some(self.ledger.audit(&host.plan, &mut host.journal, "after a kill"));
                }
            }
            Node::Gateway(gateway) => {
                self.gateways[gateway.0] = GatewayHost::default();
                self.operator.gateway_died(gateway);
            }
            Node::Disk(_) | Node::Player(_) => panic!("only zones and gateways can be killed"),
        }
    }

    /// Kills a server's machine, with a zone's matches, and loses whatever they have in flight.
    pub fn cut_power(&mut self, node: impl Into<Node>) {
        let node = node.into();
        let guests = self.matches().into_iter().filter(|id| node == id.maker().into());
        for node in guests.map(Node::Zone).chain([node]) {
            self.nodes().into_iter().for_each(|other| self.cut(node, other));
            self.kill(node);
        }
    }

    /// Has a zone's next commit end in an I/O error, whether or not it `lands` on the disk. The
    /// zone plays on until it hears of that, and then restarts.
    pub fn fail_commit(&mut self, zone: ZoneId, lands: bool) {
        self.trace(format_args!("zone {zone}'s next commit will fail, and land: {lands}"));
        self.host_mut(zone).failing = Some(lands);
    }

    /// Asks a zone to stop cleanly, which it does once its last snapshot is durable.
    pub fn stop(&mut self, zone: ZoneId) {
        self.trace(format_args!("zone {zone} is asked to stop"));
        let now_ms = self.now_ms();
        self.host_mut(zone).is_stopping = true;
        self.play_tick(zone, |zone| zone.stop(now_ms));
    }

    /// Starts a zone or a gateway, killing it first if it is running.
    pub fn restart(&mut self, node: impl Into<Node>) {
        let node = node.into();
        self.is_running(node).then(|| self.kill(node));
        self.trace(format_args!("{node:?} starts"));
        match node {
            Node::Zone(zone) => {
                let crate::Options { logout_grace_s, retention, .. } = self.options;
                self.host_mut(zone).start(everzone_zone::Settings {
                    logout_grace_s,
                    retention,
                    ..Default::default()
                })
            }
            Node::Gateway(gateway) => self.start_gateway(gateway),
            Node::Disk(_) | Node::Player(_) => unreachable!("they cannot be killed"),
        }
    }

    /// Delays all that `from` sends to `to`, including what is in flight.
    pub fn delay(&mut self, from: impl Into<Node>, to: impl Into<Node>, ms: u64) {
        let path = (from.into(), to.into());
        self.trace(format_args!("{path:?} takes {ms} ms"));
        self.net.delays_ms.insert(path, ms);
    }

    /// Holds all that `from` sends to `to`, until it is given another delay.
    pub fn stall(&mut self, from: impl Into<Node>, to: impl Into<Node>) {
        self.delay(from, to, u64::MAX);
    }

    /// Breaks the connections between two, losing what is in flight. They are then made again.
    pub fn cut(&mut self, a: impl Into<Node>, b: impl Into<Node>) {
        let (a, b) = (a.into(), b.into());
        self.trace(format_args!("{a:?} is cut from {b:?}"));
        self.links.wires.values_mut().for_each(|wire| wire.cut_between(&self.net, a, b));
        self.sockets.values_mut().for_each(|wire| wire.cut_between(&self.net, a, b));
    }

    /// Cuts two apart until they are [`mend`](Self::mend)ed.
    pub fn partition(&mut self, a: impl Into<Node>, b: impl Into<Node>) {
        let (a, b) = (a.into(), b.into());
        self.net.partitions.extend([(a, b), (b, a)]);
        self.cut(a, b);
    }

    /// Ends any partition or delay between two.
    pub fn mend(&mut self, a: impl Into<Node>, b: impl Into<Node>) {
        let (a, b) = (a.into(), b.into());
        self.trace(format_args!("{a:?} and {b:?} are mended"));
        for path in [(a, b), (b, a)] {
            self.net.partitions.remove(&path);
            self.net.delays_ms.remove(&path);
        }
    }

    /// Has a zone take `times` as long over each tick.
    pub fn slow(&mut self, zone: ZoneId, times: u64) {
        self.trace(format_args!("zone {zone} is slowed {times} times"));
        self.host_mut(zone).slowdown = times.max(1);
    }

    /// Puts a zone's ticks out of phase with the others'.
    pub fn shift(&mut self, zone: ZoneId, ms: u64) {
        self.host_mut(zone).next_tick_ms += ms;
    }

    /// Restarts a zone with another budget, until the cluster is healed.
    pub fn restart_with_slots(&mut self, zone: ZoneId, slots: Slots) {
        self.trace(format_args!("zone {zone} is given {slots:?}"));
        self.host_mut(zone).plan.slots = slots;
        self.restart(zone);
    }

    /// Has a zone's disk lie from now on, or with none, tell the truth.
    pub fn lie(&mut self, zone: ZoneId, lie: Option<Lie>) {
        self.host_mut(zone).lie = lie;
    }

    /// Restarts a zone on a new, empty journal.
    pub fn wipe(&mut self, zone: ZoneId) {
        self.kill(zone);
        let host = self.host_mut(zone);
        (host.journal, host.recovered) = (Journal::in_memory(&host.plan).0, None);
        self.restart(zone);
    }

    /// For a scenario that breaks a promise on purpose, to see what the cluster does next.
    pub fn stop_checking(&mut self) {
        self.ledger.is_off = true;
    }

    /// Ends every delay, partition and slowdown, and starts whatever is down.
    pub fn heal(&mut self) {
        self.trace(format_args!("healing"));
        self.net.delays_ms.clear();
        self.net.partitions.clear();
        for zone in self.zone_ids() {
            let (slots, host) = (self.options.slots, self.host_mut(zone));
            (host.slowdown, host.failing) = (1, None);
            if host.plan.slots != slots {
                self.restart_with_slots(zone, slots);
            }
        }
        for node in self.nodes() {
            let is_stopping = matches!(node, Node::Zone(it) if self.host_mut(it).is_stopping);
            (is_stopping || !self.is_running(node)).then(|| self.restart(node));
        }
    }
}
