//! The zones as HTTP handlers see them: ask one, follow an entity, or count across all.

use crate::{
    Unreachable,
    actor::{Event, GatewayActor},
    api::Problem,
    limits::{ANSWER_WAIT, ZONE_WAIT},
};
use actix::Addr;
use everzone_protocol::request::{Count, Reply, Request, Status};
use everzone_world::{EntityId, Totals, ZoneId, ZoneMap, static_position};
use futures_util::future::{join_all, try_join_all};
use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

const RETRY: Duration = Duration::from_millis(10);

pub(crate) struct Cluster {
    pub gateway: Addr<GatewayActor>,
    pub map: ZoneMap,
    pub seed: u64,
    /// What each zone last said of itself.
    pub statuses: Arc<Mutex<Vec<Status>>>,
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
                Ok(Reply::Unavailable(why)) => format!("zone {zone} cannot do that now: {why}"),
                Ok(reply) => return Ok(reply),
                Err(Unreachable::Lost) if !repeatable => {
                    return Err(Problem::in_doubt(format!(
                        "zone {zone} went away before answering, so this may or may not have been done"
                    )));
                }
                Err(_) => format!("zone {zone} is not running"),
            };
            if Instant::now() >= deadline {
                return Err(Problem::unavailable(why));
            }
            sleep(RETRY).await;
        }
    }

    /// Asks whichever zone holds an entity, waiting for it to arrive if it is on its way.
    pub async fn ask_holder(
        &self,
        id: EntityId,
        request: Request,
    ) -> Result<(ZoneId, Reply), Problem> {
        let generated =
            || self.map.owner(static_position(self.seed, self.map.size_m(), id).chunk());
        let first = id.birthplace().unwrap_or_else(generated);
        if first.index() >= self.map.count() {
            return Ok((first, Reply::NotFound));
        }
        let (mut zone, deadline) = (first, Instant::now() + ZONE_WAIT);
        while Instant::now() < deadline {
            zone = match self.ask(zone, request.clone()).await? {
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
        let ask = |zone| self.ask_once(zone, Request::Status, Duration::from_secs(1));
        let replies = join_all(self.map.zones().map(ask)).await;
        let mut statuses = self.statuses.lock().expect("nothing panics with the lock");
        for (status, reply) in statuses.iter_mut().zip(replies) {
            match reply {
                Ok(Reply::Status(fresh)) => *status = fresh,
                _ => status.state = "down".into(),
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
