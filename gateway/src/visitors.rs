//! Counts connections and what they do, in all and by address, for every thread of one gateway.

use crate::{
    Range,
    addresses::{self, is_among},
    api::Problem,
    limits::{
        ACTION_BURST, ADDRESS_BURST, ADDRESSES_COUNTED, LONG_KIB_PER_S, SPARE_PER_ADDRESS,
        TURN_WAIT,
    },
    pace::Pace,
};
use actix_web::{HttpRequest, http::StatusCode};
use everzone_world::Account;
use ipnet::IpNet;
use lru::LruCache;
use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

#[derive(Clone, Debug)]
pub struct Quotas {
    pub connections: u32,
    pub connections_per_address: u32,
    pub joins_per_minute: u32,
    pub guests_per_hour: u32,
    pub requests_per_second: u32,
    pub actions_per_second: u32,
    pub actions_per_address: u32,
    /// Many players may be behind one of these, so nothing is counted by them.
    pub shared_addresses: Vec<Range>,
}

/// What each address has done in a period that began with the first of it.
struct Tally {
    period: Duration,
    counts: LruCache<IpNet, (Instant, u32)>,
}

impl Tally {
    fn new(period: Duration) -> Self {
        Self { period, counts: LruCache::sparse(ADDRESSES_COUNTED) }
    }

    /// Counts one more; or says in how many seconds it may.
    fn count(&mut self, source: IpNet, most: u32, now: Instant) -> Result<(), u64> {
        let (end, count) = self.counts.get_or_insert_mut(source, || (now, 0));
        if *end <= now {
            (*end, *count) = (now + self.period, 0);
        }
        if *count >= most {
            return Err((*end - now).as_secs() + 1);
        }
        *count += 1;
        Ok(())
    }
}

/// How many of something each address has open.
#[derive(Default)]
struct Open(HashMap<IpNet, u32>);

impl Open {
    fn count(&self, source: IpNet) -> u32 {
        self.0.get(&source).copied().unwrap_or(0)
    }

    fn add(&mut self, source: IpNet) {
        *self.0.entry(source).or_default() += 1;
    }

    fn remove(&mut self, source: Option<IpNet>) {
        if let Some((source, open @ 2..)) = source.and_then(|it| self.0.remove_entry(&it)) {
            self.0.insert(source, open - 1);
        }
    }
}

struct Counts {
    players: u32,
    sockets: Open,
    connections: Open,
    requests: Pace<IpNet>,
    actions: Pace<Account>,
    actions_from: Pace<IpNet>,
    long_kib: Pace<IpNet>,
    joins: Tally,
    guests: Tally,
}

pub(crate) struct Visitors {
    quotas: Quotas,
    proxies: Vec<Range>,
    counts: Mutex<Counts>,
}

/// One connection's place, until it is dropped.
pub(crate) struct Place {
    source: Option<IpNet>,
    visitors: Arc<Visitors>,
}

/// Likewise for a player's socket.
pub(crate) struct Visit {
    pub address: IpAddr,
    visitors: Arc<Visitors>,
}

fn too_many(detail: String) -> Problem {
    Problem::new(StatusCode::TOO_MANY_REQUESTS, detail)
}

impl Visitors {
    pub fn new(quotas: Quotas, proxies: Vec<Range>) -> Self {
        let [joins, guests] = [60, 3600].map(Duration::from_secs).map(Tally::new);
        let counts = Mutex::new(Counts {
            players: 0,
            sockets: Open::default(),
            connections: Open::default(),
            requests: Pace::new(quotas.requests_per_second, ADDRESS_BURST),
            actions: Pace::new(quotas.actions_per_second, ACTION_BURST),
            actions_from: Pace::new(quotas.actions_per_address, ADDRESS_BURST),
            long_kib: Pace::new(LONG_KIB_PER_S, Duration::ZERO),
            joins,
            guests,
        });
        Self { quotas, proxies, counts }
    }

    pub fn address(&self, request: &HttpRequest) -> Result<IpAddr, Problem> {
        addresses::client(request, &self.proxies)
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().expect("nothing panics with the lock")
    }

    /// What an address is counted under, unless it is shared. An IPv6 household has a whole /64.
    fn source(&self, address: IpAddr) -> Option<IpNet> {
        let source = IpNet::new_assert(address, if address.is_ipv4() { 32 } else { 64 }).trunc();
        (!is_among(&self.quotas.shared_addresses, address)).then_some(source)
    }

