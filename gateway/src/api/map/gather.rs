//! Asks the zones that may hold something in a square what they see there.

use super::{Atlas, Problem};
use crate::{cluster::Cluster, limits::MAP_ANSWERS};
use everzone_protocol::{
    look::{Layer, Look, Seen},
    recording::{Command, RecordingId},
    request::{Reply, Request},
};
use everzone_world::{BlockPos, ChunkPos, Plan, Tick, ZoneId, limits::CHUNK_M};
use futures_util::future::try_join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Square {
    /// Its lowest corner, in multiples of 16 m. By default 0.
    #[serde(default)]
    x: i32,
    #[serde(default)]
    z: i32,
    /// Its side, a multiple of 16 m. By default the most: 256, or any for dynamic entities.
    size: Option<i32>,
    /// A match, for its arena.
    #[schemars(with = "Option<ZoneId>")]
    zone: Option<String>,
    /// With `tick`: its zone is shown as it was then, and nothing changes.
    recording: Option<RecordingId>,
    tick: Option<Tick>,
}

/// What an answer leaves out.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Gaps {
    /// There is more than one request may cost. Ask for a smaller square.
    truncated: bool,
    /// Those that are down.
    missing_zones: Vec<ZoneId>,
}

pub(super) struct Gathering<'a> {
    cluster: &'a Cluster,
    atlas: &'a Atlas,
    pub plan: Plan,
    area: [ChunkPos; 2],
    viewed: Option<(RecordingId, Tick)>,
}

impl Square {
    pub async fn read<'a>(
        self,
        cluster: &'a Cluster,
        atlas: &'a Atlas,
        widest: i32,
    ) -> Result<Gathering<'a>, Problem> {
        let Self { x, z, size, zone, recording, tick } = self;
        let size = Problem::unless_within("size", size.unwrap_or(widest), widest)?;
        if [x, z, size].iter().any(|metres| metres % CHUNK_M != 0) {
            return Err(Problem::bad_request(format!("x, z and size are multiples of {CHUNK_M}")));
        }
        if recording.is_some() != tick.is_some() {
            return Err(Problem::bad_request("recording and tick go together"));
        }
        let plan = atlas.plan(cluster, zone.as_deref()).await?;
        let first = BlockPos([x, 0, z]);
        plan.map.check(first)?;
        let last = BlockPos([x + size, 1, z + size].map(|it| it.min(plan.map.size_m() as i32) - 1));
        let viewed = recording.zip(tick);
        match recording.filter(|id| !id.birthplace().is_some_and(|it| plan.map.has_zone(it))) {
            Some(id) => Err(Problem::not_found(format!("this world has no recording {id}"))),
            None => {
                Ok(Gathering { cluster, atlas, plan, area: [first.chunk(), last.chunk()], viewed })
            }
        }
    }
}

impl Gathering<'_> {
    /// `digest` takes each answer as it comes, so that few are held at a time.
    pub async fn run<T>(
        &self,
        layer: Layer,
        digest: impl AsyncFn(Seen) -> Result<Vec<T>, Problem>,
    ) -> Result<(Vec<T>, Gaps), Problem> {
        let (map, [first, last]) = (&self.plan.map, self.area);
        let zones: BTreeSet<ZoneId> = match layer {
            Layer::Entities => map.zones().collect(),
            _ => first.through(last).map(|chunk| map.owner(chunk)).collect(),
        };
        let of_zone = async |zone| {
            let (mut found, mut layer) = (Vec::<T>::new(), layer);
            for _ in 0..MAP_ANSWERS {
                let Some(seen) = self.ask(zone, layer).await? else { return Ok(None) };
                let (has_more, chunks) = (seen.has_more, seen.chunks.len());
                found.extend(digest(seen).await?);
                match layer {
                    Layer::Blocks(done) if has_more => layer = Layer::Blocks(done + chunks),
                    _ => return Ok(Some((found, has_more))),
                }
            }
            Ok::<_, Problem>(Some((found, true)))
        };
        let _turn = self.atlas.turns.acquire().await;
        let (mut all, mut gaps) = (Vec::new(), Gaps::default());
        for (&zone, part) in
            zones.iter().zip(try_join_all(zones.iter().copied().map(of_zone)).await?)
        {
            gaps.missing_zones.extend(part.is_none().then_some(zone));
            let (found, has_more) = part.unwrap_or_default();
            all.extend(found);
            gaps.truncated |= has_more;
        }
        Ok((all, gaps))
    }

    /// None if the zone is down. The rest of the open world's map does not wait for it.
    async fn ask(&self, zone: ZoneId, layer: Layer) -> Result<Option<Seen>, Problem> {
        let (cluster, look) = (self.cluster, Look(layer, self.area));
        let reply = match self.viewed.filter(|(id, _)| id.birthplace() == Some(zone)) {
            Some((id, tick)) => {
                match cluster.ask(zone, Request::Recording(id, Command::Look(tick, look))).await? {
                    Reply::NotFound => {
                        return Err(Problem::not_found(format!("there is no recording {id}")));
                    }
                    reply => Some(reply),
                }
            }
            None => cluster.ask_if_up(zone, Request::Look(look)).await,
        };
        Ok(if let Some(Reply::Seen(seen)) = reply { Some(seen) } else { None })
    }
}
