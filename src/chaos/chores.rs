//! The operator of a drill, who works on through the faults. Only what is answered counts.

use super::{
    ledger::SharedLedger,
    record::{Part, Record},
};
use crate::operator::{Remote, list, text};
use anyhow::{Context, Result};
use everzone_world::Holder;
use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{cmp::Reverse, collections::BTreeSet, thread::sleep, time::Duration};
use tokio_util::sync::CancellationToken;

const BETWEEN_CHORES: Duration = Duration::from_millis(200);
/// How far from where zones meet a bot is put.
const SCATTER_M: i64 = 8;

#[derive(Deserialize)]
struct World {
    size: i64,
    tick_hz: u32,
    zones: Vec<Ground>,
}

#[derive(Deserialize)]
struct Ground {
    /// Each as x, z, width and depth.
    rectangles: Vec<[i64; 4]>,
}

impl World {
    /// For each zone, the corner of its ground that most zones touch, and of those the most central.
    fn meeting_places(&self) -> Vec<[i64; 2]> {
        let worth = |&[x, z]: &[i64; 2]| {
            let touches = |&[left, top, width, depth]: &[i64; 4]| {
                (left..=left + width).contains(&x) && (top..=top + depth).contains(&z)
            };
            let zones = self.zones.iter().filter(|it| it.rectangles.iter().any(touches)).count();
            (zones, Reverse((2 * x - self.size).abs() + (2 * z - self.size).abs()))
        };
        let corners = |&[x, z, w, d]: &[i64; 4]| [[x, z], [x + w, z], [x, z + d], [x + w, z + d]];
        let best = |zone: &Ground| zone.rectangles.iter().flat_map(corners).max_by_key(worth);
        match self.zones.len() {
            1 => vec![[self.size / 2; 2]],
            _ => BTreeSet::from_iter(self.zones.iter().filter_map(best)).into_iter().collect(),
        }
    }
}

pub(super) struct Chores<'a> {
    remote: Remote,
    ledger: &'a SharedLedger,
    random: Rng,
    world: World,
    places: Vec<[i64; 2]>,
    recording: Option<String>,
    pub record: Record,
    pub recordings: u64,
    /// Undos and redos that were acknowledged. All but the last were seen to end well.
    pub jobs: Vec<String>,
    pub failed_jobs: Vec<String>,
}

impl<'a> Chores<'a> {
    /// Starts the record, so it comes before any bot has joined.
    pub fn new(remote: Remote, ledger: &'a SharedLedger, random: Rng) -> Result<Self> {
        let world = World::deserialize(remote.get("/api/world", &[])?)?;
        let record = Record::start(&remote)?;
        let (places, jobs, failed_jobs) = (world.meeting_places(), Vec::new(), Vec::new());
        Ok(Self {
            remote,
            ledger,
            random,
            world,
            places,
            record,
            jobs,
            failed_jobs,
            recording: None,
            recordings: 0,
        })
    }

    pub fn tick(&self) -> Duration {
        Duration::from_secs(1) / self.world.tick_hz
    }

    pub fn work(&mut self, has_undos: bool, stop: &CancellationToken) {
        while !stop.is_cancelled() {
            let bot = self.random.usize(..self.ledger.lock().pages.len());
            let done = match self.random.u8(..16) {
                0..6 => self.record.catch_up(&self.remote),
                6..12 => {
                    let seed = self.random.u64(..);
                    self.teleport(bot, seed)
                }
                12..15 => self.record_a_zone(),
                _ if has_undos => self.undo(bot),
                _ => Ok(()),
            };
            if let Err(error) = done {
                tracing::debug!("a chore was not done: {error:#}");
            }
            sleep(BETWEEN_CHORES);
        }
    }

