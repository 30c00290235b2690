//! Pieces of work that several parties share, and the only outcomes that each may have.

use crate::{Cluster, GatewayId, Options, Player, checks::MEDAL, undos::start};
use everzone_protocol::{
    history::{self, Stage},
    play::Encoding,
    recording::{Command, Control, Terms},
    request::{Reply, Request},
};
use everzone_sandbox::{Action, Config, Sandbox, Terrain, names::*, turf::MatchOptions};
use everzone_world::{Author, BlockPos, Filter, Name, ZoneId};

/// The border is at x = 16.
const WEST: ZoneId = ZoneId(0);
const MATCH: ZoneId = ZoneId(ZoneId::FIRST_MATCH);
const WEST_CHEST: BlockPos = BlockPos([15, 1, 8]);
const EAST_CHEST: BlockPos = BlockPos([16, 1, 8]);
const WEST_SPOT: BlockPos = BlockPos([14, 1, 8]);
const EAST_SPOT: BlockPos = BlockPos([17, 1, 8]);

/// One that has been begun.
pub(super) struct Work {
    pub is_done: Box<dyn Fn(&Cluster) -> bool>,
    /// In a healed cluster, sees it through and checks its outcome.
    pub finish: Box<dyn FnOnce(&mut Cluster)>,
}

fn work(
    is_done: impl Fn(&Cluster) -> bool + 'static,
    finish: impl FnOnce(&mut Cluster) + 'static,
) -> Work {
    Work { is_done: Box::new(is_done), finish: Box::new(finish) }
}

pub(super) type Begin = fn(&mut Cluster, [Player; 2]) -> Work;

/// Each with whether a match is a party to it.
pub(super) const WORKS: [(&str, Begin, bool); 6] = [
    ("a crossing", crossing, false),
    ("an undo", undo, false),
    ("a resume", resume, false),
    ("a match's start", match_start, true),
    ("a match's end", match_end, true),
    ("a backup", backup, true),
];

/// Ada and Bob stand in the west. Bob has a chest on each side, with 30 gold in the western one.
pub(super) fn stage() -> (Cluster, [Player; 2]) {
    let options = Options {
        size_m: 32,
        zones: 2,
        gateways: 1,
        view_cells: 1,
        encodings: &[Encoding::Cbor],
        ..Options::default()
    };
    let config = Config { terrain: Terrain::Flat, humanoid: true };
    let mut cluster = Cluster::new::<Sandbox>(config, options);
    let players @ [_, bob] = ["ada", "bob"].map(|name| cluster.join(name));
    players.into_iter().for_each(|player| cluster.teleport(player, [14.5, 1.0, 6.5]));
    cluster.give(bob, GOLD, 30);
    let chest = |at| Action::Place { at, block: CHEST };
    play(&mut cluster, bob, [chest(EAST_CHEST), chest(WEST_CHEST), put(WEST_CHEST, 30)]);
    (cluster, players)
}

fn play<const N: usize>(cluster: &mut Cluster, player: Player, actions: [Action; N]) {
    for sent in actions.map(|action| cluster.send(player, action)) {
        cluster.wait_for(player, sent).expect("the stage can be set");
    }
}

fn put(at: BlockPos, count: u64) -> Action {
    Action::Put { at, item: GOLD, count }
}

fn take(count: u64) -> Action {
    Action::Take { at: WEST_CHEST, item: GOLD, count }
}

fn stone(at: BlockPos) -> Action {
    Action::Place { at, block: STONE }
}

fn say() -> Action {
    Action::Say { text: "hello".into() }
}

/// The gold that a player holds and sees in each chest, and the blocks on the spots.
fn sight(cluster: &Cluster, player: Player) -> ([u64; 3], [Name; 2]) {
    let replica = cluster.replica(player);
    let stored = |at| replica.block_entity(at).map_or(0, |chest| chest.count(GOLD));
    let gold = [replica.you.count(GOLD), stored(WEST_CHEST), stored(EAST_CHEST)];
    (gold, [WEST_SPOT, EAST_SPOT].map(|at| replica.block(at).unwrap_or(AIR)))
}

/// Ada takes gold in the west, and crosses in the same tick to put some in the east.
fn crossing(cluster: &mut Cluster, [ada, _]: [Player; 2]) -> Work {
    let sent = [take(9), put(EAST_CHEST, 4)].map(|action| cluster.send(ada, action));
    let finish = move |cluster: &mut Cluster| {
        cluster.settle();
        let [took, has_put] = sent.map(|it| cluster.wait_for(ada, it).is_ok());
        // A deposit that found the east a wall was refused.
        let gold = if has_put { [5, 21, 4] } else { [9, 21, 0] };
        assert_eq!((took, sight(cluster, ada).0), (true, gold), "P4");
    };
    work(move |it| it.answer(ada, sent[1]).is_some(), finish)
}

