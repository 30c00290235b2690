//! The log is complete, invertible and readable both ways.

use crate::{game::*, harness::*, strategies::*};
use everzone_world::{log::Kind, *};
use std::{cell::RefCell, collections::BTreeSet};

#[test]
fn a_snapshot_plus_the_log_gives_the_live_world() {
    check(96, (history(), history()), |(before, after)| {
        let mut sim = Sim::after(&before);
        let mut copy = sim.fork();
        sim.play(&after);
        sim.seal();
        let mut loads = sim.loads.iter().cloned();
        sim.logs.iter().for_each(|log| copy.replay(log, |_| loads.next().unwrap()));
        assert_eq!(copy.census().digest(), sim.world.census().digest());
        assert_eq!(state(&copy), state(&sim.world));
    });
}

/// The entry's variant, and whether the digest must notice it.
fn describe(entry: &Entry) -> (&'static str, bool) {
    match entry {
        Entry::Time { .. } => ("time", true),
        Entry::Move { id, before, after, .. } if id.is_static() => ("static", before != after),
        Entry::Move { before, after, edit: true, .. } => ("teleport", before != after),
        Entry::Move { .. } => ("motion", true),
        Entry::Pose { .. } => ("pose", true),
        Entry::Block { .. } => ("block", true),
        Entry::Field { .. } => ("field", true),
        Entry::Items { from: None, .. } => ("mint", true),
        Entry::Items { to: None, .. } => ("burn", true),
        Entry::Items { .. } => ("transfer", true),
        Entry::Slice { .. } => ("slice", true),
        Entry::Entity { before: Presence::Nowhere, .. } => ("spawn", true),
        Entry::Entity { after: Presence::Nowhere, .. } => ("despawn", true),
        Entry::Entity { .. } => ("login", false),
        Entry::BlockEntity { added: true, .. } => ("+block-entity", true),
        Entry::BlockEntity { added: false, .. } => ("-block-entity", true),
        Entry::Timer { added: true, .. } => ("+timer", true),
        Entry::Timer { added: false, .. } => ("-timer", true),
        Entry::Mail { .. } => ("mail", false),
        Entry::Occurrence { .. } => ("occurrence", false),
        Entry::Chunk { .. } => ("chunk", false),
    }
}

#[test]
fn a_span_of_each_kind_of_entry_is_taken_back_by_its_inverse() {
    let seen = RefCell::new(BTreeSet::new());
    check(64, settled_history(), |steps| {
        let mut sim = Sim::new();
        let mut mirror = sim.fork();
        sim.play(&steps);
        sim.seal();
        let spans = sim.logs.iter().flat_map(|log| log.spans().iter().map(|s| log.entries_of(s)));
        // The mirror goes forward an entry at a time, to learn the digest before each span.
        let mut past = Vec::new();
        for span in spans {
            past.push((span, mirror.census().digest()));
            for entry in span {
                let ((name, matters), before) = (describe(entry), mirror.census().digest());
                mirror.undo(entry.inverse().as_slice(), TEST).unwrap();
                assert_eq!(mirror.census().digest() != before, matters, "{entry:?}");
                seen.borrow_mut().insert(name);
            }
        }
        assert_eq!(mirror.census().digest(), sim.digest());
        for (span, before) in past.into_iter().rev() {
            sim.world.undo(span, TEST).unwrap();
            assert_eq!(sim.world.census().digest(), before, "{span:?}");
        }
        assert_eq!(sim.world.presence(sim.player), Presence::Live);
    });
    let all = "time static teleport motion pose block field mint burn transfer slice spawn despawn \
               login +block-entity -block-entity +timer -timer mail occurrence";
    assert_eq!(seen.into_inner(), all.split_whitespace().collect());
}

#[test]
fn undoing_mail_withdraws_it() {
    let mut sim = Sim::new();
    sim.act(&[Op::Schedule(FAR, 3, vec![])]).unwrap();
    let mail = sim.world.log().entries()[1..].to_vec();
    sim.world.undo(&mail, TEST).unwrap();
    let [_, sent, withdrawn] = sim.world.log().entries() else { panic!("three entries") };
    assert!(matches!(sent, Entry::Mail { to: ZoneId(1), delay: 3, added: true, .. }));
    assert!(matches!(withdrawn, Entry::Mail { to: ZoneId(1), delay: 3, added: false, .. }));
}

