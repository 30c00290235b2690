//! `recover`: from starting the process to the first ack, after a kill.

use crate::{
    edits::{CONFIG, ENTITIES, Editor},
    report::{Target, figure, median, verdict},
    server::{self, Server},
};
use anyhow::Result;
use everzone::client::Client;
use everzone_journal::Found;
use everzone_sandbox::Action;
use everzone_world::{BlockPos, Name, Random};
use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

const ROUNDS: u64 = 41;

pub fn run(edits: u64) -> Result<()> {
    let (binary, empty, full) = (server::everzone()?, tempfile::tempdir()?, tempfile::tempdir()?);
    Found::in_folder(empty.path(), &crate::edits::plan()?)?.make()?;
    let mut editor = Editor::new(full.path())?;
    for commit in 1..=edits / 1000 {
        if commit % 10 == 0 { editor.edit_entities(1000)? } else { editor.edit_blocks(1000)? }
    }
    drop(editor);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut runs, mut random) = ([Vec::new(), Vec::new()], Random::keyed([1]));
    for round in 0..ROUNDS {
        for (runs, folder) in runs.iter_mut().zip([&empty, &full]) {
            // Ticks keep to the wall clock, so each start meets them at a random phase.
            std::thread::sleep(Duration::from_micros(random.below(50_000)));
            runs.push(runtime.block_on(first_ack(&binary, folder.path(), round))?);
        }
    }
    let [empty, full] = runs.map(|runs| [0, 1].map(|part| median(runs.iter().map(|it| it[part]))));
    figure("recover", "an empty journal, ms to listening", empty[0]);
    figure("recover", "an empty journal, ms to the first ack", empty[1]);
    figure("recover", &format!("{ENTITIES} entities and {edits} edits, ms to listening"), full[0]);
    figure(
        "recover",
        &format!("{ENTITIES} entities and {edits} edits, ms to the first ack"),
        full[1],
    );
    verdict("recover", "times the empty start", full[1] / empty[1], Target::AtMost(1.5));
    Ok(())
}

/// Milliseconds until it listens, and until a player has joined and had a block placed.
async fn first_ack(binary: &Path, folder: &Path, round: u64) -> Result<[f64; 2]> {
    let (args, began) = (server::up_args(folder, CONFIG)?, Instant::now());
    let server = Server::start(Command::new(binary).args(args))?;
    let listening = began.elapsed();
    let guest = everzone::client::Login::Guest { name: "ada".into(), claim: "a".repeat(32) };
    let client = Client::connect(&server.url(), guest, everzone::client::Encoding::Cbor).await?;
    let me = client.welcome().entity;
    let at: BlockPos =
        client.wait_for(|it| Some(it.entity(me)?.entity.transform.position.block())).await?;
    let at = at.offset([round as i32 % 7 - 3, 4, round as i32 / 7 - 3]);
    // Whichever of the two the block allows is acknowledged.
    let place = client.act(&Action::Place { at, block: Name::new("stone") });
    let clear = client.act(&Action::Break { at });
    if place.await.is_err() {
        clear.await?;
    }
    Ok([listening, began.elapsed()].map(|time| time.as_secs_f64() * 1e3))
}
