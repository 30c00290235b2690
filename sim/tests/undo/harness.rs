//! A flat sandbox of four zones, with borders at x = 64 and z = 64.

pub use everzone_protocol::history::{JobReport, Stage, Work};
pub use everzone_sandbox::{Action, names::*};
pub use everzone_sim::{Cluster, Options, Player};
pub use everzone_world::{Author, BlockPos, Filter, Holder, Name, ZoneId};

use everzone_protocol::request::{Reply, Request};
use everzone_sandbox::{Config, Sandbox, Terrain};
use everzone_world::{Contents, Totals, mend::Conflict};

/// Beside the border between the first zone and the last, and in reach of both sides.
pub const BORDER: [f64; 3] = [62.5, 1.0, 20.5];
pub const SPOT: BlockPos = BlockPos([60, 1, 22]);
/// In a third zone.
pub const AFAR: [f64; 3] = [100.5, 1.0, 100.5];
pub const FAR_SPOT: BlockPos = BlockPos([101, 1, 101]);

pub fn sandbox_with(options: Options) -> Cluster {
    Cluster::new::<Sandbox>(Config { terrain: Terrain::Flat, humanoid: false }, options)
}

/// With Ada and Bob at the border.
pub fn sandbox() -> (Cluster, Player, Player) {
    let mut cluster = sandbox_with(Options::default());
    let [ada, bob] = ["ada", "bob"].map(|name| join_at(&mut cluster, name, BORDER));
    (cluster, ada, bob)
}

pub fn join_at(cluster: &mut Cluster, name: &str, at: [f64; 3]) -> Player {
    let player = cluster.join(name);
    cluster.teleport(player, at);
    cluster.settle();
    player
}

pub fn author(name: &str) -> Option<Author> {
    Some(Author::Player(name.parse().unwrap()))
}

pub fn by(name: &str) -> Filter {
    Filter { author: author(name), ..Filter::default() }
}

pub fn conflict(subject: impl Into<Holder>, by: &str) -> Conflict {
    Conflict { subject: subject.into(), by: author(by) }
}

pub fn gold(count: u128) -> Totals {
    Totals([(GOLD, count)].into_iter().filter(|_| count > 0).collect())
}

pub fn place(at: BlockPos, block: Name) -> Action {
    Action::Place { at, block }
}

pub fn dig(at: BlockPos) -> Action {
    Action::Break { at }
}

pub fn put(at: BlockPos, count: u64) -> Action {
    Action::Put { at, item: GOLD, count }
}

pub fn take(at: BlockPos, count: u64) -> Action {
    Action::Take { at, item: GOLD, count }
}

/// The cube from one corner to another.
pub fn cube(BlockPos(low): BlockPos, BlockPos(high): BlockPos) -> Vec<BlockPos> {
    let along = move |axis: usize| low[axis]..=high[axis];
    let rows = along(0).flat_map(|x| along(1).map(move |y| (x, y)));
    rows.flat_map(|(x, y)| along(2).map(move |z| BlockPos([x, y, z]))).collect()
}

pub trait Operate {
    fn cluster(&mut self) -> &mut Cluster;

    /// Each must be acknowledged.
    #[track_caller]
    fn play<A: serde::Serialize>(&mut self, player: Player, actions: impl IntoIterator<Item = A>) {
        for action in actions {
            self.cluster().act(player, action).unwrap();
        }
    }

    /// Runs a job dry and then for real. The first must change nothing, and foretell the second.
    /// Neither may change a total.
    #[track_caller]
    fn work(&mut self, work: Work) -> JobReport {
        let (totals, digests) = (self.cluster().totals(), self.digests());
        let dry = self.cluster().run_job(work.clone(), true);
        assert_eq!(self.digests(), digests, "the dry run changed the world");
        let real = self.cluster().run_job(work, false);
        assert_eq!((real.stage, &real.escrow), (Stage::Done, &Totals::default()));
        let outcome = |it: &JobReport| (it.tally.clone(), it.repaid.clone(), it.shortfall.clone());
        assert_eq!(outcome(&dry), outcome(&real), "the dry run foretold something else");
        assert_eq!(self.cluster().totals(), totals);
        self.cluster().settle();
        real
    }

    #[track_caller]
    fn undo(&mut self, filter: Filter) -> JobReport {
        self.work(Work::Undo(filter))
    }

    #[track_caller]
    fn redo(&mut self, job: &JobReport) -> JobReport {
        self.work(Work::Redo(job.id))
    }

    /// Of each zone's durable state.
    fn digests(&mut self) -> Vec<String> {
        let zones = self.cluster().map().zones();
        let digest = |zone| match self.cluster().ask(zone, Request::Digest) {
            Some(Reply::Digest { durable_digest, .. }) => durable_digest.to_string(),
            other => panic!("zone {zone} answers {other:?}"),
        };
        zones.map(digest).collect()
    }

    fn look(&mut self, at: BlockPos) -> (Name, Option<Contents>) {
        let zone = self.cluster().map().owner(at.chunk());
        match self.cluster().ask(zone, Request::Block(at)) {
            Some(Reply::Block { block, contents }) => (block, contents),
            other => panic!("zone {zone} answers {other:?}"),
        }
    }

    fn block(&mut self, at: BlockPos) -> Name {
        self.look(at).0
    }

    fn blocks(&mut self, places: &[BlockPos]) -> Vec<Name> {
        places.iter().map(|&at| self.block(at)).collect()
    }

    /// The gold in a chest, or none if there is no chest.
    fn stored(&mut self, at: BlockPos) -> Option<u64> {
        self.look(at).1.map(|contents| contents.count(GOLD))
    }

    fn held(&mut self, player: Player) -> u64 {
        self.cluster().avatar(player).contents.count(GOLD)
    }

    /// Live or saved, in every zone.
    fn count(&mut self, kind: Name) -> usize {
        let cluster = self.cluster();
        let live = cluster.worlds().flat_map(|it| it.dynamic_entities().map(|(_, entity)| entity));
        let saved = cluster.worlds().flat_map(|it| it.saved_entities());
        live.chain(saved).filter(|entity| entity.kind == kind).count()
    }

    /// Until every fuse, fire and flood is over.
    fn calm(&mut self) {
        for _ in 0..2 {
            self.cluster().run_until(|it| it.worlds().all(|world| world.timer_count() == 0));
            self.cluster().settle();
        }
    }

    fn restart_all(&mut self) {
        self.cluster().map().zones().for_each(|zone| self.cluster().restart(zone));
        self.cluster().settle();
    }
}

impl Operate for Cluster {
    fn cluster(&mut self) -> &mut Cluster {
        self
    }
}