    /// Counts a request, and says how long it must wait, if at all.
    pub fn turn(&self, address: IpAddr) -> Result<Option<Duration>, Problem> {
        let Some(source) = self.source(address) else { return Ok(None) };
        let (requests, now) = (&mut self.counts().requests, Instant::now());
        let (wait, most) = (requests.wait(&source, now), self.quotas.requests_per_second);
        if wait > TURN_WAIT {
            return Err(too_many(format!("one address may make {most} requests a second")));
        }
        requests.take(source, 1, now);
        Ok(Some(wait).filter(|wait| !wait.is_zero()))
    }

    /// Counts a connection, which takes a turn too. A proxy's are everybody's.
    pub fn connect(self: Arc<Self>, peer: IpAddr) -> Option<(Place, Option<Duration>)> {
        let Some(source) = self.source(peer).filter(|_| !is_among(&self.proxies, peer)) else {
            return Some((Place { source: None, visitors: self }, None));
        };
        let mut counts = self.counts();
        let most = self.quotas.connections_per_address + SPARE_PER_ADDRESS;
        (counts.connections.count(source) < most).then(|| counts.connections.add(source))?;
        drop(counts);
        let place = Place { source: Some(source), visitors: self.clone() };
        Some((place, self.turn(peer).ok()?))
    }

    pub fn admit(self: Arc<Self>, address: IpAddr) -> Result<Visit, Problem> {
        let Quotas { connections, connections_per_address: most, joins_per_minute, .. } =
            self.quotas;
        let mut counts = self.counts();
        if counts.players >= connections {
            return Err(Problem::unavailable(format!(
                "this gateway is full, at {connections} players"
            )));
        }
        if let Some(source) = self.source(address) {
            if counts.sockets.count(source) >= most {
                return Err(too_many(format!("one address may have {most} connections")));
            }
            counts.joins.count(source, joins_per_minute, Instant::now()).map_err(|wait_s| {
                too_many(format!(
                    "one address may join {joins_per_minute} times a minute; try again in {wait_s} s"
                ))
            })?;
            counts.sockets.add(source);
        }
        counts.players += 1;
        drop(counts);
        Ok(Visit { address, visitors: self })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.visitors.counts().connections.remove(self.source);
    }
}

impl Visit {
    /// Counts an action, unless it must wait. The count is the player's, whatever their socket.
    pub fn count_action(&self, account: Account, bytes: usize) -> bool {
        let (source, now) = (self.visitors.source(self.address), Instant::now());
        let Counts { actions, actions_from, .. } = &mut *self.visitors.counts();
        let is_due = actions.wait(&account, now).is_zero()
            && source.is_none_or(|it| actions_from.wait(&it, now).is_zero());
        if is_due {
            actions.take(account, 1, now);
            source.into_iter().for_each(|it| actions_from.take(it, 1 + (bytes >> 10) as u32, now));
        }
        is_due
    }

    /// Counts a message, and says how long it must wait, if at all. A long one is slow to decode.
    pub fn count_message(&self, bytes: usize) -> Option<Duration> {
        let kib = Some(bytes as u32 >> 10).filter(|&kib| kib > 0)?;
        let (source, now) = (self.visitors.source(self.address)?, Instant::now());
        let long_kib = &mut self.visitors.counts().long_kib;
        let wait = long_kib.wait(&source, now);
        long_kib.take(source, kib, now);
        Some(wait)
    }

    pub fn count_guest(&self) -> Result<(), String> {
        let Some(source) = self.visitors.source(self.address) else { return Ok(()) };
        let most = self.visitors.quotas.guests_per_hour;
        self.visitors.counts().guests.count(source, most, Instant::now()).map_err(|wait_s| {
            format!("one address may make {most} guests an hour; try again in {wait_s} s")
        })
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let mut counts = self.visitors.counts();
        counts.players -= 1;
        counts.sockets.remove(self.visitors.source(self.address));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_starts_again_after_its_period() {
        let (mut tally, start) = (Tally::new(Duration::from_secs(60)), Instant::now());
        let source = "192.0.2.1/32".parse().unwrap();
        let counted =
            [0, 1, 30, 60].map(|s| tally.count(source, 2, start + Duration::from_secs(s)));
        assert_eq!(counted, [Ok(()), Ok(()), Err(31), Ok(())]);
    }

    #[test]
    fn an_ipv6_household_is_one_address() {
        let quotas = Quotas {
            connections: 9,
            connections_per_address: 1,
            joins_per_minute: 9,
            guests_per_hour: 9,
            requests_per_second: 9,
            actions_per_second: 9,
            actions_per_address: 9,
            shared_addresses: Vec::new(),
        };
        let visitors = Arc::new(Visitors::new(quotas, Vec::new()));
        let visits = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"]
            .map(|address| visitors.clone().admit(address.parse().unwrap()));
        assert_eq!(visits.map(|it| it.is_ok()), [true, false, true]);
    }
}
