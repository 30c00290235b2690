//! An operator who undoes, redoes, cancels and purges while the storm blows.

use super::pick;
use crate::{Cluster, undos::start};
use everzone_protocol::{
    history::{Inquiry, JobReport, Stage, Work},
    request::Request,
};
use everzone_sandbox::names::{CHEST, GOLD};
use everzone_world::{Author, DVec3, Filter, Name, Position, ZoneId};
use fastrand::Rng;

#[derive(Default)]
pub(super) struct Moderator {
    /// Those of earlier rounds.
    jobs: Vec<JobReport>,
}

impl Moderator {
    /// Sends one request, without waiting for its answer.
    pub fn meddle(&self, cluster: &mut Cluster, random: &mut Rng, player: &str, place: DVec3) {
        let mut zone = ZoneId(random.u32(..cluster.options.zones));
        let filter = filter(cluster.now_ms(), random, player, place);
        let request = match (random.u8(..10), random.choice(&self.jobs)) {
            (0..3, Some(job)) => {
                zone = job.id.keeper(cluster.map()).expect("a job has a keeper");
                start(Work::Redo(job.id), false)
            }
            (3, _) => start(Work::Purge(Filter { item: Some(GOLD), ..filter }), false),
            (4, _) => start(Work::Undo(filter), true),
            (5, _) => {
                Request::History(Inquiry::Lookup { filter: filter.into(), before: None, limit: 9 })
            }
            _ => start(Work::Undo(filter), false),
        };
        cluster.post(zone, request);
    }

    /// Cancels some of the jobs that the storm has left unfinished, and waits for them all.
    pub fn see_out(&mut self, cluster: &mut Cluster, random: &mut Rng) {
        let started = cluster.jobs();
        for job in &started {
            (random.u8(..4) == 0).then(|| cluster.cancel_job(job.id));
        }
        let finish =
            |job: JobReport| if job.stage.is_over() { job } else { cluster.finish_job(job.id) };
        let jobs: Vec<JobReport> = started.into_iter().map(finish).collect();
        for job in jobs.iter().filter(|job| self.jobs.iter().all(|old| old.id != job.id)) {
            assert!(job.stage != Stage::Failed, "P7: job {} has failed", job.id);
            if !job.dry_run && !matches!(job.work, Work::Purge(_)) {
                cluster.report.undos += u64::from(job.tally.applied > 0);
                cluster.report.mended += job.tally.applied;
            }
        }
        self.jobs = jobs;
    }
}

fn filter(now_ms: u64, random: &mut Rng, player: &str, place: DVec3) -> Filter {
    let author = Some(Author::Player(player.parse().expect("it is a player's name")));
    let at = Position::from_metres(place).expect("it is inside").block();
    let since_ms = random.bool().then(|| now_ms.saturating_sub(random.u64(..now_ms.min(10_000))));
    let all = Filter { since_ms, ..Filter::default() };
    match random.u8(..8) {
        0 => all,
        1 => Filter { near: Some((at, random.u16(..12))), ..all },
        2 => {
            Filter { cause: Some(Name::new(pick(random, &["take", "pickup", "explosion"]))), ..all }
        }
        3 => Filter { block: Some(CHEST), ..all },
        _ => Filter { author, ..all },
    }
}
