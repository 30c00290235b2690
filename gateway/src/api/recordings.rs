//! Routes that record a zone, and rewind it.

use super::{
    Admin, Answer, Moderator, Operator, Optional, Problem, Route, Viewer, delete, get, post,
    text::{GameData, Hash},
    world::find_account,
    zones::zone,
};
use crate::cluster::Cluster;
use actix_web::web::{Data, Json, Path, ReqData};
use everzone_protocol::{
    recording::{self, Command, Control, RecordingId, RecordingStatus, Terms},
    request::{Reply, Request},
};
use everzone_world::{Account, EntityId, Name, Tick};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) fn routes() -> Vec<Route> {
    let steer = |command| move |cluster, id| status(cluster, id, command);
    let end = |command| move |cluster, id| done(cluster, id, command);
    let resume =
        |cluster, id, by: ReqData<Operator>| status(cluster, id, Command::ResumeAs(by.name));
    let cancel = steer(Command::Control(Control::Cancel));
    vec![
        post(Moderator, "/api/zones/{id}/recordings", start, "Start a recording")
            .about("A zone has one at a time. One that can rewind walls a zone of the open world."),
        get(Viewer, "/api/recordings", list, "List the recordings"),
        get(Viewer, "/api/recordings/{id}", steer(Command::Status), "Get a recording"),
        delete(Moderator, "/api/recordings/{id}", end(Command::Stop), "Stop a recording")
            .about("The zone returns to the present."),
        get(Viewer, "/api/recordings/{id}/ticks/{tick}", view, "View a tick")
            .about("It changes nothing.")
            .fails(409, "The recording failed or ended meanwhile")
            .fails(422, "The recording does not hold that tick"),
        post(Moderator, "/api/recordings/{id}/seek", seek, "Seek a tick")
            .about("Pauses the zone, and shows that tick to everyone in it."),
        post(Moderator, "/api/recordings/{id}/playback", playback, "Play a recording back")
            .about("Pauses the zone, and moves through the recording until either end."),
        post(Moderator, "/api/recordings/{id}/resume", resume, "Resume from the tick shown"),
        post(Moderator, "/api/recordings/{id}/cancel", cancel, "Return to the present"),
        post(Admin, "/api/recordings/{id}/crash", end(Command::Crash), "Crash a recording")
            .about("A fault drill: the recording alone panics."),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Start {
    /// The player who may steer it over `/play`.
    #[schemars(with = "Option<Account>")]
    host: Option<String>,
    /// It can be viewed but not sought, and walls nothing.
    watch_only: bool,
    /// How far back it reaches: 600 unless given.
    #[schemars(range(min = 1))]
    seconds: Option<u64>,
    /// The most that it holds: 256 unless given.
    #[schemars(range(min = 1))]
    memory_mib: Option<u64>,
}

async fn start(
    cluster: Data<Cluster>,
    id: Path<String>,
    Optional(body): Optional<Start>,
) -> Answer<RecordingStatus> {
    let (zone, Start { host, watch_only, seconds, memory_mib }) = (zone(&cluster, &id)?, body);
    let terms =
        Terms { host: find_account(&cluster, host).await?, watch_only, seconds, memory_mib };
    match cluster.ask(zone, Request::Record(terms)).await? {
        Reply::Recording(status) => Ok(Json(*status)),
        other => Err(Problem::unexpected(&other)),
    }
}

#[derive(Serialize, JsonSchema)]
struct Recordings {
    recordings: Vec<RecordingStatus>,
}

async fn list(cluster: Data<Cluster>) -> Json<Recordings> {
    let running = cluster.all_statuses().await.into_iter().filter(|(_, it)| it.state != "down");
    Json(Recordings { recordings: running.filter_map(|(_, it)| it.recording).collect() })
}

async fn run(
    cluster: &Cluster,
    id: &str,
    command: Command,
) -> Result<(RecordingId, Reply), Problem> {
    let missing = || {
        let ends = "one ends when its zone restarts, its time is up or it is stopped";
        Problem::not_found(format!("there is no recording {id}; {ends}"))
    };
    let id = id.parse().map(EntityId).map_err(|_| missing())?;
    let zone =
        id.birthplace().filter(|zone| cluster.map.has_zone(zone.maker())).ok_or_else(missing)?;
    match cluster.ask(zone, Request::Recording(id, command)).await? {
        Reply::NotFound => Err(missing()),
        reply => Ok((id, reply)),
    }
}

async fn status(
    cluster: Data<Cluster>,
    id: Path<String>,
    command: Command,
) -> Answer<RecordingStatus> {
    match run(&cluster, &id, command).await? {
        (_, Reply::Recording(status)) => Ok(Json(*status)),
        (_, other) => Err(Problem::unexpected(&other)),
    }
}

#[derive(Serialize, JsonSchema)]
struct WhichRecording {
    id: RecordingId,
}

async fn done(
    cluster: Data<Cluster>,
    id: Path<String>,
    command: Command,
) -> Answer<WhichRecording> {
    run(&cluster, &id, command).await.map(|(id, _)| Json(WhichRecording { id }))
}

/// A recorded tick.
#[derive(Serialize, JsonSchema)]
struct Scene {
    tick: Tick,
    /// Game time, in ticks.
    time: u64,
    digest: Hash,
    slices: GameData,
    /// Those who were online.
    players: Vec<Standing>,
}

#[derive(Serialize, JsonSchema)]
struct Standing {
    name: Name,
    position: [f64; 3],
}

async fn scene(cluster: &Cluster, id: &str, command: Command) -> Answer<Scene> {
    match run(cluster, id, command).await? {
        (_, Reply::Scene(recording::Scene { tick, time, digest, slices, players })) => {
            let players = players.into_iter().map(|(name, position)| Standing { name, position });
            let (digest, slices) = (Hash::hex(digest), GameData::of(&slices));
            Ok(Json(Scene { tick, time, digest, slices, players: players.collect() }))
        }
        (_, other) => Err(Problem::unexpected(&other)),
    }
}

async fn view(cluster: Data<Cluster>, path: Path<(String, String)>) -> Answer<Scene> {
    let (id, tick) = path.into_inner();
    let tick = tick.parse().map_err(|_| Problem::bad_request("a tick is a whole number"))?;
    scene(&cluster, &id, Command::View(Tick(tick))).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Seek {
    tick: Tick,
}

async fn seek(cluster: Data<Cluster>, id: Path<String>, body: Json<Seek>) -> Answer<Scene> {
    scene(&cluster, &id, Command::Control(Control::Seek(body.tick))).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Playback {
    /// Recorded ticks for each that passes. Below zero it goes backward.
    #[schemars(range(min = -64, max = 64), example = 1)]
    speed: f64,
}

async fn playback(cluster: Data<Cluster>, id: Path<String>, body: Json<Playback>) -> Answer<Scene> {
    scene(&cluster, &id, Command::Control(Control::Playback(body.speed))).await
}
