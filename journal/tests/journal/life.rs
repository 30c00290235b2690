//! A short life in which a journal does each thing that it can, a transaction at a time.

use crate::{game::*, harness::*};
use everzone_journal::*;
use everzone_world::*;
use fastrand::Rng;
use std::{path::Path, sync::LazyLock};

const SPAM: Blame = Blame::world("spam");
const STAGE_MS: u64 = 1000;

#[derive(Clone, Copy)]
enum Stage {
    Play,
    Upload,
    Snapshot,
    /// History's tail.
    Seal,
    /// The oldest segment.
    Prune,
    /// From the oldest segment.
    Purge,
    Stop,
}

use Stage::*;
const STAGES: [Stage; 12] =
    [Play, Upload, Seal, Snapshot, Stop, Seal, Prune, Seal, Purge, Play, Play, Stop];

/// What it holds before the first stage, and after each.
pub static STATES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let (folder, new) = (Folder::new(), Folder::new());
    let mut states = vec![state(new.path()).unwrap()];
    live(folder.path(), |_| states.push(state(folder.copy().path()).unwrap()));
    states
});

/// Goes on from wherever the journal has got to, and reports each stage once it is durable.
pub fn live(data: &Path, mut report: impl FnMut(usize)) {
    loop {
        let mut rig = Rig::open(Folder::at(data));
        let done = rig.run(|unit| unit.slice_mut::<Score>().map(|score| score.0 as usize));
        if done == STAGES.len() {
            return;
        }
        for (number, stage) in (1..).zip(STAGES).skip(done) {
            play(&mut rig, number as u64, stage);
            if let Stop = stage {
                rig.stop();
                report(number);
                break;
            }
            rig.commit();
            report(number);
        }
    }
}

fn play(rig: &mut Rig, number: u64, stage: Stage) {
    let (now_ms, chest) = (number * STAGE_MS, BlockPos([number as i32, 9, 1]));
    rig.now_ms = now_ms;
    for blame in [TEST, SPAM] {
        rig.scatter(10, blame, &mut Rng::with_seed(2 * number + u64::from(blame == SPAM)));
    }
    rig.run(|unit| {
        unit.set_block(chest, STONE)?;
        unit.add_block_entity(chest, Audience::Public)?;
        unit.mint(chest, GOLD, number)?;
        unit.spawn(sheep().field(MARK, &(number as u8)))?;
        unit.slice_mut::<Score>().map(|score| score.0 = number)
    });
    match stage {
        Upload => rig.batch.put_asset(AssetId::of(&[7; 10_000]), vec![7; 10_000].into()),
        Snapshot => rig.scribe.ask_for_snapshot(),
        Stop => return,
        _ => {}
    }
    let last_tick = Tick(rig.world.tick().0 - 1);
    rig.step();
    // Each takes one step, and that is to seal the tail if it holds an earlier stage.
    let retention = Retention { max_age_ms: STAGE_MS, ..Retention::default() };
    let filter = Filter { cause: Some(SPAM.cause), ..Filter::default() }.into();
    let errand = match stage {
        Seal | Prune => Errand::Tidy { retention, now_ms },
        Purge => Errand::Purge { filter, last_tick, segment: 0 },
        _ => return,
    };
    rig.waiting.push(Job::Read(Read::History { ticket: 0, errand }));
}

/// Opens the journal, and describes all that it holds but for ids and ticks, which a kill changes.
pub fn state(data: &Path) -> Result<String, Error> {
    let (mut journal, Recovered { stored, rows, .. }) = Found::in_folder(data, &plan())?.open()?;
    let Stock { census, assets, minted, .. } = journal.verify()?;
    let edits = journal.history(&Filter::default(), None, usize::MAX)?;
    let edits: Vec<_> = edits.iter().map(|it| (it.time_ms, it.at, it.blame.cause)).collect();
    let sheep: Vec<_> = stored.live.iter().map(|it| it.get(MARK)).collect();
    Ok(format!("{:?}", (stored.slices, sheep, rows, census, assets, minted, edits)))
}
