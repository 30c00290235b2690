//! Routes that kick, mute and ban.

use super::{
    Answer, Moderator, Operator, Problem, Route, delete, get, post, text::Time, world::identify,
};
use crate::{
    Range,
    actor::Inlet,
    cluster::Cluster,
    limits::{SANCTION_TIME, WIDEST_PREFIX},
};
use actix_web::web::{Data, Json, Path, Query, ReqData};
use everzone_protocol::{
    BadDuration,
    access::{self, Charge, KEEPER, Penalty, Petition, Ruling, Target},
    limits::REASON_BYTES,
    request::{Reply, Request},
};
use everzone_world::{Account, EntityId, Name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, net::IpAddr, time::Duration};

pub(super) fn routes() -> Vec<Route> {
    let no_player = "There is no such player";
    vec![
        get(Moderator, "/api/sanctions", list, "List the sanctions")
            .about("The mutes and bans that are in force, newest first.")
            .fails(404, no_player),
        post(Moderator, "/api/sanctions", impose, "Impose a sanction")
            .about("It replaces one of the same kind on the same player or addresses.")
            .fails(404, no_player),
        delete(Moderator, "/api/sanctions/{id}", lift, "Lift a sanction"),
        get(Moderator, "/api/accounts/{name}", account, "Get an account"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Sanction {
    id: EntityId,
    kind: Penalty,
    /// Null if it is on an address.
    player: Option<Account>,
    /// One address, or a range. Null if it is on a player.
    address: Option<String>,
    reason: String,
    operator: Name,
    since: Time,
    /// Null if it lasts until it is lifted.
    until: Option<Time>,
}

impl Sanction {
    fn of((kind, target): Charge, sanction: &access::Sanction) -> Self {
        let (player, address) = match target {
            Target::Account(account) => (Some(account), None),
            Target::Addresses(range) => (None, Some(Range(range).to_string())),
        };
        let &access::Sanction { id, ref reason, operator, since_ms, until_ms } = sanction;
        let (since, until, reason) =
            (Time::at(since_ms), until_ms.map(Time::at), reason.to_string());
        Self { id: EntityId(id), kind, player, address, reason, operator, since, until }
    }
}

async fn read_target(
    cluster: &Cluster,
    player: Option<String>,
    address: Option<String>,
) -> Result<Option<Target>, Problem> {
    Ok(match (player, address) {
        (None, None) => None,
        (Some(name), None) => Some(Target::Account(identify(cluster, &name).await?.0)),
        (None, Some(text)) => {
            Some(Target::Addresses(text.parse::<Range>().map_err(Problem::bad_request)?.0))
        }
        _ => return Err(Problem::bad_request("give a player or an address, not both")),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wanted {
    #[schemars(with = "Option<String>", pattern("^(mute|ban)$"), example = &"ban")]
    kind: Option<Penalty>,
    /// Those on this player's account.
    player: Option<String>,
    /// Those that take in all of this address or range.
    address: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Sanctions {
    sanctions: Vec<Sanction>,
}

async fn list(
    cluster: Data<Cluster>,
    inlet: Data<Inlet>,
    Query(Wanted { kind, player, address }): Query<Wanted>,
) -> Answer<Sanctions> {
    let wanted = read_target(&cluster, player, address).await?;
    let is_wanted = |&(penalty, target): &Charge| {
        let is_on = match (target, wanted) {
            (Target::Addresses(range), Some(Target::Addresses(part))) => range.contains(&part),
            _ => wanted.is_none_or(|it| it == target),
        };
        is_on && penalty != Penalty::Kick && kind.is_none_or(|it| it == penalty)
    };
    let sanctions = inlet.access(|access| {
        let mut found = Vec::from_iter(access.sanctions.iter().filter(|it| is_wanted(it.0)));
        found.sort_by_key(|(_, it)| Reverse((it.since_ms, it.id)));
        found.into_iter().map(|(&charge, it)| Sanction::of(charge, it)).collect()
    });
    Ok(Json(Sanctions { sanctions: sanctions.await? }))
}

/// It takes a `player` or an `address`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({"kind": "mute", "player": "ada", "duration": "2h"}))]
struct Impose {
    kind: Penalty,
    /// Any name that they have had, or `sub:` and their id at the game's backend.
    player: Option<String>,
    /// Such as `192.0.2.7`, `192.0.2.0/24` or `2001:db8::/64`.
    address: Option<String>,
    /// Shown to a player who is kicked or banned. At most 256 bytes.
    reason: Option<String>,
    /// Such as `2h 30m`. Without one, a mute or a ban lasts until it is lifted.
    duration: Option<String>,
}

fn read_duration(kind: Penalty, text: &str) -> Result<u64, Problem> {
    let allowed = Duration::from_secs(1)..=SANCTION_TIME;
    match everzone_protocol::duration(text) {
        _ if kind == Penalty::Kick => Err("a kick has no duration; ban for a time instead".into()),
        Ok(duration) if allowed.contains(&duration) => Ok(duration.as_millis() as u64),
        Err(why @ BadDuration::Ambiguous) => Err(format!("the duration is {text:?}: {why}")),
        _ => Err(format!("the duration is {text:?}, and must be from 1s to 100y, such as \"2h\"")),
    }
    .map_err(|detail: String| Problem::bad_request(detail))
}

async fn ask(cluster: &Cluster, petition: Petition) -> Answer<Sanction> {
    match cluster.ask(KEEPER, Request::Access(petition)).await? {
        Reply::Access(Ruling::Sanction(charge, it)) => Ok(Json(Sanction::of(charge, &it))),
        Reply::NotFound => Err(no_sanction()),
        other => Err(Problem::unexpected(&other)),
    }
}

fn no_sanction() -> Problem {
    Problem::not_found("there is no such sanction; it may have ended or been replaced".into())
}

async fn impose(
    cluster: Data<Cluster>,
    operator: ReqData<Operator>,
    Json(Impose { kind, player, address, reason, duration }): Json<Impose>,
) -> Answer<Sanction> {
    let lasts_ms = duration.map(|text| read_duration(kind, &text)).transpose()?;
    let reason = reason.unwrap_or_default();
    if reason.len() > REASON_BYTES {
        return Err(Problem::bad_request(format!("a reason may be at most {REASON_BYTES} bytes")));
    }
    let target = match read_target(&cluster, player, address).await? {
        None => return Err(Problem::bad_request("give a player or an address")),
        Some(Target::Addresses(range)) if range.prefix_len() < WIDEST_PREFIX => {
            return Err(Problem::bad_request(format!("{range} is wider than a /{WIDEST_PREFIX}")));
        }
        // Whoever has one IPv6 address has the whole /64.
        Some(Target::Addresses(range)) if range.prefix_len() == 128 => {
            Target::Addresses(ipnet::IpNet::new_assert(range.addr(), 64).trunc())
        }
        Some(target) => target,
    };
    let (charge, reason, operator) = ((kind, target), reason.into(), operator.name);
    ask(&cluster, Petition::Impose { charge, reason, operator, lasts_ms }).await
}

async fn lift(cluster: Data<Cluster>, id: Path<String>) -> Answer<Sanction> {
    ask(&cluster, Petition::Lift(id.parse().map_err(|_| no_sanction())?)).await
}

/// A player, as at their last login.
#[derive(Serialize, JsonSchema)]
struct Registration {
    /// Their first name, which history and sanctions know them by.
    account: Account,
    name: Name,
    address: Option<IpAddr>,
}

async fn account(cluster: Data<Cluster>, name: Path<String>) -> Answer<Registration> {
    let (account, _) = identify(&cluster, &name).await?;
    match cluster.ask(cluster.map.home(account), Request::Account(account)).await? {
        Reply::Account { name, address } => Ok(Json(Registration { account, name, address })),
        other => Err(Problem::unexpected(&other)),
    }
}
