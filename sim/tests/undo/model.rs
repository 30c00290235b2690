//! Random edits, undos, redos and reshards agree with a list of every write and its mark.

use crate::harness::*;
use everzone_world::mend::JobId;
use fastrand::Rng;
use std::collections::BTreeSet;

const NAMES: [&str; 3] = ["ada", "bob", "cyd"];
const PURSE: u64 = 40;

/// An acknowledged action that wrote to a block: it set one, or made a deposit in a chest.
struct Write {
    player: usize,
    time_ms: u64,
    at: BlockPos,
    cause: Name,
    /// The block that it left there.
    block: Name,
    undone_by: Option<JobId>,
}

#[derive(Default)]
struct Model(Vec<Write>);

impl Model {
    fn block(&self, at: BlockPos) -> Name {
        let newest = self.0.iter().rfind(|write| write.at == at && write.undone_by.is_none());
        newest.map_or(if at.0[1] > 0 { AIR } else { DIRT }, |write| write.block)
    }

    fn undo(&mut self, job: JobId, filter: &Filter, before: usize) {
        for write in self.0[..before].iter_mut().filter(|write| write.undone_by.is_none()) {
            let is_selected =
                filter.author.is_none_or(|it| Some(it) == author(NAMES[write.player]))
                    && filter.cause.is_none_or(|cause| cause == write.cause)
                    && filter.covers(write.at)
                    && filter.overlaps(write.time_ms, write.time_ms);
            write.undone_by = is_selected.then_some(job);
        }
    }

    fn redo(&mut self, job: JobId) {
        self.0.iter_mut().for_each(|write| _ = write.undone_by.take_if(|it| *it == job));
    }
}

/// A job that has not been reversed.
struct Reversible {
    id: JobId,
    filter: Filter,
    /// The writes that there were when its chain began.
    writes: usize,
    marks: bool,
}

struct Run {
    cluster: Cluster,
    random: Rng,
    players: [Player; 3],
    /// Around the point where four zones meet.
    places: Vec<BlockPos>,
    model: Model,
    jobs: Vec<Reversible>,
    /// Chests that a job reported as left standing for the goods in them, until they are rewritten.
    occupied: BTreeSet<BlockPos>,
    eaten: u64,
}

impl Run {
    fn act(&mut self) {
        let Self { cluster, random, .. } = self;
        let (player, at) = (random.usize(..3), *random.choice(&self.places).unwrap());
        let (there, count) = (cluster.block(at), random.u64(1..4));
        let (action, block) = match (there, random.u8(..8)) {
            (_, 0) => (Action::Eat { item: GOLD, count: 1 }, None),
            (_, 1) => (Action::Pickup { item: GOLD, count }, None),
            (AIR, _) => {
                let block = [STONE, WOOD, CHEST][random.usize(..3)];
                (place(at, block), Some(block))
            }
            (CHEST, 2..5) => (put(at, count), Some(CHEST)),
            (CHEST, 5..7) => (take(at, count), None),
            _ => (dig(at), Some(AIR)),
        };
        let (time_ms, cause) = (cluster.now_ms() + 1, action.name());
        if cluster.act(self.players[player], &action).is_ok() {
            self.eaten += u64::from(matches!(action, Action::Eat { .. }));
            let write = |block| Write { player, time_ms, at, cause, block, undone_by: None };
            self.model.0.extend(block.map(write));
        }
        cluster.run_ticks(1);
    }

    fn filter(&mut self) -> Filter {
        let (random, writes) = (&mut self.random, &self.model.0);
        let time = |random: &mut Rng| random.choice(writes).filter(|_| random.u8(..3) == 0);
        let (since_ms, until_ms) = [(); 2].map(|()| time(random).map(|it| it.time_ms)).into();
        Filter {
            author: author(NAMES[random.usize(..3)]).filter(|_| random.u8(..4) > 0),
            cause: (random.u8(..6) == 0).then(|| Name::new(["place", "break"][random.usize(..2)])),
            since_ms,
            until_ms,
            ..Filter::default()
        }
    }

    fn work(&mut self) {
        self.cluster.calm();
        let (report, filter, writes, marks) = if self.jobs.is_empty() || self.random.bool() {
            let filter = self.filter();
            (self.cluster.undo(filter.clone()), filter, self.model.0.len(), true)
        } else {
            let job = self.jobs.swap_remove(self.random.usize(..self.jobs.len()));
            self.model.redo(job.id);
            (self.cluster.work(Work::Redo(job.id)), job.filter, job.writes, !job.marks)
        };
        if marks {
            self.model.undo(report.id, &filter, writes);
        }
        self.jobs.push(Reversible { id: report.id, filter, writes, marks });
        for conflict in report.tally.conflicts.iter().filter(|it| it.by.is_none()) {
            if let Holder::Block(at) = conflict.subject {
                assert!(!self.cluster.look(at).1.unwrap().inventory.is_empty());
                self.occupied.insert(at);
            }
        }
    }

    fn check(&mut self) {
        for &at in &self.places {
            let (block, contents) = self.cluster.look(at);
            assert_eq!(block == CHEST, contents.is_some(), "{at} is {block}");
            if block == self.model.block(at) {
                self.occupied.remove(&at);
            } else {
                assert!(block == CHEST && self.occupied.contains(&at), "{at} is {block}");
            }
        }
        assert_eq!(self.cluster.totals(), gold((3 * PURSE - self.eaten).into()));
    }
}

#[test]
fn blocks_and_totals_agree_with_the_model_through_random_edits_undos_and_redos() {
    for seed in 0..12 {
        println!("seed {seed}");
        let mut cluster = sandbox_with(Options { seed, ..Options::default() });
        let players = NAMES.map(|name| join_at(&mut cluster, name, [63.5, 1.0, 63.5]));
        players.into_iter().for_each(|player| cluster.give(player, GOLD, PURSE));
        let (random, places) =
            (Rng::with_seed(seed), cube(BlockPos([63, 0, 63]), BlockPos([64, 1, 64])));
        let (model, jobs, occupied, eaten) = Default::default();
        let mut run = Run { cluster, random, players, places, model, jobs, occupied, eaten };
        for _ in 0..16 {
            (0..run.random.u8(..20)).for_each(|_| run.act());
            if run.random.u8(..5) == 0 {
                run.cluster.restart_all();
            } else if seed % 3 == 2 && run.random.u8(..4) == 0 {
                run.cluster.reshard(run.random.u32(1..6)).unwrap();
            }
            run.work();
            run.check();
        }
    }
}