#[test]
fn undoing_a_span_with_a_chunk_entry_is_refused_whole() {
    let place = Step::Act(vec![Op::SetBlock(HERE, STONE)]);
    for loads in 1..=2 {
        let mut sim = Sim::after(&vec![Step::LoadOrUnload(HOME[3]); loads]);
        sim.play(std::slice::from_ref(&place));
        let (before, log) = (state(&sim.world), sim.world.log().clone());
        assert_eq!(sim.world.undo(&log.entries()[loads..], TEST), Err(ChunkBarrier));
        assert_eq!((state(&sim.world), sim.world.log()), (before, &log));
    }
}

#[test]
fn undoing_an_occurrence_writes_nothing() {
    let mut sim = Sim::after(&[Step::Act(vec![Op::Emit])]);
    let log = sim.world.log().clone();
    assert_eq!(log.entries()[1].kind(), Kind::Occurrence);
    sim.world.undo(&log.entries()[1..], TEST).unwrap();
    assert_eq!(sim.world.log(), &log);
}

#[test]
fn history_reads_forward_from_anywhere_and_backward_to_a_chunk_entry() {
    let (emit, unload) = (|| Step::Act(vec![Op::Emit]), Step::LoadOrUnload(HOME[3]));
    let sim = Sim::after(&[emit(), unload, emit(), Step::Tick, emit(), emit(), Step::Tick]);
    let at = |tick, seq| Address { tick: Tick(tick), seq };
    let plain = |(at, _): (Address, &Entry)| (at.tick.0, at.seq);
    let forward = |from| log::forward(&sim.logs, from).map(plain).collect::<Vec<_>>();
    let backward = |from| log::backward(&sim.logs, from).map(plain).collect::<Vec<_>>();
    assert_eq!(forward(at(1, 2)), [(1, 2), (1, 3), (2, 0), (2, 1), (2, 2)]);
    assert_eq!(forward(at(2, 2)), [(2, 2)]);
    assert_eq!(forward(at(3, 0)), []);
    assert_eq!(backward(at(2, 2)), [(2, 1), (2, 0), (1, 3)]);
    assert_eq!(backward(at(1, 3)), []);
    assert_eq!(backward(at(1, 2)), [(1, 1), (1, 0)]);
}

#[test]
fn spans_cover_a_tick_and_notable_entries_name_theirs() {
    check(32, history(), |steps| {
        for log in Sim::after(&steps).logs {
            let covered = log.spans().iter().flat_map(|span| span.seqs.clone());
            assert!(covered.eq(0..log.deltas() as u32));
            assert!(log.notable().all(|(seq, span, _)| span.seqs.contains(&seq)));
            let notable = |it: &&Entry| !["time", "motion", "pose"].contains(&describe(it).0);
            assert!(log.notable().map(|it| it.2).eq(log.entries().iter().filter(notable)));
        }
    });
}

#[test]
fn timers_messages_and_spawned_entities_inherit_their_origin() {
    let (mut sim, origin) = (Sim::new(), Origin::player(ada(), 7));
    let (fire, emit) = (Name::new("fire"), vec![Op::Emit]);
    let lit = sim.world.run(&Alone, origin.by(Name::new("ignite")), 0, |unit| {
        unit.cause(fire);
        let wolf = unit.spawn(Spawn::new(WOLF, MIDDLE).active().field(SCRIPT, &emit))?;
        unit.send(wolf, 1, &emit)?;
        unit.schedule(HERE, 0, &vec![Op::Schedule(HERE, 1, emit.clone())])?;
        Ok(unit.author())
    });
    assert_eq!(lit, Ok(Some(ada())));
    sim.play(&[Step::Tick, Step::Tick]);
    let blames: Vec<_> = sim.logs[1].spans().iter().map(|span| span.blame).collect();
    let update = origin.by(Name::new("update"));
    assert_eq!(blames, [Blame::world("time"), update, origin.by(fire), origin.by(fire)]);
}

#[test]
fn a_tick_is_costed_in_deltas_and_bytes() {
    let mut sim = Sim::new();
    let (player, idle) = (sim.player, sim.world.log().bytes());
    sim.run(|unit| unit.set(player, Field::server("text"), &"x".repeat(1000))).unwrap();
    assert_eq!(sim.world.log().deltas(), 2);
    assert!((idle + 1000..idle + 1500).contains(&sim.world.log().bytes()));
    sim.tick();
    assert_eq!((sim.world.log().deltas(), sim.world.log().bytes()), (1, idle));
}
