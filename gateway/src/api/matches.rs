//! Routes that make, list, enter, leave and end matches.

use super::{
    Problem, optional_body, post, resource,
    world::{Answer, find, find_account, find_player, order},
};
use crate::{
    Unreachable,
    cluster::{Cluster, RETRY},
    limits::{ANSWER_WAIT, ZONE_WAIT},
};
use actix_web::{
    Resource,
    http::Method,
    web::{Data, Json, Path, Payload, to},
};
use everzone_protocol::{
    link::Match,
    request::{OPERATOR, Order, Reply, Request},
};
use everzone_world::{EntityId, ZoneId};
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tokio::time::{sleep, timeout};

/// Relative to `/api`.
pub(super) fn routes() -> Vec<Resource> {
    vec![
        resource("/matches", [(Method::GET, to(list)), (Method::POST, to(start))]),
        resource("/matches/{zone}", [(Method::GET, to(show)), (Method::DELETE, to(end))]),
        post("/matches/{zone}/players", to(enter)),
        resource("/matches/{zone}/players/{name}", [(Method::DELETE, to(leave))]),
    ]
}

fn describe((zone, Match { options, host, players, .. }): (ZoneId, Match)) -> Value {
    let options = serde_json::from_str::<Value>(&options).ok();
    json!({"zone": zone, "host": host, "options": options, "players": Vec::from_iter(players.values())})
}

async fn running(cluster: &Cluster, id: &str) -> Result<(ZoneId, Match), Problem> {
    let missing = || Problem::not_found(format!("there is no match {id}; it may be over"));
    let zone = id.parse().map(ZoneId).map_err(|_| missing())?;
    Ok((zone, cluster.find_match(zone).await?.ok_or_else(missing)?))
}

async fn list(cluster: Data<Cluster>) -> Json<Value> {
    let (matches, silent) = cluster.matches().await;
    let matches = Value::from_iter(matches.into_iter().map(describe));
    Json(json!({"matches": matches, "partial": !silent.is_empty()}))
}

async fn show(cluster: Data<Cluster>, id: Path<String>) -> Answer {
    Ok(Json(describe(running(&cluster, &id).await?)))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Start {
    players: Vec<String>,
    host: Option<String>,
    options: Option<Value>,
}

async fn start(cluster: Data<Cluster>, body: Payload) -> Answer {
    let Start { players, host, options } = optional_body(body).await?;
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
            BTreeSet::from_iter(players).into_iter().map(|it| bring_in(&cluster, it, zone)),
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
async fn bring_in(cluster: &Cluster, player: EntityId, zone: ZoneId) -> Result<(), Problem> {
    let request = Request::Order { player, operator: OPERATOR, order: Order::EnterMatch(zone) };
    cluster.ask_holder(player, request).await?;
    match find(cluster, player).await? {
        (_, holder, _) if holder == zone => Ok(()),
        _ => {
            Err(Problem::conflict(format!("match {zone} has sent the player back; it may be over")))
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Enter {
    player: String,
}

async fn enter(cluster: Data<Cluster>, id: Path<String>, body: Json<Enter>) -> Answer {
    let (zone, _) = running(&cluster, &id).await?;
    bring_in(&cluster, free_player(&cluster, &body.player).await?, zone).await?;
    show(cluster, id).await
}

async fn leave(cluster: Data<Cluster>, path: Path<(String, String)>) -> Answer {
    let ((zone, running), name) = (running(&cluster, &path.0).await?, &path.1);
    if !running.players.contains_key(&find_player(&cluster, name).await?) {
        return Err(Problem::not_found(format!("{name} is not in match {zone}")));
    }
    order(&cluster, name, Order::LeaveMatch).await
}

/// The end is durable first. It then waits a little, for the players to be home and the match gone.
async fn end(cluster: Data<Cluster>, id: Path<String>) -> Answer {
    let (zone, Match { players, .. }) = running(&cluster, &id).await?;
    cluster.ask(zone, Request::EndMatch).await?;
    let gone = async {
        while cluster.ask(zone, Request::Status).await.is_ok() {
            sleep(RETRY).await;
        }
        try_join_all(players.into_keys().map(|player| find(&cluster, player))).await
    };
    let is_done = timeout(ZONE_WAIT, gone).await.is_ok_and(|players| players.is_ok());
    Ok(Json(json!({"zone": zone, "pending": !is_done})))
}
