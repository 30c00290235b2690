//! A real zone, journal, recorder and gateway on one thread, with viewers but no sockets.

use crate::herd::Herd;
use anyhow::{Context, Result};
use bytes::Bytes;
use everzone_gateway::{self as gateway, Gateway};
use everzone_journal::{Found, Journal};
use everzone_protocol::{
    link::{Caller, SocketId},
    play::{ClientMessage, Encoding},
    request::{Reply, Request},
};
use everzone_world::{Plan, Slots, ZoneId, ZoneMap};
use everzone_zone::{self as zone, LinkId, Recorder, Zone};
use std::sync::Arc;

const ZONE: ZoneId = ZoneId(0);
const LINK: LinkId = LinkId(0);

pub struct Work {
    pub name: &'static str,
    pub movers: u64,
    pub statics: u32,
    pub viewers: u64,
    pub size_m: u32,
    /// Viewers see this far, and stand this far from the edge.
    pub view_cells: i32,
    pub sees_all: bool,
    pub humanoid: bool,
}

impl Work {
    pub fn crowd(movers: u64) -> Self {
        let (viewers, size_m, view_cells) = (32, 144, 4);
        Self {
            name: "crowd",
            movers,
            statics: 0,
            viewers,
            size_m,
            view_cells,
            sees_all: true,
            humanoid: false,
        }
    }
}

pub struct Rig {
    pub zone: Zone,
    journal: Journal,
    gateway: Gateway,
    recorder: Recorder,
    pub writes: Vec<(SocketId, Bytes)>,
    reply: Option<Reply>,
}

impl Rig {
    pub fn start(work: &Work, folder: &std::path::Path) -> Result<Self> {
        let inset_m = f64::from(work.view_cells * 16) + 0.01;
        let plan = Plan {
            rules: Arc::new(Herd {
                walkers: work.movers,
                size_m: work.size_m as f32,
                inset_m,
                humanoid: work.humanoid,
            }),
            zone: ZONE,
            map: ZoneMap::even(work.size_m, 1),
            seed: 1,
            tick_hz: 20,
            static_entities: work.statics,
            slots: Slots { total: (work.movers + 56 * work.viewers) as u32, for_players: 0 },
        };
        let settings =
            gateway::Settings { map: plan.map.clone(), tick_hz: 20, view_cells: work.view_cells };
        let (journal, recovered) = Found::in_folder(folder, &plan)?.open()?;
        let zone = Zone::new(plan, zone::Settings::default(), recovered)?;
        let mut server = Self {
            zone,
            journal,
            recorder: Recorder::default(),
            reply: None,
            gateway: Gateway::new(settings, [0; 32]),
            writes: Vec::new(),
        };
        server.tick()?;
        server.zone.caller_linked(LINK, Caller::Gateway);
        server.gateway.zone_linked(ZONE);
        for socket in (0..work.viewers).map(SocketId) {
            let join = ClientMessage::Join {
                name: Some(format!("v{}", socket.0)),
                token: None,
                claim: None,
                version: None,
            };
            server.gateway.opened(socket, Encoding::Cbor);
            server.gateway.hear_socket(socket, Encoding::Cbor, &Encoding::Cbor.encode(&join));
            // A zone serves only so many logins in a tick.
            if socket.0 % 10 == 9 {
                server.tick()?;
            }
        }
        Ok(server)
    }

    pub fn tick(&mut self) -> Result<()> {
        self.zone.tick(self.zone.world().time() * 50);
        self.carry()
    }

    /// Takes in what sockets have sent.
    pub fn hear<'a>(
        &mut self,
        messages: impl Iterator<Item = (SocketId, &'a Vec<u8>)>,
    ) -> Result<()> {
        messages
            .for_each(|(socket, bytes)| self.gateway.hear_socket(socket, Encoding::Cbor, bytes));
        self.gateway.send_to_zones();
        self.carry()
    }

    /// As the HTTP API would. It must be answered without a tick.
    pub fn ask(&mut self, request: Request) -> Result<Reply> {
        self.gateway.ask(0, ZONE, request);
        self.carry()?;
        self.reply.take().context("a request has no reply")
    }

    fn carry(&mut self) -> Result<()> {
        loop {
            let (from_zone, from_gateway) = (self.zone.effects(), self.gateway.effects());
            if from_zone.is_empty() && from_gateway.is_empty() {
                return Ok(());
            }
            for effect in from_zone {
                match effect {
                    zone::Effect::Journal(jobs) => {
                        self.journal
                            .run(jobs)?
                            .into_iter()
                            .for_each(|it| self.zone.hear_journal(it));
                    }
                    zone::Effect::Recorder(cue) => {
                        self.recorder
                            .run(cue)
                            .into_iter()
                            .for_each(|it| self.zone.hear_recorder(it));
                    }
                    zone::Effect::ToCaller(_, batch) => {
                        batch.into_iter().for_each(|it| self.gateway.hear_zone(ZONE, it));
                    }
                    _ => {}
                }
            }
            for effect in from_gateway {
                match effect {
                    gateway::Effect::Write(socket, bytes) => self.writes.push((socket, bytes)),
                    gateway::Effect::Reply(_, reply) => self.reply = reply.ok(),
                    gateway::Effect::ToZone(_, batch) => {
                        batch.into_iter().for_each(|it| self.zone.hear_caller(LINK, it));
                    }
                    _ => {}
                }
            }
        }
    }
}
