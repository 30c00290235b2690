//! The zones as HTTP handlers see them: ask one, follow an entity, or count across all.

use crate::{
    Unreachable,
    actor::{Event, GatewayActor},
    api::Problem,
    limits::{ANSWER_WAIT, ZONE_WAIT},
};
use actix::Addr;
use actix_web::{ResponseError, http::StatusCode};
use everzone_protocol::{
    link::Match,
    request::{Count, Outage, Reply, Request, Status},
};
use everzone_world::{EntityId, Totals, ZoneId, ZoneMap, static_position};
use futures_util::future::{join_all, try_join_all};
use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

pub(crate) const RETRY: Duration = Duration::from_millis(10);
/// A zone that says nothing for this long is listed as down.
const STATUS_WAIT: Duration = Duration::from_secs(1);

/// What each zone of the open world last said of itself, for all of a gateway's threads.
#[derive(Clone)]
pub(crate) struct Statuses(Arc<Mutex<Vec<Status>>>);

impl Statuses {
    pub fn new(zones: usize) -> Self {
        Self(Arc::new(Mutex::new(vec![Status::default(); zones])))
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Status>> {
        self.0.lock().expect("nothing panics with the lock")
    }

    /// Notes why a call to a zone has failed.
    pub fn unanswered(&self, zone: ZoneId, why: &io::Error) {
        let outage = match why.kind() {
            io::ErrorKind::StorageFull => Outage::Unwritable,
            _ => Outage::Unreachable,
        };
        if let Some(status) = self.lock().get_mut(zone.index()) {
            status.go_down(outage, &why.to_string());
        }
    }
}

pub(crate) struct Cluster {
    pub gateway: Addr<GatewayActor>,
    pub map: ZoneMap,
    pub seed: u64,
    pub statuses: Statuses,
}

impl Cluster {
    pub async fn ask_once(
        &self,
        zone: ZoneId,
        request: Request,
        patience: Duration,
    ) -> Result<Reply, Unreachable> {
        let (answer, answered) = oneshot::channel();
        self.gateway.do_send(Event::Ask(zone, Box::new(request), answer));
        timeout(patience, answered)
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or(Err(Unreachable::Lost))
    }

    /// Waits a little for a zone that is restarting. A write is never sent twice.
    pub async fn ask(&self, zone: ZoneId, request: Request) -> Result<Reply, Problem> {
        let repeatable = request.is_repeatable();
        let deadline = Instant::now() + ZONE_WAIT;
        loop {
            let why = match self.ask_once(zone, request.clone(), ANSWER_WAIT).await {
                Ok(Reply::Refused(reason)) => return Err(Problem::refused(reason)),
                Ok(Reply::Conflict(reason)) => return Err(Problem::conflict(reason)),
                Ok(Reply::Unavailable(why)) => format!("zone {zone} cannot do that now: {why}"),
                Ok(reply) => return Ok(reply),
                Err(Unreachable::Lost) if !repeatable => {
                    return Err(Problem::in_doubt(format!(
                        "zone {zone} went away before answering, so this may or may not have been done"
                    )));
                }
                Err(_) => format!("zone {zone} is not running"),
            };
            if zone.is_match() && Box::pin(self.find_match(zone)).await?.is_none() {
                return Err(Problem::not_found(format!(
                    "there is no match {zone}; it may be over"
                )));
            }
            if Instant::now() >= deadline {
                return Err(Problem::unavailable(why));
            }
            sleep(RETRY).await;
        }
    }

    /// For a read that can do without a zone. It waits for a slow one, and not for one that is down.
    pub async fn ask_if_up(&self, zone: ZoneId, request: Request) -> Option<Reply> {
        match zone.is_match() {
            // There may be no link to it yet.
            true => self.ask(zone, request).await.ok(),
            false => self.ask_once(zone, request, ZONE_WAIT).await.ok(),
        }
    }

    /// None unless it is running.
    pub async fn find_match(&self, id: ZoneId) -> Result<Option<Match>, Problem> {
        if !id.is_match() || !self.map.has_zone(id.maker()) {
            return Ok(None);
        }
        match self.ask(id.maker(), Request::Matches).await? {
            Reply::Matches(mut matches) => Ok(matches.remove(&id)),
            other => Err(Problem::unexpected(&other)),
        }
    }