/// Ada has robbed the western chest, stashed some in the east and built on both sides.
fn undo(cluster: &mut Cluster, [ada, _]: [Player; 2]) -> Work {
    play(cluster, ada, [take(30), stone(WEST_SPOT), put(EAST_CHEST, 10), stone(EAST_SPOT)]);
    let author = Some(Author::Player("ada".parse().expect("it is a name")));
    let job = history::Work::Undo(Filter { author, ..Filter::default() });
    let (ticket, undone) = (cluster.post(WEST, start(job.clone(), false)), ([0, 30, 0], [AIR; 2]));
    let finish = move |cluster: &mut Cluster| {
        cluster.settle();
        let report = match (&cluster.jobs()[..], cluster.reply(ticket)) {
            ([], None) => cluster.run_job(job, false),
            ([started], _) => cluster.finish_job(started.id),
            (jobs, reply) => panic!("P7: one request, answered {reply:?}, has made {jobs:?}"),
        };
        cluster.settle();
        let outcome = (report.stage, report.repaid.0.get(&GOLD), sight(cluster, ada));
        assert_eq!(outcome, (Stage::Done, Some(&30), undone), "P7");
    };
    work(move |it| sight(it, ada) == undone, finish)
}

/// The west goes back to before Ada was given gold, took more and built. Cyd came in the pause.
fn resume(cluster: &mut Cluster, [ada, _]: [Player; 2]) -> Work {
    let Reply::Recording(status) = cluster.insist(WEST, Request::Record(Terms::default())) else {
        panic!("the recording does not start");
    };
    let (id, first) = (status.id, status.first_tick);
    let command = move |command| Request::Recording(id, command);
    cluster.give(ada, GOLD, 5);
    play(cluster, ada, [take(10), stone(WEST_SPOT)]);
    cluster.insist(WEST, command(Command::Control(Control::Seek(first))));
    cluster.connect("cyd", GatewayId(0));
    cluster.run_ticks(3);
    let ticket = cluster.post(WEST, command(Command::Control(Control::Resume)));
    let finish = move |cluster: &mut Cluster| {
        let is_acknowledged = matches!(cluster.reply(ticket), Some(Reply::Recording(_)));
        cluster.insist(WEST, command(Command::Stop));
        cluster.settle();
        let (past, present) = (([0, 30, 0], [AIR; 2]), ([15, 20, 0], [STONE, AIR]));
        let seen = sight(cluster, ada);
        assert!(seen == past || seen == present && !is_acknowledged, "P8: it leaves {seen:?}");
    };
    work(
        move |it| it.replica(ada).recording.as_ref().is_some_and(|it| it.paused_at.is_none()),
        finish,
    )
}

fn host() -> Action {
    Action::StartMatch { options: MatchOptions { size_m: 48, ..MatchOptions::default() } }
}

fn end_match(cluster: &mut Cluster) {
    cluster.end_matches();
    cluster.settle();
}

fn medals(cluster: &Cluster, players: [Player; 2]) -> [u64; 2] {
    players.map(|player| cluster.replica(player).you.count(MEDAL))
}

/// Ada's next action is for the match that she starts.
fn match_start(cluster: &mut Cluster, players @ [ada, _]: [Player; 2]) -> Work {
    let sent = [host(), say()].map(|action| cluster.send(ada, action));
    let finish = move |cluster: &mut Cluster| {
        sent.into_iter().for_each(|it| _ = cluster.wait_for(ada, it).expect("nothing refuses it"));
        cluster.settle();
        assert_eq!((cluster.matches(), cluster.replica(ada).in_match), (vec![MATCH], Some(MATCH)));
        end_match(cluster);
        assert_eq!(medals(cluster, players), [1, 0], "P5");
    };
    work(move |it| it.answer(ada, sent[1]).is_some(), finish)
}

/// Ada has earned two medals. Bob, whose avatar waits in the other zone, has earned one.
fn match_end(cluster: &mut Cluster, players @ [ada, bob]: [Player; 2]) -> Work {
    play(cluster, ada, [host(), say(), say()]);
    play(cluster, bob, [stone(EAST_SPOT), Action::JoinMatch { id: MATCH }]);
    cluster.run_until(|it| it.replica(bob).in_match.is_some());
    play(cluster, bob, [say()]);
    cluster.post(MATCH, Request::EndMatch);
    let finish = move |cluster: &mut Cluster| {
        end_match(cluster);
        assert_eq!(medals(cluster, players), [2, 1], "P5");
    };
    work(move |it| medals(it, players) == [2, 1], finish)
}

/// Ada is in the mail with gold, and Bob in a match. The backup is then restored.
fn backup(cluster: &mut Cluster, [ada, bob]: [Player; 2]) -> Work {
    play(cluster, bob, [host(), say()]);
    play(cluster, ada, [take(9)]);
    cluster.send(ada, put(EAST_CHEST, 4));
    cluster.run_until(|it| it.entity(it.id_of(ada)).is_none());
    cluster.start_backup();
    let finish = move |cluster: &mut Cluster| {
        cluster.run_until(|it| !it.is_backing_up());
        (cluster.report.backups == 0).then(|| cluster.back_up());
        assert!(cluster.restore());
        // A session that has been answered since the backup ends, so each begins anew.
        let players @ [ada, _] = ["ada", "bob"].map(|name| cluster.join(name));
        end_match(cluster);
        let outcome = (sight(cluster, ada).0, medals(cluster, players));
        assert!(matches!(outcome, ([5, 21, 4] | [9, 21, 0], [0, 1])), "P5: it leaves {outcome:?}");
    };
    work(|it| it.report.backups > 0, finish)
}
