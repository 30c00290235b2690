//! Makes links to zones, carries their batches, and makes them again when they break.

use crate::{Cluster, GatewayId, Node, net::Wire};
use everzone_protocol::link::{Caller, FromZone, ToZone};
use everzone_world::ZoneId;
use everzone_zone::LinkId;
use std::collections::BTreeMap;

type Tamper<T> = Option<Box<dyn FnMut(&mut Vec<T>)>>;

#[derive(Default)]
pub(crate) struct Links {
    pub wires: BTreeMap<u64, Wire<Vec<ToZone>, Vec<FromZone>>>,
    /// Each caller's present wire to each zone, and whether the zone has answered on it.
    pub lines: BTreeMap<(Node, ZoneId), (u64, bool)>,
    tamper_to_zones: Tamper<ToZone>,
    tamper_from_zones: Tamper<FromZone>,
}

impl Cluster {
    /// Lets `tamper` change every batch that is sent to a zone, to show that the checks notice.
    pub fn tamper_to_zones(&mut self, tamper: impl FnMut(&mut Vec<ToZone>) + 'static) {
        self.links.tamper_to_zones = Some(Box::new(tamper));
    }

    /// The same for every batch that a zone sends its callers.
    pub fn tamper_from_zones(&mut self, tamper: impl FnMut(&mut Vec<FromZone>) + 'static) {
        self.links.tamper_from_zones = Some(Box::new(tamper));
    }

    pub(crate) fn send_to_zone(&mut self, from: Node, zone: ZoneId, mut batch: Vec<ToZone>) {
        if let Some((number, true)) = self.links.lines.get(&(from, zone))
            && let Some(wire) = self.links.wires.get_mut(number)
        {
            self.links.tamper_to_zones.iter_mut().for_each(|tamper| tamper(&mut batch));
            wire.up.send(&self.net, batch);
        }
    }

    pub(crate) fn send_to_caller(&mut self, link: LinkId, mut batch: Vec<FromZone>) {
        if let Some(wire) = self.links.wires.get_mut(&link.0) {
            self.links.tamper_from_zones.iter_mut().for_each(|tamper| tamper(&mut batch));
            wire.down.send(&self.net, batch);
        }
    }

    pub(crate) fn dial_links(&mut self) {
        let gateways = self.gateways.iter().enumerate().flat_map(|(id, host)| {
            let zones = self.map.zones().chain(host.calls.iter().copied());
            zones.map(move |zone| (GatewayId(id).into(), Caller::Gateway, zone))
        });
        let zones = self.hosts().filter_map(|host| host.zone.as_ref()).flat_map(|from| {
            from.peers().map(|zone| (from.id().into(), Caller::Zone(from.id()), zone))
        });
        for (from, caller, zone) in gateways.chain(zones).collect::<Vec<_>>() {
            if self.is_running(from)
                && self.host(zone).is_some_and(|host| host.has_ticked)
                && !self.links.lines.contains_key(&(from, zone))
                && !self.net.partitions.contains(&(from, zone.into()))
            {
                let number = self.number();
                self.links.wires.insert(number, Wire::new(from, zone.into()));
                self.links.lines.insert((from, zone), (number, false));
                self.tell_zone(zone, |zone| zone.caller_linked(LinkId(number), caller));
            }
        }
    }

    pub(crate) fn hang_up_link(&mut self, caller: Node, zone: ZoneId) {
        let line = self.links.lines.remove(&(caller, zone));
        if let Some(wire) = line.and_then(|(number, _)| self.links.wires.get_mut(&number)) {
            wire.hang_up(&self.net, caller);
        }
    }

    pub(crate) fn carry_links(&mut self) {
        let busy = self.links.wires.iter().filter(|(_, wire)| wire.due_ms(&self.net).is_some());
        let busy: Vec<_> = busy.map(|(&number, it)| (number, it.up.from, it.up.to)).collect();
        for (number, caller, callee) in busy {
            let Node::Zone(zone) = callee else { unreachable!("links lead to zones") };
            let link = LinkId(number);
            while let Some(wire) = self.links.wires.get_mut(&number)
                && let Some(batch) = wire.up.receive(&self.net)
            {
                let Some(batch) = batch else {
                    wire.hang_up(&self.net, callee);
                    self.tell_zone(zone, |zone| zone.caller_lost(link));
                    break;
                };
                self.trace_batch(caller, zone, &batch);
                self.tell_zone(zone, |it| batch.into_iter().for_each(|m| it.hear_caller(link, m)));
            }
            while let Some(wire) = self.links.wires.get_mut(&number)
                && let Some(batch) = wire.down.receive(&self.net)
            {
                match batch {
                    Some(batch) => self.hear_link(caller, zone, batch),
                    None => {
                        wire.hang_up(&self.net, caller);
                        self.lose_link(caller, zone);
                    }
                }
            }
        }
        self.links.wires.retain(|_, wire| !wire.is_finished());
    }

    fn hear_link(&mut self, caller: Node, zone: ZoneId, batch: Vec<FromZone>) {
        let line = self.links.lines.get_mut(&(caller, zone)).expect("an open wire is a line");
        let is_first = !std::mem::replace(&mut line.1, true);
        match caller {
            Node::Zone(id) => self.tell_zone(id, |caller| {
                is_first.then(|| caller.peer_linked(zone));
                batch.into_iter().for_each(|message| caller.hear_peer(zone, message));
            }),
            Node::Gateway(id) => self.tell_gateway(id, |caller| {
                is_first.then(|| caller.zone_linked(zone));
                batch.into_iter().for_each(|message| caller.hear_zone(zone, message));
            }),
            Node::Disk(_) | Node::Player(_) => unreachable!("only zones and gateways call zones"),
        }
    }

    fn lose_link(&mut self, caller: Node, zone: ZoneId) {
        match (self.links.lines.remove(&(caller, zone)), caller) {
            (Some((_, true)), Node::Zone(id)) => self.tell_zone(id, |it| it.peer_lost(zone)),
            (Some((_, true)), Node::Gateway(id)) => self.tell_gateway(id, |it| it.zone_lost(zone)),
            _ => {}
        }
    }

    fn trace_batch(&self, caller: Node, zone: ZoneId, batch: &[ToZone]) {
        for message in batch {
            self.trace(format_args!("{caller:?} to zone {zone}: {message:?}"));
        }
    }
}
