//! Routes that make, list, enter, leave and end matches.

use super::{
    Answer, Moderator, Operator, Optional, Problem, Route, Viewer, delete, get, post,
    world::{PlayerAfter, find, find_account, find_player, order},
};
use crate::{
    Unreachable,
    cluster::{Cluster, RETRY},
    limits::{ANSWER_WAIT, ZONE_WAIT},
};
use actix_web::web::{Data, Json, Path, ReqData};
use everzone_protocol::{
    link::Match,
    request::{Order, Reply, Request},
};
use everzone_world::{Account, EntityId, Name, ZoneId};
use futures_util::future::try_join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tokio::time::{sleep, timeout};

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Viewer, "/api/matches", list, "List the matches"),
        post(Moderator, "/api/matches", start, "Start a match")
            .about("Answers once the players are in.")
            .fails(404, "There is no such player"),
        get(Viewer, "/api/matches/{zone}", show, "Get a match"),
        delete(Moderator, "/api/matches/{zone}", end, "End a match"),
        post(Moderator, "/api/matches/{zone}/players", enter, "Bring a player into a match"),
        delete(Moderator, "/api/matches/{zone}/players/{name}", leave, "Send a player home"),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Match")]
struct Shown {
    zone: ZoneId,
    host: Option<Account>,
    /// As they were given. The game defines them.
    options: Value,
    players: Vec<Name>,
}

fn describe((zone, Match { options, host, players, .. }): (ZoneId, Match)) -> Shown {
    let options = serde_json::from_str(&options).unwrap_or_default();
    Shown { zone, host, options, players: players.into_values().collect() }
}

async fn running(cluster: &Cluster, id: &str) -> Result<(ZoneId, Match), Problem> {
    let missing = || Problem::not_found(format!("there is no match {id}; it may be over"));
    let zone = id.parse().map(ZoneId).map_err(|_| missing())?;
    Ok((zone, cluster.find_match(zone).await?.ok_or_else(missing)?))
}

#[derive(Serialize, JsonSchema)]
struct Matches {
    matches: Vec<Shown>,
    /// A zone did not answer, so those that it made are missing.
    partial: bool,
}

async fn list(cluster: Data<Cluster>) -> Json<Matches> {
    let (matches, silent) = cluster.matches().await;
    let matches = matches.into_iter().map(describe).collect();
    Json(Matches { matches, partial: !silent.is_empty() })
}

async fn show(cluster: Data<Cluster>, id: Path<String>) -> Answer<Shown> {
    Ok(Json(describe(running(&cluster, &id).await?)))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Start {
    #[schemars(with = "Vec<Account>")]
    players: Vec<String>,
    /// The player who may rewind it.
    #[schemars(with = "Option<Account>")]
    host: Option<String>,
    /// The game defines them.
    options: Option<Value>,
}

async fn start(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    Optional(body): Optional<Start>,
) -> Answer<Shown> {
    let Start { players, host, options } = body;
    let players = try_join_all(players.iter().map(|name| free_player(&cluster, name))).await?;
    let host = find_account(&cluster, host).await?;
    let zone = make(
        &cluster,
        Request::StartMatch { host, options: options.unwrap_or(json!({})).to_string() },
    )
    .await?;
    let entered = async {
        cluster.ask(zone, Request::Status).await?;
        try_join_all(
            BTreeSet::from_iter(players)
                .into_iter()
                .map(|it| bring_in(&cluster, by.name, it, zone)),
        )
        .await
    };
    if let Err(problem) = entered.await {
        _ = cluster.ask(zone, Request::EndMatch).await;
        return Err(problem);
    }
    Ok(Json(describe(running(&cluster, &zone.to_string()).await?)))
}

async fn free_player(cluster: &Cluster, name: &str) -> Result<EntityId, Problem> {
    let player = find_player(cluster, name).await?;
    match find(cluster, player).await? {
        (_, zone, _) if zone.is_match() => {
            Err(Problem::conflict(format!("{name} is already in match {zone}")))
        }
        _ => Ok(player),
    }
}

/// Tries the zones in turn from one chosen at random, so that matches spread over them.
async fn make(cluster: &Cluster, request: Request) -> Result<ZoneId, Problem> {
    let mut makers: Vec<ZoneId> = cluster.map.zones().collect();
    makers.rotate_left(getrandom::u32().unwrap_or(0) as usize % cluster.map.count());
    for maker in makers {
        match cluster.ask_once(maker, request.clone(), ANSWER_WAIT).await {
            Ok(Reply::Matches(made)) if let Some(&zone) = made.keys().next() => return Ok(zone),
            Ok(Reply::Refused(reason)) => return Err(Problem::refused(reason)),
            Err(Unreachable::Lost) => {
                let doubt = "so the match may or may not have been made; see /api/matches";
                return Err(Problem::in_doubt(format!(
                    "zone {maker} went away before answering, {doubt}"
                )));
            }
            Ok(_) | Err(Unreachable::NotSent) => {}
        }
    }
    Err(Problem::unavailable("no zone that is running has room for another match"))
}

/// Waits until the match has the player.
async fn bring_in(
    cluster: &Cluster,
    operator: Name,
    player: EntityId,
    zone: ZoneId,
) -> Result<(), Problem> {
    let request = Request::Order { player, operator, order: Order::EnterMatch(zone) };
    cluster.ask_holder(player, request).await?;
    match find(cluster, player).await? {
        (_, holder, _) if holder == zone => Ok(()),
        _ => {
            Err(Problem::conflict(format!("match {zone} has sent the player back; it may be over")))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Enter {
    #[schemars(with = "Account")]
    player: String,
}

async fn enter(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    id: Path<String>,
    body: Json<Enter>,
) -> Answer<Shown> {
    let (zone, _) = running(&cluster, &id).await?;
    bring_in(&cluster, by.name, free_player(&cluster, &body.player).await?, zone).await?;
    show(cluster, id).await
}

async fn leave(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    path: Path<(String, String)>,
) -> Answer<PlayerAfter> {
    let ((zone, running), name) = (running(&cluster, &path.0).await?, &path.1);
    if !running.players.contains_key(&find_player(&cluster, name).await?) {
        return Err(Problem::not_found(format!("{name} is not in match {zone}")));
    }
    order(&cluster, by.name, name, Order::LeaveMatch).await
}

#[derive(Serialize, JsonSchema)]
struct Ended {
    zone: ZoneId,
    /// Players are still on their way home.
    pending: bool,
}

/// The end is durable first. It then waits a little, for the players to be home and the match gone.
async fn end(cluster: Data<Cluster>, id: Path<String>) -> Answer<Ended> {
    let (zone, Match { players, .. }) = running(&cluster, &id).await?;
    cluster.ask(zone, Request::EndMatch).await?;
    let gone = async {
        while cluster.ask(zone, Request::Status).await.is_ok() {
            sleep(RETRY).await;
        }
        try_join_all(players.into_keys().map(|player| find(&cluster, player))).await
    };
    let is_done = timeout(ZONE_WAIT, gone).await.is_ok_and(|players| players.is_ok());
    Ok(Json(Ended { zone, pending: !is_done }))
}