    /// To a border, where a fault has the most to break.
    pub fn teleport(&self, bot: usize, seed: u64) -> Result<()> {
        let (name, entity) = match &self.ledger.lock().pages[bot] {
            page if page.is_in_match => return Ok(()),
            page => (
                page.name.clone(),
                page.entity.context("a bot has not joined; is zones.slots too low?")?,
            ),
        };
        let mut random = Rng::with_seed(seed);
        let scatter = |at: i64| at + random.i64(-SCATTER_M..=SCATTER_M);
        let place = self.places[bot % self.places.len()];
        let [x, z] = place.map(scatter).map(|at| at.clamp(0, self.world.size - 1));
        let ground = self.remote.get(&format!("/api/map/terrain?x={x}&z={z}&samples=1"), &[])?;
        let y = ground["heights"][0].as_f64().context("it has no ground")? + 1.0;
        let position = json!([x as f64 + 0.5, y, z as f64 + 0.5]);
        let player = self
            .remote
            .post(&format!("/api/players/{name}/teleport"), &json!({"position": position}))?;
        if player["zone"].as_u64().is_some_and(|zone| zone < self.world.zones.len() as u64) {
            let ledger = &mut self.ledger.lock();
            ledger.pages[bot].show((Holder::Entity(entity), Part::Arrival), position);
            ledger.teleports += 1;
        }
        Ok(())
    }

    /// Starts a recording, looks into it, or ends it.
    fn record_a_zone(&mut self) -> Result<()> {
        let Some(path) = self.recording.clone() else {
            let path =
                format!("/api/zones/{}/recordings", self.random.usize(..self.world.zones.len()));
            let started = self.remote.post(&path, &json!({"watch_only": true, "seconds": 30}))?;
            self.recording = Some(format!("/api/recordings/{}", text(&started["id"])));
            self.recordings += 1;
            return Ok(());
        };
        let status = self.remote.get(&path, &[]);
        match status.map(|it| it["first_tick"].as_u64().zip(it["last_tick"].as_u64())) {
            Ok(Some((first, last))) if self.random.u8(..16) > 0 => {
                let tick = self.random.u64(first..=last);
                self.remote.get(&format!("{path}/ticks/{tick}"), &[]).map(drop)
            }
            _ => self.end_recording(),
        }
    }

    pub fn end_recording(&mut self) -> Result<()> {
        if let Some(path) = &self.recording {
            super::audit::unless_absent(self.remote.delete(path))?;
        }
        self.recording = None;
        Ok(())
    }

    /// Once the last job is over, undoes a bot's latest work, or takes that job back.
    fn undo(&mut self, bot: usize) -> Result<()> {
        self.see_job_out()?;
        let job = match self.jobs.last().filter(|_| self.random.bool()) {
            Some(last) => self.remote.post(&format!("/api/undos/{last}/redo"), &json!({})),
            None => {
                let filter = json!({"player": self.ledger.lock().pages[bot].name, "since": "15s"});
                self.remote.post("/api/undos", &json!({"filter": filter}))
            }
        };
        self.jobs.push(text(&job?["id"]));
        Ok(())
    }

    /// Fails while any job is under way, as one whose answer was lost may be.
    pub fn see_job_out(&mut self) -> Result<()> {
        let listed = self.remote.get("/api/undos", &[])?;
        let is_over =
            |job: &Value| ["done", "failed", "cancelled"].iter().any(|it| job["state"] == *it);
        let jobs = list(&listed["undos"]);
        anyhow::ensure!(
            listed["partial"] == false && jobs.iter().all(is_over),
            "an undo is not over"
        );
        if let Some(id) = self.jobs.last() {
            let failure = match jobs.iter().find(|job| job["id"] == **id) {
                Some(job) if job["state"] == "done" => return Ok(()),
                Some(job) => format!("job {id} did not finish: {}", text(&job["error"])),
                None => format!("job {id} was acknowledged, and is gone"),
            };
            if self.failed_jobs.last() != Some(&failure) {
                self.failed_jobs.push(failure);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use everzone_world::ZoneMap;

    fn places(zones: u32) -> Vec<[i64; 2]> {
        let rectangles = ZoneMap::even(1024, zones).rectangles();
        let ground = |zone| Ground {
            rectangles: Vec::from_iter(
                rectangles.iter().filter(|it| it.0.0 == zone).map(|it| it.1.map(i64::from)),
            ),
        };
        World { size: 1024, tick_hz: 20, zones: (0..zones).map(ground).collect() }.meeting_places()
    }

    #[test]
    fn bots_are_put_where_most_zones_meet() {
        assert_eq!([1, 2, 4].map(places), [[[512, 512]]; 3]);
        assert_eq!(places(16).len(), 9);
    }
}
