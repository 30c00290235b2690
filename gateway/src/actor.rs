//! Carries sockets' and zones' messages to a [`Gateway`], and its effects away.

use crate::{
    Effect, Gateway, Unreachable,
    access::Access,
    api::Problem,
    cluster::{RETRY, Statuses},
    limits::{INPUT_WAIT, LINK_LAG, OUTPUT_WAIT, ZONE_WAIT},
    metrics::METRICS,
    socket::Outlet,
    visitors::Visit,
};
use actix::{
    Actor, ActorStreamExt, Addr, AsyncContext, Context, Handler, Message, SpawnHandle, WrapStream,
};
use everzone_protocol::{
    link::{Caller, SocketId, ToZone},
    play::Encoding,
    request::{Reply, Request},
    transport::{LinkEvent, Route, keep_link},
};
use everzone_world::ZoneId;
use futures_util::{StreamExt, stream};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep},
};
use tokio_util::sync::{CancellationToken, DropGuard};

type Answer = oneshot::Sender<Result<Reply, Unreachable>>;

#[derive(Message)]
#[rtype(result = "()")]
pub(crate) enum Event {
    /// A socket has given the gateway something to do.
    Told,
    /// With the reason, if the client is at fault.
    Closed(SocketId, Option<String>),
    Zone(ZoneId, LinkEvent),
    Ask(ZoneId, Box<Request>, Answer),
    Stop,
}

/// The way in for sockets. They are on the actor's thread, so they call its gateway themselves,
/// and most inputs wake nothing.
pub(crate) struct Inlet {
    pub actor: Addr<GatewayActor>,
    gateway: Rc<RefCell<Gateway>>,
    outlets: Rc<RefCell<FxHashMap<SocketId, Outlet>>>,
    died: CancellationToken,
}

impl Inlet {
    pub fn opened(&self, socket: SocketId, encoding: Encoding, outlet: Outlet, visit: Arc<Visit>) {
        METRICS.sockets_opened.inc();
        METRICS.sockets.inc();
        self.outlets.borrow_mut().insert(socket, outlet);
        self.tell(|gateway| gateway.opened_on(socket, encoding, Some(visit)));
    }

    pub fn tell(&self, news: impl FnOnce(&mut Gateway)) {
        // The actor already knows of whatever was owed before.
        let owed =
            |it: &Gateway| [it.has_inputs(), it.has_output(), it.urgent, it.effects.is_empty()];
        let (gateway, on_panic) = (&mut *self.gateway.borrow_mut(), self.died.drop_guard_ref());
        let before = owed(gateway);
        news(gateway);
        on_panic.disarm();
        if owed(gateway) != before {
            self.actor.do_send(Event::Told);
        }
    }

    /// Reads the gateway's copy of tokens and sanctions, waiting a little if it has none yet.
    pub async fn access<T>(&self, read: impl FnOnce(&Access) -> T) -> Result<T, Problem> {
        let deadline = Instant::now() + ZONE_WAIT;
        while self.gateway.borrow().access.is_none() && Instant::now() < deadline {
            sleep(RETRY).await;
        }
        let why = "this gateway has yet to hear from zone 0, which keeps tokens and sanctions";
        self.gateway.borrow().access.as_ref().map(read).ok_or_else(|| Problem::unavailable(why))
    }

    /// By message, because it may be said during a panic.
    pub fn closed(&self, socket: SocketId, fault: Option<String>) {
        self.actor.do_send(Event::Closed(socket, fault));
    }
}

/// One runs on each HTTP worker's thread, beside the sockets that it serves.
pub(crate) struct GatewayActor {
    gateway: Rc<RefCell<Gateway>>,
    outlets: Rc<RefCell<FxHashMap<SocketId, Outlet>>>,
    routes: Vec<Route>,
    statuses: Statuses,
    /// The tasks that keep links.
    calls: FxHashMap<ZoneId, SpawnHandle>,
    links: FxHashMap<ZoneId, mpsc::Sender<Vec<ToZone>>>,
    asked: FxHashMap<u64, Answer>,
    tickets: u64,
    flush_timer: Option<SpawnHandle>,
    inputs_due: bool,
    /// Stops the server if the actor dies. It holds nothing that zones do not, so a new process cures it.
    _alive: DropGuard,
}

impl GatewayActor {
    /// `died` is cancelled if the gateway panics.
    pub fn launch(
        gateway: Gateway,
        routes: &[Route],
        statuses: Statuses,
        stop: CancellationToken,
        died: CancellationToken,
    ) -> Inlet {
        let mut context = Context::new();
        context.add_message_stream(stream::once(stop.cancelled_owned()).map(|()| Event::Stop));
        let (gateway, outlets) = (Rc::new(RefCell::new(gateway)), Rc::default());
        let actor = context.run(Self {
            gateway: gateway.clone(),
            outlets: Rc::clone(&outlets),
            routes: routes.into(),
            statuses,
            calls: FxHashMap::default(),
            links: FxHashMap::default(),
            asked: FxHashMap::default(),
            tickets: 0,
            flush_timer: None,
            inputs_due: false,
            _alive: died.clone().drop_guard(),
        });
        Inlet { actor, gateway, outlets, died }
    }

