//! The game API across borders: guards, trades, messages, timers, rays, bodies and poses.

use everzone_protocol::play::ServerMessage;
use everzone_sim::{Cluster, GatewayId, Options, Player};
use everzone_world::{
    BlockPos, Body, Column, DVec3, EntityId, Game, Name, Outcome, Pose, Position, Random, Rotation,
    Setup, Spawn, To, Transform, Unit,
};
use serde::{Deserialize, Serialize};

const GOLD: Name = Name::new("gold");
const GEM: Name = Name::new("gem");
const NEWS: Name = Name::new("news");

#[derive(Serialize, Deserialize)]
enum Deal {
    /// Gold for one gem. It passes over any error.
    Buy(EntityId, u64),
    Tell(To, u32),
    TellAndFail,
    Alarm(u64),
    Build(BlockPos),
    /// Tells the player how far east the first block is.
    Look,
}

struct Bazaar;

impl Game for Bazaar {
    const NAME: &'static str = "bazaar";
    type Config = ();
    type Action = Deal;
    type Input = [f64; 2];
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(0, Name::new("stone"));
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), [8.5, 1.0, 8.5]).humanoid()
    }

    fn input(&self, unit: &mut Unit, player: EntityId, velocity: &[f64; 2]) -> Outcome {
        unit.walk(player, Body::PERSON, *velocity).map(drop)
    }

    fn allow_action(&self, _: &mut Unit, _: EntityId, deal: &Deal) -> Outcome {
        if matches!(deal, Deal::Build(at) if at.0[2] < 10) {
            Err("that land is claimed".into())
        } else {
            Ok(())
        }
    }

    fn action(&self, unit: &mut Unit, player: EntityId, deal: Deal) -> Outcome {
        match deal {
            Deal::Buy(seller, price) => {
                unit.trade([(player, &[(GOLD, price)]), (seller, &[(GEM, 1)])]).or(Ok(()))
            }
            Deal::Tell(to, number) => unit.tell(to, NEWS, &number),
            Deal::TellAndFail => unit.tell(To::Everyone, NEWS, &0).and(Err("never mind".into())),
            Deal::Alarm(delay) => unit.after(delay, &()),
            Deal::Build(at) => unit.set_block(at, Name::new("stone")),
            Deal::Look => {
                let hit = unit.raycast(unit.entity(player)?.position() + 0.25, DVec3::X, 30.0)?;
                unit.tell(To::Player(player), NEWS, &hit.ok_or("nothing")?.at.0[0])
            }
        }
    }

    fn timer(&self, unit: &mut Unit, (): ()) -> Outcome {
        unit.tell(To::Everyone, NEWS, &99)
    }
}

/// Ada and Bob face each other over a border. Cyd is in Ada's zone, and Dee far off.
fn bazaar() -> (Cluster, [Player; 4]) {
    let mut cluster = Cluster::new::<Bazaar>((), Options::default());
    let places =
        [("ada", 61.5, 20.5), ("bob", 66.5, 20.5), ("cyd", 8.5, 8.5), ("dee", 120.5, 120.5)];
    let players = places.map(|(name, x, z)| {
        let player = cluster.join(name);
        cluster.teleport(player, [x, 1.0, z]);
        player
    });
    cluster.settle();
    (cluster, players)
}

fn heard(cluster: &Cluster, player: Player) -> Vec<u32> {
    cluster.messages(player).iter().map(|(_, data)| data.decode().unwrap()).collect()
}

#[test]
fn a_trade_across_a_border_happens_whole_or_not_at_all() {
    let (mut cluster, [ada, bob, ..]) = bazaar();
    cluster.give(ada, GOLD, 10);
    cluster.give(bob, GEM, 1);
    cluster.act(ada, Deal::Buy(cluster.id_of(bob), 4)).unwrap();
    assert!(
        cluster.act(ada, Deal::Buy(cluster.id_of(bob), 4)).unwrap_err().contains("not enough gem")
    );
    cluster.settle();
    assert_eq!(
        [ada, bob].map(|it| [GOLD, GEM].map(|item| cluster.replica(it).you.count(item))),
        [[6, 1], [4, 0]]
    );
}

