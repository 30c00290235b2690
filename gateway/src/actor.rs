//! Carries sockets' and zones' messages to a [`Gateway`], and its effects away.

use crate::{
    Effect, Gateway, Unreachable,
    limits::{INPUT_WAIT, OUTPUT_WAIT, UNREAD_BYTES},
    socket::Outlet,
};
use actix::{Actor, AsyncContext, Context, Handler, Message};
use bytes::Bytes;
use everzone_protocol::{
    link::{Caller, SocketId, ToZone},
    play::Encoding,
    request::{Reply, Request},
    transport::{LinkEvent, Route, keep_link},
};
use everzone_world::ZoneId;
use futures_util::{StreamExt, stream};
use rustc_hash::FxHashMap;
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

type Answer = oneshot::Sender<Result<Reply, Unreachable>>;

#[derive(Message)]
#[rtype(result = "()")]
pub(crate) enum Event {
    Opened(SocketId, Encoding, Outlet),
    Message(SocketId, Encoding, Bytes),
    Ping(SocketId, Bytes),
    /// With the reason, if the client is at fault.
    Closed(SocketId, Option<String>),
    Zone(ZoneId, LinkEvent),
    Ask(ZoneId, Box<Request>, Answer),
    Stop,
}

/// One runs on each HTTP worker's thread, beside the sockets that it serves.
pub(crate) struct GatewayActor {
    gateway: Gateway,
    outlets: FxHashMap<SocketId, Outlet>,
    links: FxHashMap<ZoneId, mpsc::Sender<Vec<ToZone>>>,
    asked: FxHashMap<u64, Answer>,
    tickets: u64,
    flush_timer: Option<actix::SpawnHandle>,
    inputs_due: bool,
    /// Stops the server if the actor dies. It holds nothing that zones do not, so a new process cures it.
    _alive: DropGuard,
}

impl GatewayActor {
    pub fn new(
        gateway: Gateway,
        routes: &[Route],
        stop: CancellationToken,
        alive: DropGuard,
        context: &mut Context<Self>,
    ) -> Self {
        for (zone, route) in (0..).map(ZoneId).zip(routes) {
            let link = keep_link(route.clone(), Caller::Gateway, zone);
            context.add_message_stream(link.map(move |event| Event::Zone(zone, event)));
        }
        context.add_message_stream(stream::once(stop.cancelled_owned()).map(|()| Event::Stop));
        let (outlets, links, asked) = Default::default();
        Self {
            gateway,
            outlets,
            links,
            asked,
            tickets: 0,
            flush_timer: None,
            inputs_due: false,
            _alive: alive,
        }
    }

    fn carry_on(&mut self, context: &mut Context<Self>) {
        // Carrying out one effect can cause others, as when a link turns out to be full.
        while let effects = self.gateway.effects()
            && !effects.is_empty()
        {
            effects.into_iter().for_each(|effect| self.carry_out(effect));
        }
        match (self.gateway.has_output(), self.flush_timer) {
            (true, None) => {
                self.flush_timer = Some(context.run_later(OUTPUT_WAIT, |it, context| {
                    it.flush_timer = None;
                    it.gateway.flush();
                    it.carry_on(context);
                }));
            }
            (false, Some(timer)) => {
                context.cancel_future(timer);
                self.flush_timer = None;
            }
            _ => {}
        }
        if !self.inputs_due && self.gateway.has_inputs() {
            self.inputs_due = true;
            context.run_later(INPUT_WAIT, |it, context| {
                it.inputs_due = false;
                it.gateway.send_to_zones();
                it.carry_on(context);
            });
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Write(socket, bytes) => {
                if self.outlets.get(&socket).is_some_and(|it| it.write(bytes) > UNREAD_BYTES) {
                    tracing::info!("closing a socket that is {} MiB behind", UNREAD_BYTES >> 20);
                    self.gateway.close(socket, Some("the client is not reading fast enough"));
                }
            }
            Effect::Close(socket) => _ = self.outlets.remove(&socket),
            Effect::ToZone(zone, batch) => {
                if self.links.get(&zone).is_some_and(|link| link.try_send(batch).is_err()) {
                    self.drop_link(zone);
                }
            }
            Effect::Reply(ticket, reply) => {
                if let Some(asker) = self.asked.remove(&ticket) {
                    _ = asker.send(reply);
                }
            }
        }
    }

    fn drop_link(&mut self, zone: ZoneId) {
        if self.links.remove(&zone).is_some() {
            self.gateway.zone_lost(zone);
        }
    }
}

impl Actor for GatewayActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(Duration::from_secs(1), |it, context| {
            it.gateway.second();
            it.carry_on(context);
        });
    }
}

impl Handler<Event> for GatewayActor {
    type Result = ();

    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        let gateway = &mut self.gateway;
        match event {
            Event::Opened(socket, encoding, outlet) => {
                self.outlets.insert(socket, outlet);
                gateway.opened(socket, encoding);
            }
            Event::Message(socket, encoding, bytes) => {
                gateway.hear_socket(socket, encoding, &bytes)
            }
            Event::Ping(socket, bytes) => gateway.pinged(socket, &bytes),
            Event::Closed(socket, reason) => gateway.close(socket, reason.as_deref()),
            Event::Zone(zone, LinkEvent::Up(link)) => {
                self.links.insert(zone, link);
                gateway.zone_linked(zone);
            }
            Event::Zone(zone, LinkEvent::Batch(batch)) if self.links.contains_key(&zone) => {
                batch.into_iter().for_each(|message| gateway.hear_zone(zone, message));
            }
            Event::Zone(_, LinkEvent::Batch(_)) => {}
            Event::Zone(zone, LinkEvent::Down) => self.drop_link(zone),
            Event::Ask(zone, request, answer) => {
                self.tickets += 1;
                self.asked.insert(self.tickets, answer);
                gateway.ask(self.tickets, zone, *request);
            }
            Event::Stop => gateway.stop(),
        }
        self.carry_on(context);
    }
}
