//! Drives each gateway, as its actor would.

use crate::{Cluster, GatewayId};
use everzone_gateway::{Effect, Gateway, Settings};
use everzone_world::ZoneId;
use std::collections::BTreeSet;

/// The actor's waits for the tick's other zones, and for more inputs.
const OUTPUT_WAIT_MS: u64 = 10;
const INPUT_WAIT_MS: u64 = 4;

#[derive(Default)]
pub(crate) struct GatewayHost {
    /// None while it is down.
    pub gateway: Option<Gateway>,
    /// The matches that it wants links to.
    pub calls: BTreeSet<ZoneId>,
    flush_ms: Option<u64>,
    inputs_ms: Option<u64>,
}

impl GatewayHost {
    pub fn due_ms(&self) -> Option<u64> {
        self.flush_ms.into_iter().chain(self.inputs_ms).min()
    }
}

impl Cluster {
    pub(crate) fn start_gateway(&mut self, id: GatewayId) {
        let (tick_hz, view_cells) = (self.options.tick_hz, self.options.view_cells);
        let settings = Settings { map: self.map.clone(), tick_hz, view_cells };
        self.gateways[id.0].gateway = Some(Gateway::new(settings, [self.number() as u8; 32]));
    }

    /// Tells a gateway something, if it is running, and carries out what follows.
    pub(crate) fn tell_gateway(&mut self, id: GatewayId, tell: impl FnOnce(&mut Gateway)) {
        let (host, now_ms) = (&mut self.gateways[id.0], self.net.now_ms);
        let Some(gateway) = &mut host.gateway else { return };
        tell(gateway);
        let effects = gateway.effects();
        let arm = |timer: Option<u64>, wait_ms| timer.unwrap_or(now_ms + wait_ms);
        host.flush_ms = gateway.has_output().then(|| arm(host.flush_ms, OUTPUT_WAIT_MS));
        host.inputs_ms = gateway.has_inputs().then(|| arm(host.inputs_ms, INPUT_WAIT_MS));
        for effect in effects {
            match effect {
                Effect::Write(socket, bytes)
                    if let Some(wire) = self.sockets.get_mut(&socket.0) =>
                {
                    wire.down.send(&self.net, bytes);
                }
                Effect::Close(socket) if let Some(wire) = self.sockets.get_mut(&socket.0) => {
                    wire.hang_up(&self.net, id.into());
                }
                Effect::Write(..) | Effect::Close(_) => {}
                Effect::ToZone(zone, batch) => self.send_to_zone(id.into(), zone, batch),
                Effect::Call(zone) => _ = self.gateways[id.0].calls.insert(zone),
                Effect::HangUp(zone) => {
                    self.gateways[id.0].calls.remove(&zone);
                    self.hang_up_link(id.into(), zone);
                }
                Effect::Reply(ticket, reply) => self.operator.hear(ticket, reply.ok()),
            }
        }
    }

    pub(crate) fn run_gateways(&mut self, second: bool) {
        for id in (0..self.gateways.len()).map(GatewayId) {
            let host = &mut self.gateways[id.0];
            let fire = |timer: &mut Option<u64>| timer.take_if(|it| *it <= self.net.now_ms);
            let (flush, inputs) = (fire(&mut host.flush_ms), fire(&mut host.inputs_ms));
            self.tell_gateway(id, |gateway| {
                second.then(|| gateway.second());
                flush.inspect(|_| gateway.flush());
                inputs.inspect(|_| gateway.send_to_zones());
            });
        }
    }
}