#[test]
fn a_message_reaches_just_those_it_is_for_and_none_comes_of_a_failed_unit() {
    let (mut cluster, players @ [ada, _, _, dee]) = bazaar();
    for (number, to) in (1..).zip([To::Player(cluster.id_of(dee)), To::Zone, To::Everyone]) {
        cluster.act(ada, Deal::Tell(to, number)).unwrap();
        cluster.run_ticks(6);
    }
    cluster.act(ada, Deal::TellAndFail).unwrap_err();
    cluster.leave(dee);
    cluster.act(ada, Deal::Tell(To::Player(cluster.id_of(dee)), 4)).unwrap();
    cluster.run_ticks(6);
    cluster.reconnect(dee, GatewayId(1));
    cluster.settle();
    assert_eq!(
        players.map(|it| heard(&cluster, it)),
        [vec![2, 3], vec![3], vec![2, 3], vec![1, 3]]
    );
}

#[test]
fn a_player_who_is_crossing_borders_misses_no_message() {
    let (mut cluster, [ada, _, cyd, _]) = bazaar();
    cluster.teleport(ada, [48.5, 1.0, 20.5]);
    for number in 0..120 {
        cluster.input(ada, [if number / 15 % 2 == 0 { 40.0 } else { -40.0 }, 0.0]);
        let to = [To::Player(cluster.id_of(ada)), To::Everyone][number as usize % 2];
        cluster.act(cyd, Deal::Tell(to, number)).unwrap();
    }
    cluster.input(ada, [0.0, 0.0]);
    cluster.settle();
    let mut numbers = heard(&cluster, ada);
    numbers.sort();
    assert!(cluster.avatar(ada).crossings > 6);
    assert_eq!(numbers, Vec::from_iter(0..120));
}

#[test]
fn a_timer_goes_off_once_through_a_kill() {
    let (mut cluster, [ada, _, _, dee]) = bazaar();
    cluster.act(ada, Deal::Alarm(100)).unwrap();
    cluster.restart(cluster.zone_of(ada));
    cluster.run_ticks(90);
    assert!(heard(&cluster, dee).is_empty());
    cluster.run_ticks(200);
    assert_eq!(heard(&cluster, dee), [99]);
}

#[test]
fn a_guard_vetoes_and_rays_and_bodies_meet_blocks_past_the_border() {
    let (mut cluster, [ada, bob, ..]) = bazaar();
    assert_eq!(
        cluster.act(bob, Deal::Build(BlockPos([70, 1, 9]))),
        Err("that land is claimed".into())
    );
    [1, 2]
        .into_iter()
        .for_each(|y| _ = cluster.act(bob, Deal::Build(BlockPos([70, y, 20]))).unwrap());
    cluster.settle();
    cluster.act(ada, Deal::Look).unwrap();
    cluster.input(ada, [5.0, 0.0]);
    cluster.run_ms(4000);
    assert_eq!((heard(&cluster, ada), cluster.avatar(ada).position().x.floor()), (vec![70], 69.0));
}

#[test]
fn a_pose_is_held_through_a_crossing_a_kill_and_a_reconnection() {
    let (mut cluster, [ada, bob, ..]) = bazaar();
    let mut random = Random::keyed([1]);
    let faults: [fn(&mut Cluster, Player); 4] = [
        |_, _| {},
        |it, ada| it.teleport(ada, [70.5, 1.0, 20.5]),
        |it, ada| it.kill(it.zone_of(ada)),
        |it, ada| it.reconnect(ada, GatewayId(1)),
    ];
    for fault in faults {
        let pose = Pose([(); 55].map(|()| Transform {
            position: Position([(); 3].map(|()| random.below(2000) as i32 - 1000)),
            rotation: Rotation([(); 3].map(|()| random.below(4096) as u16)),
        }));
        cluster.pose(ada, pose.clone());
        cluster.step();
        fault(&mut cluster, ada);
        cluster.settle();
        cluster.run_ticks(3);
        assert_eq!(cluster.replica(bob).entity(cluster.id_of(ada)).unwrap().entity.pose, pose.0);
    }
    cluster.pose(ada, Pose([Transform::from(Position([0, 9000, 0])); 55]));
    cluster.run_ticks(3);
    let told = cluster.told(ada).last().unwrap();
    assert!(matches!(told, ServerMessage::Error { reason, .. } if reason.contains("at most 4 m")));
}
