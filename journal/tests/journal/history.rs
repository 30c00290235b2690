//! Lookups agree with a plain list of every edit.

use crate::{game::*, harness::*};
use everzone_journal::Edit;
use everzone_world::{filter::Role, *};
use fastrand::Rng;

const CAUSES: [Name; 3] = [Name::new("place"), Name::new("fire"), Name::new("water")];

fn player(n: u8) -> Author {
    Author::Player(format!("player{n}").parse().unwrap())
}

/// Plays ticks by one author each, with a wall clock that wanders and sometimes steps back.
fn play(rig: &mut Rig, ticks: u32, model: &mut Vec<Edit>, random: &mut Rng) {
    for _ in 0..ticks {
        let origin = Origin { author: player(random.u8(..6)), action: random.u64(..1000) };
        let blame = origin.by(CAUSES[random.usize(..3)]);
        rig.scatter(random.usize(..4000), blame, random);
        let at = any_block(random);
        // A rare author, with a span of several entries.
        _ = rig.try_run(Origin { author: player(6), action: 1 }.by(CAUSES[0]), |unit| {
            unit.set_block(at, STONE).and(unit.add_block_entity(at, Audience::Public))
        });
        rig.now_ms = rig.now_ms + random.u64(..300) - 150;
        for (seq, span, entry) in rig.world.log().notable() {
            if let Entry::Block { at, .. } | Entry::BlockEntity { at, .. } = *entry {
                let address = Address { tick: rig.world.tick(), seq };
                let (time_ms, blame, entry) = (rig.now_ms, span.blame, entry.clone());
                let role = if span.seqs.len() > 1 { Role::Root } else { Role::Lone };
                model.push(Edit { address, role, time_ms, blame, at, entry });
            }
        }
        rig.tick();
    }
}

fn matches(filter: &Filter, edit: &Edit) -> bool {
    let within = |(centre, radius): (BlockPos, u16)| {
        centre.0.iter().zip(edit.at.0).all(|(a, b)| (a - b).abs() <= radius.into())
    };
    filter.author.is_none_or(|it| it == edit.blame.origin.author)
        && filter.cause.is_none_or(|it| it == edit.blame.cause)
        && (filter.since_ms.unwrap_or(0)..filter.until_ms.unwrap_or(u64::MAX))
            .contains(&edit.time_ms)
        && filter.near.is_none_or(within)
        && filter.item.is_none()
        && filter.block.is_none_or(|it| {
            matches!(edit.entry, Entry::Block { before, after, .. } if before == it || after == it)
        })
}

fn check(rig: &Rig, model: &[Edit], filter: &Filter) {
    let expected: Vec<_> = model.iter().rev().filter(|edit| matches(filter, edit)).collect();
    let (limit, mut before) = (expected.len() / 3 + 1, None);
    for page in expected.chunks(limit).chain([&[][..]]) {
        let found = rig.journal.history(filter, before, limit).unwrap();
        assert!(found.iter().eq(page.iter().copied()), "{filter:?} before {before:?}");
        before = found.last().map(|edit| edit.address);
    }
}

#[test]
fn lookups_page_through_the_tail_and_segments_and_survive_snapshots() {
    let (mut rig, mut random, mut model) = (Rig::new(), Rng::with_seed(1), Vec::new());
    for restart in [Rig::kill, Rig::restart, Rig::kill] {
        play(&mut rig, 35, &mut model, &mut random);
        rig = restart(rig);
    }
    play(&mut rig, 3, &mut model, &mut random);
    assert!(rig.rows("history_segments") >= 2 && rig.rows("history_tail") > 0);

    let all = Filter::default;
    let time = |eighths: usize| Some(model[model.len() * eighths / 8].time_ms);
    let (author, cause) = (Some(player(2)), Some(CAUSES[1]));
    let near = |at, radius| Some((BlockPos(at), radius));
    for filter in [
        all(),
        Filter { author, ..all() },
        Filter { author: Some(player(6)), ..all() },
        Filter { author: Some(Author::World), ..all() },
        Filter { cause, ..all() },
        Filter { since_ms: time(7), ..all() },
        Filter { until_ms: time(1), ..all() },
        Filter { since_ms: time(3), until_ms: time(4), ..all() },
        Filter { near: near(model[9].at.0, 0), ..all() },
        Filter { near: near([64, 0, 64], 2), ..all() },
        Filter { near: near([-3, 0, 130], 19), ..all() },
        Filter { near: near([9000, 0, 0], 5), ..all() },
        Filter { author, near: near([0, 0, 0], u16::MAX), ..all() },
        Filter {
            author,
            cause,
            since_ms: time(1),
            until_ms: time(7),
            near: near([40, 2, 90], 20),
            ..all()
        },
        Filter { block: Some(STONE), ..all() },
        Filter { item: Some(STONE), ..all() },
    ] {
        check(&rig, &model, &filter);
    }
}
