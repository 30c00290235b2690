//! Routes that record a zone, and rewind it.

use super::{
    Problem, get, optional_body, post, resource,
    world::{Answer, find_account},
    zones::{snapshots, zone},
};
use crate::cluster::Cluster;
use actix_web::{
    Resource,
    http::Method,
    web::{Data, Json, Path, Payload, to},
};
use everzone_protocol::{
    recording::{Command, Control, Scene, Terms},
    request::{Reply, Request},
};
use everzone_world::{EntityId, Tick};
use serde::Deserialize;
use serde_json::{Value, json};

/// Relative to `/api`.
pub(super) fn routes() -> Vec<Resource> {
    let plain = |command: Command| {
        to(move |cluster, id: Path<String>| run(cluster, id.into_inner(), command))
    };
    vec![
        post("/zones/{id}/recordings", to(start)),
        get("/recordings", to(list)),
        resource(
            "/recordings/{id}",
            [(Method::GET, plain(Command::Status)), (Method::DELETE, plain(Command::Stop))],
        ),
        get("/recordings/{id}/ticks/{tick}", to(view)),
        post("/recordings/{id}/seek", to(seek)),
        post("/recordings/{id}/playback", to(playback)),
        post("/recordings/{id}/resume", plain(Command::Control(Control::Resume))),
        post("/recordings/{id}/cancel", plain(Command::Control(Control::Cancel))),
        post("/recordings/{id}/crash", plain(Command::Crash)),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Start {
    host: Option<String>,
    watch_only: bool,
    seconds: Option<u64>,
    memory_mib: Option<u64>,
}

async fn start(cluster: Data<Cluster>, id: Path<String>, body: Payload) -> Answer {
    let (zone, Start { host, watch_only, seconds, memory_mib }) =
        (zone(&cluster, &id)?, optional_body(body).await?);
    let terms =
        Terms { host: find_account(&cluster, host).await?, watch_only, seconds, memory_mib };
    match cluster.ask(zone, Request::Record(terms)).await? {
        Reply::Recording(status) => Ok(Json(json!(status))),
        other => Err(Problem::unexpected(&other)),
    }
}

async fn list(cluster: Data<Cluster>) -> Json<Value> {
    let running = cluster.all_statuses().await.into_iter().filter(|(_, it)| it.state != "down");
    Json(json!({"recordings": running.filter_map(|(_, it)| it.recording).collect::<Vec<_>>()}))
}

async fn run(cluster: Data<Cluster>, id: String, command: Command) -> Answer {
    let missing = || {
        Problem::not_found(format!("there is no recording {id}; one ends when its zone restarts"))
    };
    let id = id.parse().map(EntityId).map_err(|_| missing())?;
    let zone =
        id.birthplace().filter(|zone| cluster.map.has_zone(zone.maker())).ok_or_else(missing)?;
    Ok(Json(match cluster.ask(zone, Request::Recording(id, command)).await? {
        Reply::Recording(status) => json!(status),
        Reply::Scene(Scene { tick, time, digest, slices, players }) => {
            let players = players.iter().map(|(name, at)| json!({"name": name, "position": at}));
            let (digest, slices, players) =
                (digest.to_string(), snapshots(&slices), Value::from_iter(players));
            json!({"tick": tick, "time": time, "digest": digest, "slices": slices, "players": players})
        }
        Reply::Done => json!({"id": id}),
        Reply::NotFound => return Err(missing()),
        other => return Err(Problem::unexpected(&other)),
    }))
}

async fn view(cluster: Data<Cluster>, path: Path<(String, String)>) -> Answer {
    let (id, tick) = path.into_inner();
    let tick = tick.parse().map_err(|_| Problem::bad_request("a tick is a whole number"))?;
    run(cluster, id, Command::View(Tick(tick))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seek {
    tick: Tick,
}

async fn seek(cluster: Data<Cluster>, id: Path<String>, body: Json<Seek>) -> Answer {
    run(cluster, id.into_inner(), Command::Control(Control::Seek(body.tick))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Playback {
    speed: f64,
}

async fn playback(cluster: Data<Cluster>, id: Path<String>, body: Json<Playback>) -> Answer {
    run(cluster, id.into_inner(), Command::Control(Control::Playback(body.speed))).await
}