    /// The matches that are running, and the zones that did not say which they have made.
    pub async fn matches(&self) -> (BTreeMap<ZoneId, Match>, Vec<ZoneId>) {
        let ask = |zone| self.ask_once(zone, Request::Matches, STATUS_WAIT);
        let (mut matches, mut silent) = (BTreeMap::new(), Vec::new());
        for (zone, reply) in self.map.zones().zip(join_all(self.map.zones().map(ask)).await) {
            match reply {
                Ok(Reply::Matches(made)) => matches.extend(made),
                _ => silent.push(zone),
            }
        }
        (matches, silent)
    }

    /// Every zone of the open world, and then every match.
    pub async fn all_statuses(&self) -> Vec<(ZoneId, Status)> {
        let of_match = async |id| match timeout(STATUS_WAIT, self.ask(id, Request::Status)).await {
            Ok(Ok(Reply::Status(status))) => Some((id, *status)),
            Ok(Err(problem)) if problem.status_code() == StatusCode::NOT_FOUND => None,
            _ => {
                let mut status = Status::default();
                status.go_down(Outage::Unreachable, "it does not answer");
                Some((id, status))
            }
        };
        let matches = async { join_all(self.matches().await.0.into_keys().map(of_match)).await };
        let (zones, matches) = tokio::join!(self.statuses(), matches);
        self.map.zones().zip(zones).chain(matches.into_iter().flatten()).collect()
    }

    /// Asks whichever zone holds an entity, waiting for it to arrive if it is on its way.
    pub async fn ask_holder(
        &self,
        id: EntityId,
        request: Request,
    ) -> Result<(ZoneId, Reply), Problem> {
        let generated =
            || self.map.owner(static_position(self.seed, self.map.size_m(), id).chunk());
        let first = self.map.registrar(id).unwrap_or_else(generated);
        if !self.map.has_zone(first.maker()) {
            return Ok((first, Reply::NotFound));
        }
        let (mut zone, deadline) = (first, Instant::now() + ZONE_WAIT);
        while Instant::now() < deadline {
            let reply = match self.ask(zone, request.clone()).await {
                // The player is on their way home from a match that is over.
                Err(it) if zone != first && it.status_code() == StatusCode::NOT_FOUND => {
                    Reply::Elsewhere(None)
                }
                reply => reply?,
            };
            zone = match reply {
                Reply::Elsewhere(Some(next)) => next,
                Reply::Elsewhere(None) => {
                    sleep(RETRY).await;
                    first
                }
                reply => return Ok((zone, reply)),
            };
        }
        Err(Problem::unavailable(format!(
            "entity {id} is between zones, one of which is not running"
        )))
    }

    /// A zone that does not answer is `down`, with its last known figures.
    pub async fn statuses(&self) -> Vec<Status> {
        let ask = |zone| timeout(STATUS_WAIT, self.ask_once(zone, Request::Status, ANSWER_WAIT));
        let replies = join_all(self.map.zones().map(ask)).await;
        let mut statuses = self.statuses.lock();
        for (status, reply) in statuses.iter_mut().zip(replies) {
            match reply {
                Ok(Ok(Reply::Status(fresh))) => *status = *fresh,
                Err(_) => status.go_down(Outage::Stalled, "it is linked, but does not answer"),
                // A failed call has given a better reason.
                Ok(_) if status.outage.is_some() => {}
                Ok(_) => status.go_down(Outage::Unreachable, "it is not linked"),
            }
        }
        statuses.clone()
    }

    /// Counts every item in one cut. Mail is held back only if it moved during a first try.
    pub async fn totals(&self) -> Result<Totals, Problem> {
        let ask_all = |request: Request| {
            try_join_all(self.map.zones().map(move |zone| self.ask(zone, request.clone())))
        };
        for attempt in 0..5 {
            let number =
                getrandom::u64().map_err(|error| Problem::unavailable(error.to_string()))?;
            if attempt > 0 {
                ask_all(Request::Hold(number)).await?;
            }
            let counts =
                ask_all(Request::Count(number)).await?.into_iter().map(|reply| match reply {
                    Reply::Count(count) => Ok(count),
                    other => Err(Problem::unexpected(&other)),
                });
            if let Some(totals) = Count::total(&counts.collect::<Result<Vec<_>, _>>()?) {
                return Ok(totals);
            }
        }
        Err(Problem::unavailable("the zones disagree about their mail; see /api/zones"))
    }
}
