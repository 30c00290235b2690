//! What an operator asks for, by way of a gateway.

use crate::{Cluster, GatewayId, Player, checks::Flow};
use everzone_protocol::request::{Count, Order, Reply, Request};
use everzone_world::{DVec3, Name, Position, Totals, ZoneId};
use std::collections::BTreeMap;

const OPERATOR: Name = Name::new("operator");

#[derive(Default)]
pub(crate) struct Operator {
    waiting: BTreeMap<u64, GatewayId>,
    /// None if the zone could not be reached.
    replies: BTreeMap<u64, Option<Reply>>,
    /// Counts under way: a ticket for each zone, and what had been minted and burnt at the start.
    counts: Vec<(Vec<u64>, Flow)>,
    /// The last count that made one cut.
    totals: Option<Totals>,
}

impl Operator {
    pub fn hear(&mut self, ticket: u64, reply: Option<Reply>) {
        self.waiting.remove(&ticket);
        self.replies.insert(ticket, reply);
    }

    /// The replies to all of these, once each has one.
    pub fn take_replies(&mut self, tickets: &[u64]) -> Option<Vec<Option<Reply>>> {
        let is_complete = tickets.iter().all(|it| self.replies.contains_key(it));
        is_complete.then(|| tickets.iter().filter_map(|it| self.replies.remove(it)).collect())
    }

    pub fn gateway_died(&mut self, gateway: GatewayId) {
        let lost = self.waiting.extract_if(.., |_, it| *it == gateway);
        self.replies.extend(lost.map(|(ticket, _)| (ticket, None)));
    }
}

impl Cluster {
    /// Sends a request without waiting, and returns its ticket.
    pub fn post(&mut self, zone: ZoneId, request: Request) -> u64 {
        let ticket = self.number();
        match (0..self.gateways.len()).map(GatewayId).find(|&it| self.is_running(it)) {
            Some(gateway) => {
                self.operator.waiting.insert(ticket, gateway);
                self.tell_gateway(gateway, |gateway| gateway.ask(ticket, zone, request));
            }
            None => self.operator.hear(ticket, None),
        }
        ticket
    }

    /// The reply that a ticket has had so far.
    pub fn reply(&self, ticket: u64) -> Option<&Reply> {
        self.operator.replies.get(&ticket)?.as_ref()
    }

    /// Asks a zone and waits for its reply, which is none if it cannot be reached.
    #[track_caller]
    pub fn ask(&mut self, zone: ZoneId, request: Request) -> Option<Reply> {
        let ticket = self.post(zone, request);
        self.wait(|it| it.operator.replies.remove(&ticket).ok_or("a request has no reply".into()))
    }

    /// Asks a zone, and again for as long as it cannot be reached.
    #[track_caller]
    pub fn insist(&mut self, zone: ZoneId, request: Request) -> Reply {
        self.wait(|it| it.ask(zone, request.clone()).ok_or(format!("zone {zone} is out of reach")))
    }

    /// The request that carries an order.
    pub fn order_for(&self, player: Player, order: Order) -> Request {
        Request::Order { player: self.id_of(player), operator: OPERATOR, order }
    }

    /// Takes an order to whichever zone has the player.
    #[track_caller]
    pub fn order(&mut self, player: Player, order: Order) -> Option<Reply> {
        let request = self.order_for(player, order);
        self.wait(|it| match it.ask(it.zone_of(player), request.clone()) {
            Some(Reply::Elsewhere(_)) => Err("the player is between zones".into()),
            reply => Ok(reply),
        })
    }

    #[track_caller]
    pub fn give(&mut self, player: Player, item: Name, count: u64) {
        assert_eq!(self.order(player, Order::Give { item, count }), Some(Reply::Done));
    }

    /// Waits until the zone that owns the place has the player.
    #[track_caller]
    pub fn teleport(&mut self, player: Player, to: impl Into<DVec3>) {
        let to = Position::from_metres(to).expect("a teleport is to a position");
        assert_eq!(self.order(player, Order::Teleport(to)), Some(Reply::Done));
        let (id, owner) = (self.id_of(player), self.map.owner(to.chunk()));
        self.run_until(|it| it.entity(id).is_some_and(|(zone, _)| zone == owner));
    }

    /// Every item in the world, as the zones count them in one cut.
    #[track_caller]
    pub fn totals(&mut self) -> Totals {
        self.run_until(|it| it.operator.counts.is_empty());
        self.operator.totals = None;
        self.wait(|it| {
            it.operator.counts.is_empty().then(|| it.start_count(0));
            it.operator.totals.take().ok_or("no count of items makes one cut".into())
        })
    }

    /// Starts a count, which ends any hold of the same number.
    pub(crate) fn start_count(&mut self, hold: u64) {
        let tickets = self.map.zones().map(|zone| self.post(zone, Request::Count(hold))).collect();
        self.operator.counts.push((tickets, self.ledger.open.flow.clone()));
    }

    pub(crate) fn check_counts(&mut self) {
        for (tickets, before) in std::mem::take(&mut self.operator.counts) {
            let Some(replies) = self.operator.take_replies(&tickets) else {
                self.operator.counts.push((tickets, before));
                continue;
            };
            let count =
                |reply| if let Some(Reply::Count(count)) = reply { Some(count) } else { None };
            let counts: Option<Vec<Count>> = replies.into_iter().map(count).collect();
            if let Some(cut) = counts.and_then(|counts| Count::total(&counts)) {
                self.ledger.check_cut(&before, &cut);
                self.operator.totals = Some(cut);
                self.report.cuts += 1;
            }
        }
    }
}
