//! Counts players' sockets, in all and by address, for every thread of one gateway.

use crate::{
    Range,
    addresses::{self, is_among},
    api::Problem,
    limits::ADDRESSES_COUNTED,
};
use actix_web::{HttpRequest, http::StatusCode};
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
    /// Many players may be behind one of these, so only `connections` applies to them.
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

struct Counts {
    open: u32,
    open_from: HashMap<IpNet, u32>,
    joins: Tally,
    guests: Tally,
}

pub(crate) struct Visitors {
    quotas: Quotas,
    proxies: Vec<Range>,
    counts: Mutex<Counts>,
}

/// One socket's place, until it is dropped.
pub(crate) struct Visit {
    pub address: IpAddr,
    visitors: Arc<Visitors>,
}

impl Visitors {
    pub fn new(quotas: Quotas, proxies: Vec<Range>) -> Self {
        let [joins, guests] = [60, 3600].map(Duration::from_secs).map(Tally::new);
        let counts = Mutex::new(Counts { open: 0, open_from: HashMap::new(), joins, guests });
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

    pub fn admit(self: Arc<Self>, address: IpAddr) -> Result<Visit, Problem> {
        let Quotas { connections, connections_per_address: most, joins_per_minute, .. } =
            self.quotas;
        let too_many = |detail: String| Problem::new(StatusCode::TOO_MANY_REQUESTS, detail);
        let mut counts = self.counts();
        if counts.open >= connections {
            return Err(Problem::unavailable(format!(
                "this gateway is full, at {connections} players"
            )));
        }
        if let Some(source) = self.source(address) {
            if counts.open_from.get(&source).is_some_and(|&open| open >= most) {
                return Err(too_many(format!("one address may have {most} connections")));
            }
            counts.joins.count(source, joins_per_minute, Instant::now()).map_err(|wait_s| {
                too_many(format!(
                    "one address may join {joins_per_minute} times a minute; try again in {wait_s} s"
                ))
            })?;
            *counts.open_from.entry(source).or_default() += 1;
        }
        counts.open += 1;
        drop(counts);
        Ok(Visit { address, visitors: self })
    }
}

impl Visit {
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
        counts.open -= 1;
        if let Some(source) = self.visitors.source(self.address)
            && let Some(open @ 2..) = counts.open_from.remove(&source)
        {
            counts.open_from.insert(source, open - 1);
        }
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
            shared_addresses: Vec::new(),
        };
        let visitors = Arc::new(Visitors::new(quotas, Vec::new()));
        let visits = ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"]
            .map(|address| visitors.clone().admit(address.parse().unwrap()));
        assert_eq!(visits.map(|it| it.is_ok()), [true, false, true]);
    }
}