    /// Does some work on the gateway, and then whatever that calls for.
    fn work(&mut self, context: &mut Context<Self>, work: impl FnOnce(&mut Self, &mut Gateway)) {
        let gateway = self.gateway.clone();
        let gateway = &mut *gateway.borrow_mut();
        work(self, gateway);
        self.carry_on(gateway, context);
    }

    fn carry_on(&mut self, gateway: &mut Gateway, context: &mut Context<Self>) {
        // A batch for each action would soon fill the link to a zone that is in a long tick.
        let is_behind = |link: &mpsc::Sender<_>| link.max_capacity() - link.capacity() > LINK_LAG;
        if gateway.urgent && self.links.values().any(is_behind) {
            gateway.defer();
        }
        // Carrying out one effect can cause others, as when a link turns out to be full.
        while let effects = gateway.effects()
            && !effects.is_empty()
        {
            effects.into_iter().for_each(|effect| self.carry_out(gateway, effect, context));
        }
        match (gateway.has_output(), self.flush_timer) {
            (true, None) => {
                self.flush_timer = Some(context.run_later(OUTPUT_WAIT, |it, context| {
                    it.flush_timer = None;
                    it.work(context, |_, gateway| gateway.flush());
                }));
            }
            (false, Some(timer)) => {
                context.cancel_future(timer);
                self.flush_timer = None;
            }
            _ => {}
        }
        if !self.inputs_due && gateway.has_inputs() {
            self.inputs_due = true;
            context.run_later(INPUT_WAIT, |it, context| {
                it.inputs_due = false;
                it.work(context, |_, gateway| gateway.send_to_zones());
            });
        }
    }

    fn hear(&mut self, gateway: &mut Gateway, event: Event) {
        match event {
            Event::Told => {}
            Event::Closed(socket, reason) => gateway.close(socket, reason.as_deref()),
            Event::Zone(zone, LinkEvent::Up(link)) => {
                self.links.insert(zone, link);
                gateway.zone_linked(zone);
            }
            Event::Zone(zone, LinkEvent::Batch(batch)) if self.links.contains_key(&zone) => {
                batch.into_iter().for_each(|message| gateway.hear_zone(zone, message));
            }
            Event::Zone(_, LinkEvent::Batch(_)) => {}
            Event::Zone(zone, LinkEvent::Down) => self.drop_link(gateway, zone),
            Event::Zone(zone, LinkEvent::Unanswered(why)) => self.statuses.unanswered(zone, &why),
            Event::Ask(zone, request, answer) => {
                self.tickets += 1;
                self.asked.insert(self.tickets, answer);
                gateway.ask(self.tickets, zone, *request);
            }
            Event::Stop => gateway.stop(),
        }
    }

    fn carry_out(&mut self, gateway: &mut Gateway, effect: Effect, context: &mut Context<Self>) {
        match effect {
            Effect::Write(socket, bytes) => {
                METRICS.sent_bytes.inc_by(bytes.len() as u64);
                if self.outlets.borrow().get(&socket).is_some_and(|it| !it.write(bytes)) {
                    tracing::info!("closing a socket whose client is too far behind");
                    METRICS.slow_sockets.inc();
                    self.carry_out(gateway, Effect::Close(socket), context);
                    gateway.close(socket, None);
                }
            }
            Effect::Close(socket) => {
                _ = self.outlets.borrow_mut().remove(&socket).inspect(|_| METRICS.sockets.dec())
            }
            Effect::ToZone(zone, batch) => {
                if self.links.get(&zone).is_some_and(|link| link.try_send(batch).is_err()) {
                    self.drop_link(gateway, zone);
                }
            }
            Effect::Call(zone) => self.call(zone, context),
            Effect::HangUp(zone) => {
                self.calls.remove(&zone).map(|call| context.cancel_future(call));
                self.links.remove(&zone);
            }
            Effect::Reply(ticket, reply) => {
                if let Some(asker) = self.asked.remove(&ticket) {
                    _ = asker.send(reply);
                }
            }
        }
    }

    fn call(&mut self, zone: ZoneId, context: &mut Context<Self>) {
        let link = keep_link(self.routes[zone.maker().index()].clone(), Caller::Gateway, zone);
        let link = link.into_actor(self).map(move |event, it, context| {
            // A task that has been cancelled may still be polled once.
            if it.calls.get(&zone) == Some(&context.handle()) {
                it.handle(Event::Zone(zone, event), context);
            }
        });
        self.calls.insert(zone, context.spawn(link.finish()));
    }

    /// Seconds lost to a stall are not made up for, or clients would be blamed for them.
    fn count_seconds(context: &mut Context<Self>) {
        context.run_later(Duration::from_secs(1), |it, context| {
            it.work(context, |_, gateway| gateway.second());
            Self::count_seconds(context);
        });
    }

    fn drop_link(&mut self, gateway: &mut Gateway, zone: ZoneId) {
        if self.links.remove(&zone).is_some() {
            gateway.zone_lost(zone);
        }
    }
}

impl Actor for GatewayActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        (0..self.routes.len() as u32).for_each(|zone| self.call(ZoneId(zone), context));
        Self::count_seconds(context);
    }
}

impl Handler<Event> for GatewayActor {
    type Result = ();

    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        self.work(context, |it, gateway| it.hear(gateway, event));
    }
}
